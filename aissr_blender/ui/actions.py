"""The base of the operators that act at once."""

from typing import Literal

from bpy.types import ID, Collection, Context, Object, Operator

from ...engine.errors import AissrError
from ..store.properties import is_local, is_part
from .status import sentence

Outcome = set[Literal["RUNNING_MODAL", "CANCELLED", "FINISHED", "PASS_THROUGH", "INTERFACE"]]


class Action(Operator):
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(context.mode == "OBJECT") and may_change(cls, [context.scene])

    def act(self, context: Context) -> str | None:
        """Do the work. It may return a line to report."""
        raise NotImplementedError

    def execute(self, context: Context) -> Outcome:
        context.view_layer.update()
        try:
            if line := self.act(context):
                self.report({"INFO"}, line)
        except AissrError as error:
            self.report({"ERROR"}, sentence(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class PartAction(Action):
    @classmethod
    def poll(cls, context: Context) -> bool:
        active = context.view_layer.objects.active
        return super().poll(context) and is_part(active) and may_change(cls, [active, active.data])


class ResultAction(Action):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and may_change_result(cls, context)


def may_change(operator: type[Operator], blocks: list[ID | None]) -> bool:
    """For a poll. Linked data and library overrides are refused, with the reason."""
    linked = next((block for block in blocks if block and not is_local(block)), None)
    if linked:
        operator.poll_message_set(f"{linked.name} is linked from another file: make it local")
    return not linked


def may_change_result(operator: type[Operator], context: Context) -> bool:
    from ..store.results import linked_data

    result = shown_result(context)
    return bool(result) and may_change(operator, [linked_data(result)])


def shown_result(context: Context) -> Collection:
    from ..store.results import active_result

    return active_result(context)


def is_editable_part(obj: Object) -> bool:
    return is_part(obj) and is_local(obj) and is_local(obj.data)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
