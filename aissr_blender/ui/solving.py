"""The operators that use the engine. A click runs in the background, and a script's call blocks."""

from typing import TYPE_CHECKING, Literal

import bpy
from bpy.props import EnumProperty
from bpy.types import Collection, Context, Event, Object, Operator

from ...engine.errors import AissrError
from ...engine.settings import is_poor
from ..store.options import Options, chosen, engine_settings
from ..store.properties import stored
from .actions import Outcome, may_change, may_change_result, shown_result
from .status import redraw, sentence, status

if TYPE_CHECKING:
    from ..build.runs import Run
    from ..read.sources import Group, Skipped

MOST_NAMES = 4  # in one message
TICK = 0.01  # seconds; the worker idles for half of this after each object


class Solver(Operator):
    bl_options = {"UNDO"}  # noqa: RUF012

    def prepare(self, context: Context) -> "Run":
        raise NotImplementedError

    def execute(self, context: Context) -> Outcome:
        if not self.begin(context):
            return {"CANCELLED"}
        self.run.wait()
        return {"FINISHED"} if self.finish(context) else {"CANCELLED"}

    def invoke(self, context: Context, event: Event) -> Outcome:
        if not self.begin(context):
            return {"CANCELLED"}
        status.run, self.selected = self.run, _selected_uids(context)
        self.shown = ""
        self.timer = context.window_manager.event_timer_add(TICK, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> Outcome:
        if status.run is not self.run or (event.type, event.value) == ("ESC", "PRESS"):
            self.cancel(context)
            self.say("INFO", "Cancelled")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        try:
            ready = self.run.poll() and _is_idle(context)
        except BaseException:
            self.cancel(context)
            raise
        if not ready:
            if self.shown != self.run.text:
                self.shown = self.run.text
                context.workspace.status_text_set(f"AISSR: {self.shown}. Esc cancels")
                redraw()
            return {"PASS_THROUGH"}
        self.cancel(context)
        still_watching = self.selected == _selected_uids(context)
        made = self.finish(context)
        self.present(made, still_watching)
        return {"FINISHED"} if made else {"CANCELLED"}

    def cancel(self, context: Context) -> None:
        if status.run is self.run:
            status.cancel_run()
        context.window_manager.event_timer_remove(self.timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        redraw()

    def begin(self, context: Context) -> bool:
        status.notes.clear()
        try:
            self.run = self.prepare(context)
        except AissrError as error:
            self.say("ERROR", sentence(error))
            return False
        if not self.run.tasks:
            self.finish(context)
        return bool(self.run.tasks)

    def finish(self, context: Context) -> list[Collection]:
        made: list[Collection] = self.run.deliver(context)
        names: dict[str, list[str]] = {}
        for name, reason in self.run.skipped:
            names.setdefault(reason, []).append(name)
        for reason, skipped in names.items():
            text = f"Skipped {_listed(skipped)}: {reason}"
            self.say("WARNING" if made or self.run.fault else "ERROR", text)
        for task, solved in zip(self.run.tasks, self.run.solved, strict=False):
            for note in solved.notes if solved else ():
                self.say("WARNING", f"{task.name}: {note}")
        if self.run.kept:
            self.say("INFO", f"Kept {_listed(self.run.kept)}, which you edited or use elsewhere")
        if poor := [r.name for r in made if is_poor(stored(r).fit, stored(r).worst_flaw)]:
            self.report({"WARNING"}, f"The fit of {_listed(poor)} is poor")
        if self.run.fault:
            self.say("ERROR", sentence(self.run.fault))
        return made

    def present(self, made: list[Collection], select: bool) -> None:
        """Change the view after a click. A script's selection and view are left alone."""

    def say(self, level: Literal["INFO", "WARNING", "ERROR"], text: str) -> None:
        self.report({level}, text)
        status.notes.append(("INFO" if level == "INFO" else "ERROR", text))


def _listed(names: list[str]) -> str:
    rest = len(names) - MOST_NAMES
    return ", ".join(names[:MOST_NAMES]) + (f" and {rest} more" if rest > 0 else "")


def _is_idle(context: Context) -> bool:
    """Changing objects under a running tool or a render could crash, and edit modes lose undo.

    Only Blender's own tools count, since other add-ons have some that never end.
    """
    running = (op for window in context.window_manager.windows for op in window.modal_operators)
    return (
        context.mode in ("OBJECT", "POSE")
        and not any(type(op).__module__.startswith(("bpy", "_bpy")) for op in running)
        and not bpy.app.is_job_running("RENDER")
    )


def _can_start(cls: type[Operator]) -> bool:
    if status.run or status.installation:
        cls.poll_message_set("The engine is busy")
    return not status.run and not status.installation


def _selection(context: Context) -> list[Object]:
    """The active object comes first, since a joint result is named after it."""
    objects = context.view_layer.objects
    editing = [objects.active] if objects.active and context.mode != "OBJECT" else []
    selected = dict.fromkeys([*editing, *context.selected_objects])
    return sorted(selected, key=lambda obj: obj != objects.active)


def _selected_uids(context: Context) -> set[int]:
    return {obj.session_uid for obj in context.view_layer.objects.selected}


def leave_edit_mode(context: Context) -> None:
    if context.mode not in ("OBJECT", "POSE"):
        bpy.ops.object.mode_set(mode="OBJECT")


class AISSR_OT_abstract_selected(Options, Solver):
    """Turn the selected objects into a few editable parts, with repeats as linked duplicates"""

    bl_idname = "aissr.abstract_selected"
    bl_label = "Abstract Selected"

    edited: EnumProperty(
        name="Edited Results",
        description="What to do with an earlier result of the same source that you have edited",
        items=[
            ("KEEP", "Keep Mine and Add a New One", "The edited parts stay in the file", "ADD", 0),
            ("REPLACE", "Replace Mine", "Delete the edited parts", "TRASH", 1),
        ],
        options={"SKIP_SAVE"},
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        if not context.selected_objects and context.mode == "OBJECT":
            cls.poll_message_set("Select an object")
            return False
        return may_change(cls, [context.scene]) and _can_start(cls)

    def invoke(self, context: Context, event: Event) -> Outcome:
        from ..build.abstracting import edited_results

        if self.properties.is_property_set("edited"):
            return super().invoke(context, event)
        if not (edited := edited_results(context.scene, self.groups(context)[0])):
            return super().invoke(context, event)

        def draw(menu: bpy.types.UIPopupMenu, _: object) -> None:
            menu.layout.operator_context = "INVOKE_DEFAULT"
            menu.layout.operator_enum("aissr.abstract_selected", "edited")

        title = f"You have edited {_listed([result.name for result in edited])}"
        context.window_manager.popup_menu(draw, title=title, icon="QUESTION")
        return {"INTERFACE"}

    def groups(self, context: Context) -> "tuple[list[Group], Skipped]":
        from ..read.sources import group_selection

        selected = _selection(context)
        leave_edit_mode(context)
        as_one = chosen(context.scene, self.properties)["grouping"] == "ALL"
        return group_selection(selected, as_one)

    def prepare(self, context: Context) -> "Run":
        from ..build.abstracting import Abstracting, edited_results

        options = chosen(context.scene, self.properties)
        groups, skipped = self.groups(context)
        expendable = edited_results(context.scene, groups) if self.edited == "REPLACE" else []
        settings = engine_settings(options)
        return Abstracting(groups, settings, skipped, options["flip_mirrored"], expendable)

    def present(self, made: list[Collection], select: bool) -> None:
        from ..view.viewing import present_new

        present_new(made, [bpy.data.collections[name] for name in self.run.kept], select)


class AISSR_OT_refit(Solver):
    """Snap the parts back onto the source after moving, adding or deleting some. Links stay"""

    bl_idname = "aissr.refit"
    bl_label = "Refit"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return may_change_result(cls, context) and _can_start(cls)

    def prepare(self, context: Context) -> "Run":
        from ..build.refitting import Refitting

        leave_edit_mode(context)
        return Refitting(shown_result(context), engine_settings(chosen(context.scene)))


class AISSR_OT_cancel(Operator):
    """Stop, and leave everything as it was"""

    bl_idname = "aissr.cancel"
    bl_label = "Cancel"
    bl_options = {"INTERNAL"}  # noqa: RUF012

    def execute(self, context: Context) -> Outcome:
        status.cancel_all()
        return {"FINISHED"}


CLASSES = (AISSR_OT_abstract_selected, AISSR_OT_refit, AISSR_OT_cancel)
