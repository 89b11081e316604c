"""The base of the operators that act at once."""

from typing import Any

import bpy

from ...engine.errors import AissrError
from ..store.properties import is_local, is_part
from .status import sentence


class Action:
    """A mixin for an operator that has `act(context)`, which may return a line to report."""

    bl_options: Any = {"REGISTER", "UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        return bool(context.mode == "OBJECT") and may_change(cls, [context.scene])

    def execute(self: Any, context: Any) -> Any:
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
    def poll(cls: Any, context: Any) -> bool:
        active = context.view_layer.objects.active
        return super().poll(context) and is_part(active) and may_change(cls, [active, active.data])


class ResultAction(Action):
    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        return super().poll(context) and may_change_result(cls, context)


def may_change(operator: type[bpy.types.Operator], blocks: list[bpy.types.ID | None]) -> bool:
    """For a poll. Linked data and library overrides are refused, with the reason."""
    linked = next((block for block in blocks if block and not is_local(block)), None)
    if linked:
        operator.poll_message_set(f"{linked.name} is linked from another file: make it local")
    return not linked


def may_change_result(operator: type[bpy.types.Operator], context: bpy.types.Context) -> bool:
    from ..store.results import linked_data

    result = shown_result(context)
    return bool(result) and may_change(operator, [linked_data(result)])


def shown_result(context: Any) -> Any:
    from ..store.results import active_result

    return active_result(context)


def is_editable_part(obj: Any) -> bool:
    return is_part(obj) and is_local(obj) and is_local(obj.data)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
