"""Setting the engine up, and showing its state."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty
from bpy.types import Context, Event, Operator, UILayout

from ...engine.errors import AissrError
from ..store.preferences import preferences
from .actions import Outcome
from .status import paragraph, redraw, sentence, status

if TYPE_CHECKING:
    from ..setup.client import Worker
    from ..setup.installation import Installation


class AISSR_OT_set_up_engine(Operator):
    """Install torch and the other libraries into a folder of the extension's own"""

    bl_idname = "aissr.set_up_engine"
    bl_label = "Set Up Engine"

    gpu: BoolProperty(name="GPU Build", options={"HIDDEN", "SKIP_SAVE"})

    @classmethod
    def poll(cls, context: Context) -> bool:
        return not status.installation and not status.run

    def invoke(self, context: Context, event: Event) -> Outcome:
        status.setup_note = ""
        try:
            status.installation = _installation(self.gpu)
        except AissrError as error:
            status.setup_note = sentence(error)
            return {"CANCELLED"}
        bpy.app.timers.register(follow_installation, persistent=True)
        return {"FINISHED"}

    def execute(self, context: Context) -> Outcome:
        try:
            _installation(self.gpu).wait()
        except AissrError as error:
            self.report({"ERROR"}, sentence(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class AISSR_OT_measure_devices(Operator):
    """Forget which device was quicker, as after a new driver, and restart the engine"""

    bl_idname = "aissr.measure_devices"
    bl_label = "Measure Again"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return not status.run

    def execute(self, context: Context) -> Outcome:
        from ..setup import client

        description = client.current and client.current.description
        client.stop()
        if description and "memory" in description:
            with suppress(OSError):
                Path(description["memory"]).unlink()
        return {"FINISHED"}


def _installation(gpu: bool) -> "Installation":
    from ..setup.environment import build_for
    from ..setup.installation import Installation

    chosen = preferences()
    wheels = "" if gpu else bpy.path.abspath(chosen.wheels)
    return Installation(build_for("cuda" if gpu else chosen.device, wheels), wheels)


def follow_installation() -> float | None:
    try:
        if status.installation and status.installation.poll():
            status.installation = None
    except AissrError as error:
        status.installation, status.setup_note = None, sentence(error)
    redraw()
    return 0.25 if status.installation else None


def warm_up() -> float | None:
    """A timer that loads the engine while the user is still looking at the panel."""
    from ..setup import client

    if status.installation or status.run:
        return None
    try:
        worker = client.current if _is_current(client.current) else None
        worker = worker or client.start(preferences().device)
    except AissrError as error:
        status.setup_note = sentence(error)
        return None

    worker.update()
    if worker.description or worker.fault:
        redraw()
        return None
    return 0.25


def _is_current(worker: "Worker") -> bool:
    from ..setup.interpreter import engine_python

    return bool(worker and worker.key == (engine_python(), preferences().device))


def draw_setup(layout: UILayout, context: Context) -> bool:
    """Draw whatever the engine still needs. If it needs nothing, warm it up and return True."""
    from ..setup import client
    from ..setup.environment import NeedsSetup
    from ..setup.interpreter import engine_python

    if status.installation:
        paragraph(layout, context, "Setting up the engine. You can go on working.")
        return False
    try:
        engine_python()
    except NeedsSetup as need:
        paragraph(layout, context, f"{sentence(need.reason)}.")
        _draw_offer(layout, context)
        _draw_note(layout, context)
        return False
    except AissrError as error:
        paragraph(layout, context, f"{sentence(error)}.", "ERROR")
        return False
    if not _is_current(client.current) and not bpy.app.timers.is_registered(warm_up):
        bpy.app.timers.register(warm_up, first_interval=0.1, persistent=True)
    return True


def _draw_offer(layout: UILayout, context: Context, text: str = "Set Up Engine") -> None:
    from ..setup.builds import size_text
    from ..setup.environment import build_for

    wheels = preferences().wheels
    try:
        build = build_for(preferences().device, wheels)
    except AissrError as error:
        paragraph(layout, context, f"{sentence(error)}.", "ERROR")
        return
    download = (
        f"Set-up downloads about {size_text(build.download)} (PyTorch for {build.name})"
        f" and needs {size_text(build.disk)} of disk."
    )
    paragraph(layout, context, "Set-up installs from your wheel folder." if wheels else download)
    if not wheels and not bpy.app.online_access:
        paragraph(layout, context, "Blender's online access is off.", "INTERNET_OFFLINE")
        layout.operator("extensions.userpref_allow_online", text="Allow Online Access")
    row = layout.row()
    row.scale_y, row.enabled = 1.5, bool(wheels or bpy.app.online_access)
    row.operator("aissr.set_up_engine", text=text, icon="IMPORT")


def _draw_note(layout: UILayout, context: Context) -> None:
    if status.setup_note:
        paragraph(layout.box(), context, f"{status.setup_note}.", "ERROR")


def _draw_gpu_offer(layout: UILayout, context: Context) -> None:
    from ..setup.builds import size_text
    from ..setup.environment import gpu_offer
    from ..setup.interpreter import uses_private_environment

    if preferences().device == "cpu" or not uses_private_environment():
        return
    if build := gpu_offer():
        text = (
            f"Your NVIDIA card needs the GPU build: about {size_text(build.download)} to download"
            f" and {size_text(build.disk)} of disk. It may not be quicker."
        )
        paragraph(layout, context, text)
        button: Any = layout.operator("aissr.set_up_engine", text="Get GPU Build", icon="IMPORT")
        button.gpu = True


def draw_description(layout: UILayout, context: Context) -> None:
    from ..setup import client

    worker = client.current if _is_current(client.current) else None
    description = worker and worker.description
    problem = worker and (worker.fault or (description and description["problem"]))
    if problem:
        paragraph(layout, context, f"{sentence(problem)}.", "ERROR")
    elif description:
        text = f"PyTorch {description['torch']} on {description['device']}"
        paragraph(layout, context, text, "CHECKMARK")
        if description["reason"]:
            paragraph(layout, context, f"{sentence(description['reason'])}.", "INFO")
            layout.operator("aissr.measure_devices", icon="FILE_REFRESH")
    elif worker or not status.setup_note:
        paragraph(layout, context, "Starting the engine", "TIME")
    if description:
        _draw_gpu_offer(layout, context)
    _draw_note(layout, context)


def draw_preferences(layout: UILayout, context: Context) -> None:
    from ..setup.interpreter import uses_private_environment

    chosen = preferences()
    box = layout.box()
    if draw_setup(box, context):
        draw_description(box, context)
        if uses_private_environment():
            box = layout.box()
            paragraph(box, context, "To repair the engine, or for a new graphics card:")
            _draw_offer(box, context, "Set Up Engine Again")
    if work := status.installation:
        row = box.row()
        row.label(text=f"{work.progress:.0%} {work.text}")
        row.operator("aissr.cancel")
    column = layout.column()
    column.use_property_split = True
    column.prop(chosen, "device")
    column.prop(chosen, "use_own_python")
    column.prop(chosen, "python" if chosen.use_own_python else "wheels")


CLASSES = (AISSR_OT_set_up_engine, AISSR_OT_measure_devices)
TIMERS = (follow_installation, warm_up)
