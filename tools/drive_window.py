"""Use the extension in a real Blender window, with simulated clicks and keys, and take screenshots.

    BLENDER_USER_RESOURCES=$(mktemp -d) xvfb-run -a -s '-screen 0 1600x1000x24' \\
        blender --enable-event-simulate --python tools/drive_window.py -- ZIP MODEL FOLDER

It needs scrot, because Blender's own screenshots are black there. The exit code is 1 on a failure.
"""

import argparse
import os
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from importlib import import_module
from math import dist
from pathlib import Path
from typing import Any

import bpy
from mathutils import Euler

Steps = Iterator[float]  # each is a pause in seconds, during which Blender handles its events
PACKAGE = "bl_ext.user_default.aissr"
context: Any = bpy.context
ops: Any = bpy.ops

parser = argparse.ArgumentParser()
parser.add_argument("zip")
parser.add_argument("model", help="a glTF file")
parser.add_argument("folder", type=Path, help="for the screenshots")
parser.add_argument("--wheels", default="", help="set up from this folder, with no network")
parser.add_argument("--base-python", help="the Python that the wheels are for, if not Blender's")
args = parser.parse_args(sys.argv[sys.argv.index("--") + 1 :])


def module(name: str) -> Any:
    return import_module(f"{PACKAGE}.{name}")


def place(region_type: str) -> dict[str, Any]:
    window = context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    region = next(region for region in area.regions if region.type == region_type)
    return {"window": window, "area": area, "region": region}


def send(type: str, value: str, at: tuple[int, int], **keys: Any) -> None:
    place("UI")["window"].event_simulate(type, value, x=at[0], y=at[1], **keys)


def press(key: str, at: tuple[int, int] = (500, 500), **keys: Any) -> Steps:
    for type, value in (("MOUSEMOVE", "NOTHING"), (key, "PRESS"), (key, "RELEASE")):
        send(type, value, at, **keys)
        yield 0.05


def hover(wanted: str, across: float = 0.5) -> Any:
    """Move down the sidebar until the pointer is on the button whose Python has this text."""
    region = place("UI")["region"]
    for y in range(region.y + region.height - 30, region.y, -14):
        at = (region.x + int(region.width * across), y)
        send("MOUSEMOVE", "NOTHING", at)
        yield 0.02
        with context.temp_override(**place("UI")):
            for copy in (ops.ui.copy_python_command_button, ops.ui.copy_data_path_button):
                if copy.poll() and copy() and wanted in context.window_manager.clipboard:
                    return at
    raise AssertionError(f"there is no button for {wanted}")


def click(wanted: str, across: float = 0.5) -> Steps:
    yield from press("LEFTMOUSE", (yield from hover(wanted, across)))


def until(condition: Callable[[], Any], seconds: float = 120) -> Steps:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        yield 0.03


def screenshot(name: str) -> Steps:
    yield 0.4
    subprocess.run(["scrot", "--overwrite", args.folder / f"{name}.png"], check=True)
    print("screenshot:", name, flush=True)


def load_model() -> None:
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.collections])
    ops.import_scene.gltf(filepath=args.model)
    context.scene.aissr.grouping = "ALL"
    context.space_data.region_3d.view_rotation = Euler((1.2, 0, 0.6)).to_quaternion()
    ops.view3d.view_selected()
    context.space_data.region_3d.view_distance *= 1.5
    ops.ed.undo_push()


def open_sidebar() -> Steps:
    yield from press("N")
    yield 0.5
    place("UI")["region"].active_panel_category = "AISSR"
    place("UI")["region"].tag_redraw()


def install_and_set_up() -> Steps:
    context.preferences.view.show_tooltips, context.preferences.view.smooth_view = False, 0
    yield from press("ESC")  # the splash screen
    sys.executable = args.base_python or sys.executable
    with context.temp_override(**place("WINDOW")):
        ops.extensions.package_install_files(filepath=args.zip, repo="user_default")
    yield from until(lambda: PACKAGE in context.preferences.addons)
    status, ready = (
        module("aissr_blender.ui.status").status,
        module("aissr_blender.setup.interpreter"),
    )
    with context.temp_override(**place("WINDOW")):
        load_model()
    yield from open_sidebar()
    if ready.is_ready():
        return
    yield from screenshot("01-installed")
    if not args.wheels:
        yield from click("userpref_allow_online")
    context.preferences.addons[PACKAGE].preferences.wheels = args.wheels
    place("UI")["region"].tag_redraw()
    yield from click("set_up_engine")
    yield from until(lambda: status.installation and status.installation.progress)
    yield from screenshot("02-setting-up")
    yield from click("aissr.cancel", 0.84)
    home = module("aissr_blender.setup.environment").location().parent
    yield from until(lambda: not any(home.iterdir()))
    yield from click("set_up_engine")
    yield from until(lambda: not status.installation, 3600)
    assert ready.is_ready(), status.setup_note
    yield from screenshot("03-ready")


def run_and_edit() -> Steps:
    status, results = (
        module("aissr_blender.ui.status").status,
        module("aissr_blender.store.results"),
    )

    def made() -> list[Any]:
        return list(results.results_in(context.scene))

    button = yield from hover("abstract_selected")
    yield from press("LEFTMOUSE", button)
    assert status.run
    yield from press("ESC")
    yield from until(lambda: not status.run, 1)
    yield 1.0
    assert not made()

    # The result waits for a move that outlasts the engine's work.
    yield from press("LEFTMOUSE", button)
    yield from until(lambda: status.run.progress)
    yield from press("G")
    yield from screenshot("04-running")
    yield from until(lambda: status.run.solved)
    yield 0.5
    assert not made()
    yield from press("RIGHTMOUSE")
    yield from until(made)
    yield from screenshot("05-result")
    yield from press("Z", ctrl=True)
    yield from until(lambda: not made(), 5)
    assert context.view_layer.objects.active.visible_get()
    yield from press("Z", ctrl=True, shift=True)
    yield from until(made, 5)

    kinds = module("aissr_blender.edit.links").by_kind(made()[0].objects)
    names = [mesh.name for mesh in kinds]
    mesh = max(kinds, key=lambda m: (m.users > 1, m.aissr.size[2])).name
    yield from click(f'select_kind(mesh="{mesh}")', (0.3, 0.7)[names.index(mesh) % 2])
    yield from screenshot("06-part")
    x, y = yield from hover("aissr.size", 0.55)
    send("LEFTMOUSE", "PRESS", (x, y))
    for step in range(1, 9):
        send("MOUSEMOVE", "NOTHING", (x + 8 * step, y))
        yield 0.1
    send("LEFTMOUSE", "RELEASE", (x + 64, y))
    yield from screenshot("07-resized")
    assert results.is_edited(made()[0])

    yield from press("LEFTMOUSE", button)
    yield from screenshot("08-asked")
    assert not status.run
    yield from press("RET", button)  # which keeps the edited parts
    yield from until(lambda: len(made()) == 2)
    for _ in range(2):
        yield from press("Z", ctrl=True)
    yield from until(lambda: not results.is_edited(made()[0]), 5)

    yield from press("D", shift=True)
    yield from press("RET")
    copy = context.view_layer.objects.active.data.name
    assert copy != mesh and "." not in copy, copy
    yield from press("Z", ctrl=True)
    yield from press("TAB")
    yield from screenshot("09-edit-mode")
    yield from press("TAB")

    old = made()[0].session_uid
    yield from click("aissr.refit", 0.75)
    yield from until(lambda: not status.run)
    assert not status.notes, status.notes
    yield from press("LEFTMOUSE", button)
    yield from until(lambda: [result.session_uid != old for result in made()] == [True])

    for panel in ("asset", "advanced"):
        send("MOUSEMOVE", "NOTHING", (800, 700))
        yield 0.1
        with context.temp_override(**place("WINDOW")):
            ops.wm.call_panel(name=f"AISSR_PT_{panel}")
        yield from screenshot(f"10-{panel}")
        yield from press("ESC", (800, 700))

    # An undo during a run does it no harm, and neither does deleting the source.
    context.scene.aissr.shapes = {"superquadric"}  # whose search lasts long enough
    with context.temp_override(**place("WINDOW")):
        ops.ed.undo_push()
    old = made()[0].session_uid
    yield from press("LEFTMOUSE", button)
    yield from press("Z", ctrl=True)
    assert status.run
    yield from until(lambda: not status.run)
    assert len(made()) == 1 and made()[0].session_uid != old
    yield from press("LEFTMOUSE", button)
    bpy.data.batch_remove(results.sources_of(made()[0]))
    yield from until(lambda: not status.run)
    assert "left the scene" in status.notes[0][1]
    yield from screenshot("11-deleted")
    yield from press("ESC")
    yield from press("Z", ctrl=True)
    yield from press("Z", ctrl=True, shift=True)

    # Opening another file ends a run, and the next one works.
    yield from press("LEFTMOUSE", button)
    assert status.run
    with context.temp_override(**place("WINDOW")):
        ops.wm.read_homefile()
    yield 1.0
    assert not status.run
    with context.temp_override(**place("WINDOW")):
        ops.aissr.abstract_selected("INVOKE_DEFAULT")
    yield from until(made)


def bind_and_export() -> Steps:
    results, reading = module("aissr_blender.store.results"), module("aissr_blender.read.reading")

    def shown() -> Any:
        sources = results.sources_of(results.results_in(context.scene)[0])
        return reading.read_objects(sources, context.evaluated_depsgraph_get())[0]

    with context.temp_override(**place("WINDOW")):
        load_model()
        ops.aissr.abstract_selected()
        part = results.parts_of(results.results_in(context.scene)[0])[0]
        ops.aissr.select_kind(mesh=part.data.name)
        ops.ed.undo_push()
    yield from open_sidebar()  # which the new file has closed
    before = shown()
    yield from click("bind_source()", 0.3)
    assert (shown() == before).all()
    yield from press("G")
    send("MOUSEMOVE", "NOTHING", (540, 540))
    yield from screenshot("12-bound")
    assert (shown() != before).any()  # while the move is still going on
    yield from press("RET", (540, 540))
    yield from press("Z", ctrl=True)
    yield from until(lambda: (shown() == before).all(), 5)
    yield from press("Z", ctrl=True, shift=True)
    yield from click("apply_binding", 0.3)
    assert (shown() != before).any() and not any(mesh.shape_keys for mesh in bpy.data.meshes)

    with context.temp_override(**place("WINDOW")):
        for target in ("godot", "blender", "mujoco", "urdf"):
            ops.aissr.export_colliders(target=target, filepath=str(args.folder / "model"))
        ops.wm.call_panel(name="AISSR_PT_colliders")
    yield from screenshot("13-colliders")
    yield from press("ESC")
    with context.temp_override(**place("WINDOW")):
        ops.aissr.export_colliders("INVOKE_DEFAULT", target="unreal")
    yield 1.5
    yield from screenshot("14-exporting")
    window = context.window_manager.windows[-1]
    window.screen.areas[0].spaces[0].params.directory = bytes(args.folder)
    with context.temp_override(window=window, area=window.screen.areas[0]):
        ops.file.execute()
    yield from until(lambda: any(args.folder.glob("*.unreal.fbx")), 30)
    assert len(bpy.data.scenes) == 1


def look_at_flaws() -> Steps:
    results = module("aissr_blender.store.results")
    with context.temp_override(**place("WINDOW")):
        load_model()
        ops.aissr.abstract_selected("INVOKE_DEFAULT", max_parts=3, shapes={"superquadric"})
    yield from until(lambda: results.results_in(context.scene))
    result = results.results_in(context.scene)[0]
    x, y = yield from hover("aissr.refit", 0.75)
    yield from press("LEFTMOUSE", (x - 120, y - 36))  # the header below it
    yield from screenshot("flaws-listed")
    yield from click("show_error", 0.4)
    assert result.aissr.errors.visible_get()
    yield from screenshot("flaws-coloured")
    yield from click("frame_flaw(index=0)", 0.76)
    worst = module("aissr_blender.store.flaws").flaws_of(result)[0]
    assert dist(place("WINDOW")["area"].spaces[0].region_3d.view_location, worst.position) < 1e-3
    yield from screenshot("flaws-framed")
    yield from click("hide_error", 0.83)
    assert not result.aissr.errors


def edit_curves() -> Steps:
    curves, handles = module("aissr_blender.edit.curves"), module("aissr_blender.view.handles")

    def spot(point: int) -> tuple[int, int]:
        with context.temp_override(**place("WINDOW")):
            points = curves.Curve(context.object.data).points(context.object.matrix_world)
            x, y = handles.on_screen(context, points)[point]
            return round(x) + context.region.x, round(y) + context.region.y

    def drag(point: int, right: int, up: int) -> Steps:
        x, y = spot(point)
        for type, value in (("MOUSEMOVE", "NOTHING"), ("LEFTMOUSE", "PRESS")):
            send(type, value, (x, y))
            yield 0.2
        for step in range(1, 5):
            send("MOUSEMOVE", "NOTHING", (x + right * step // 4, y + up * step // 4))
            yield 0.1

    for name in ("lathe", "extrusion", "sweep"):
        with context.temp_override(**place("WINDOW")):
            bpy.data.batch_remove([*bpy.data.objects, *bpy.data.collections])
            getattr(ops.aissr, f"add_{name}")()
            twin = context.object.copy()
            context.scene.collection.objects.link(twin)
            twin.location, twin.scale.x = (-1.4, -0.4, 0), -1
            view = context.space_data.region_3d
            view.view_rotation = Euler((1.25, 0, 0.3)).to_quaternion()
            view.view_location, view.view_distance = twin.location / 4, 3.2
            ops.ed.undo_push()
        yield 0.5
        if name == "lathe":
            yield from click("edit_curve")
        yield 0.5
        x, y = spot(3)
        yield from drag(3, 40, 48)
        send("LEFTMOUSE", "RELEASE", (x + 40, y + 48))
        yield 0.5
        yield from screenshot(f"curve-{name}")
        assert dist(context.object.data.aissr.size, context.object.dimensions) < 0.01
        assert dist(spot(3), (x + 40, y + 48)) < 3 and context.object.data.users == 2
        yield from press("Z", ctrl=True)
        yield from until(lambda: dist(spot(3), (x, y)) < 2, 5)  # noqa: B023
        yield from drag(3, -120, -400)  # across the curve
        yield from screenshot(f"curve-{name}-crossed")
        yield from press("ESC", (x, y))
        send("LEFTMOUSE", "RELEASE", (x, y))
        yield 0.2
        assert dist(spot(3), (x, y)) < 2
        yield from press("LEFTMOUSE", spot(0))
        count = context.object.data.aissr.point_count
        yield from click("add_point", 0.75)
        assert context.object.data.aissr.point_count == count + 1
        assert context.object.data.aissr.point == 1


def show_preferences() -> Steps:
    with context.temp_override(**place("WINDOW")):
        ops.preferences.addon_show(module=PACKAGE)
    yield 2.0
    yield from screenshot("15-preferences")


def everything() -> Steps:
    args.folder.mkdir(parents=True, exist_ok=True)
    try:
        yield from install_and_set_up()
        yield from run_and_edit()
        yield from bind_and_export()
        yield from look_at_flaws()
        yield from edit_curves()
        yield from show_preferences()
        assert "torch" not in sys.modules
    except Exception:
        traceback.print_exc()
        yield from screenshot("failed")
        os._exit(1)
    print("All steps passed.", flush=True)
    os._exit(0)


steps = everything()
bpy.app.timers.register(lambda: next(steps), first_interval=2, persistent=True)
