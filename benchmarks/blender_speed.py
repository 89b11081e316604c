"""What Blender's side costs, beside the engine's own time.

    python benchmarks/blender_speed.py [--slow] [--cpu]

It all runs in a new bpy process. Only the first click really solves: elsewhere the real worker
answers with a fixed result of 16 parts, so that what is timed is everything but the solve.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
MARK = "figures: "
LOOKING = 0.5  # seconds between the engine's being ready and the first click
Clock = Callable[[], float]


def measure(slow: bool = False, cpu: bool = False) -> dict[str, float]:
    """Seconds by row. `slow` adds the large inputs. `cpu` counts Blender's CPU time alone."""
    call = f"import blender_speed; blender_speed.in_blender({slow}, {cpu})"
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"BLENDER_USER_RESOURCES": folder}
        output = subprocess.check_output(
            [sys.executable, "-c", call], cwd=ROOT / "benchmarks", env=environment, text=True
        )
    return dict(json.loads(output.rpartition(MARK)[2]))


def in_blender(slow: bool, cpu: bool) -> None:
    import bpy  # noqa: I001 (it brings addon_utils)
    import addon_utils

    clock = time.process_time if cpu else time.perf_counter
    enable = timed(clock, lambda: addon_utils.enable("aissr", default_set=True, persistent=True))
    rows = {"enabling the add-on": enable, **first_click(clock)}

    from aissr.aissr_blender.setup import client

    client.stop()
    call = "import sys, runpy; runpy.run_path(sys.argv[1])['unsolving_worker'](sys.argv[3:])"
    client.python_command = lambda python: [python, "-c", call, __file__]
    button(clock, 12, 1, 1)  # which starts that worker
    rows["read, trip and 16 parts: 10,000 triangles"] = button(clock, 10_000, 1, 9)
    rows["button overhead: 1 object of 12 triangles"] = button(clock, 12, 1, 9)
    if slow:
        rows["button overhead: 1 object of 1 million triangles"] = button(clock, 10**6, 1, 3)
        rows["button overhead: 200 objects of 12 triangles"] = button(clock, 12, 200, 1)
    rows["slider change with 50 twins"] = slider(clock, bpy.context)
    rows |= bound_source(clock, bpy.context)
    client.stop()
    print(MARK + json.dumps(rows), flush=True)
    os._exit(0)  # bpy 4.5 can hang at a normal exit


def timed(clock: Clock, work: Callable[[], Any]) -> float:
    start = clock()
    work()
    return clock() - start


def new_scene(triangles: int, objects: int) -> None:
    """Selected ellipsoids, each with its own mesh and at least this many triangles."""
    import bpy
    import numpy as np

    from aissr.engine.meshes.cube import cube_grid

    bpy.ops.wm.read_homefile(use_empty=True)
    cube, quads = cube_grid(int(np.ceil((triangles / 12) ** 0.5)))
    vertices = cube / np.linalg.norm(cube, axis=1, keepdims=True) * (1, 0.6, 0.3)
    for index in range(objects):
        mesh = bpy.data.meshes.new("Shape")
        mesh.from_pydata(vertices, [], quads.tolist())
        obj = bpy.data.objects.new(f"Shape{index}", mesh)
        obj.location.x = 3 * index
        bpy.context.scene.collection.objects.link(obj)
        obj.select_set(True)
    bpy.context.view_layer.update()


def first_click(clock: Clock) -> dict[str, float]:
    """The panel starts the engine when it is first drawn. Then two real runs of one shape."""
    import bpy

    from aissr.aissr_blender.ui.engine import warm_up

    def open_the_panel() -> None:
        while warm_up():
            time.sleep(0.01)

    def click() -> float:
        new_scene(12, 1)
        return timed(clock, bpy.ops.aissr.abstract_selected)

    loading = timed(clock, open_the_panel)
    time.sleep(LOOKING)
    first, second = click(), click()
    return {
        "engine loading in the background, once the panel opens": loading,
        "first click after that, beyond a later click": max(0.0, first - second),
    }


def button(clock: Clock, triangles: int, objects: int, repeats: int) -> float:
    import bpy

    times = []
    for _ in range(repeats):
        new_scene(triangles, objects)
        times.append(timed(clock, bpy.ops.aissr.abstract_selected))
        times[-1] += timed(clock, bpy.context.view_layer.update)
        assert len(bpy.data.objects) == objects * (1 + 1 + 16)
    return statistics.median(times)


def slider(clock: Clock, context: Any) -> float:
    from aissr.aissr_blender.build.building import build

    new_scene(12, 0)
    return drag(clock, context, build(fixed_result(parts=50, kinds=1), "Fence"))


def drag(clock: Clock, context: Any, result: Any) -> float:
    kind = next(obj.data for obj in result.objects if obj.data).aissr

    def step() -> None:
        kind.size[2] *= 1.01
        context.view_layer.update()

    return statistics.median(timed(clock, step) for _ in range(30))


def bound_source(clock: Clock, context: Any) -> dict[str, float]:
    """The worst case: the slider changes every part, and every part is bent."""
    import bpy
    import numpy as np

    from aissr.aissr_blender.build.building import build
    from aissr.aissr_blender.read.merging import triangle_mesh
    from aissr.aissr_blender.store.results import set_sources
    from aissr.engine.meshes.triangles import triangulate

    new_scene(12, 0)
    coarse = fixed_result(parts=16, kinds=1)
    fine = replace(coarse, kinds=[replace(coarse.kinds[0], resolution=33)]).meshes()
    vertices = np.concatenate([points for points, _ in fine])
    quads = np.concatenate([faces + i * len(points) for i, (points, faces) in enumerate(fine)])
    source = bpy.data.objects.new("Fence", triangle_mesh("Fence", vertices, triangulate(quads)))
    context.scene.collection.objects.link(source)
    set_sources(result := build(coarse, "Fence"), [source])
    return {
        f"binding a source of {len(vertices):,} vertices": timed(clock, bpy.ops.aissr.bind_source),
        "slider change with that source bound": drag(clock, context, result),
    }


def fixed_result(parts: int, kinds: int, faces: int = 0) -> Any:
    """Tapered, bent posts that stand in a row and touch."""
    import numpy as np

    from aissr.engine.primitives.superquadric import Superquadric
    from aissr.engine.result.abstraction import Abstraction, Part

    shapes = [
        Superquadric((0.05, 0.05, 0.3 + k / 50), (0.2, 0.8), (0.1, 0.1), (0.2, 0))
        for k in range(kinds)
    ]
    poses = np.tile(np.eye(4), (parts, 1, 1))
    poses[:, 0, 3] = 0.1 * np.arange(parts)
    labels = np.arange(faces, dtype=np.int32) * parts // max(faces, 1)
    placed = [Part(index % kinds, pose) for index, pose in enumerate(poses)]
    return Abstraction(shapes, placed, 1.0, labels, labels % kinds)


def unsolving_worker(argv: list[str]) -> None:
    from aissr.engine import pipeline
    from aissr.engine.ipc import server

    pipeline.run = lambda vertices, faces, *_: fixed_result(16, 16, len(faces))
    server.main(argv)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--slow", action="store_true", help="add 200 objects, and a large mesh")
    parser.add_argument("--cpu", action="store_true", help="Blender's CPU time, not wall time")
    args = parser.parse_args()
    for name, seconds in measure(args.slow, args.cpu).items():
        print(f"{name:58}{1000 * seconds:10.1f} ms")


if __name__ == "__main__":
    main()
