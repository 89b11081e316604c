"""The base of the operators that act at once."""

from typing import Any

from ...engine.errors import AissrError
from ..properties import is_part
from .status import sentence


class Action:
    """A mixin for an operator that has `act(context)`, which may return a line to report."""

    bl_options: Any = {"REGISTER", "UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        return bool(context.mode == "OBJECT")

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
        return super().poll(context) and is_editable_part(context.view_layer.objects.active)


class ResultAction(Action):
    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        return super().poll(context) and bool(shown_result(context))


def shown_result(context: Any) -> Any:
    from ..results import active_result

    return active_result(context)


def is_editable_part(obj: Any) -> bool:
    return is_part(obj) and not obj.library and not obj.data.library


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
