"""Bind Source: its operators and its panel."""

from bpy.props import BoolProperty
from bpy.types import Context, OperatorProperties

from ..store.properties import BINDING_VERSION, binding_of, is_bound, is_local
from .actions import ResultAction, shown_result
from .panels import OfResult
from .status import paragraph


class AISSR_OT_bind_source(ResultAction):
    """Make the parts handles that reshape the source, through a shape key"""

    bl_idname = "aissr.bind_source"
    bl_label = "Bind Source"
    bl_options = {"UNDO"}  # noqa: RUF012

    copy: BoolProperty(name="Bind a Copy", options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        copy = "Bind a copy of the source that is one plain mesh, with its modifiers applied"
        return copy if properties.copy else str(cls.__doc__)

    def act(self, context: Context) -> None:
        from ..bind.binder import bind, copy_source
        from ..view.viewing import switch_view

        result = shown_result(context)
        if self.copy:
            copy_source(result)
        bind(result)
        switch_view(result, "BOTH")


class Ending(ResultAction):
    keep_shape: bool
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and is_bound(shown_result(context))

    def act(self, context: Context) -> None:
        from ..bind.binder import unbind
        from ..store.results import sources_of
        from ..view.viewing import switch_view

        result = shown_result(context)
        unbind(result, self.keep_shape)
        if sources_of(result):
            switch_view(result, "SOURCE")


class AISSR_OT_apply_binding(Ending):
    """Make the new shape the source's own, and end the binding"""

    bl_idname = "aissr.apply_binding"
    bl_label = "Apply"
    keep_shape = True


class AISSR_OT_unbind(Ending):
    """Give the source its old shape back, and end the binding. The parts keep your edits"""

    bl_idname = "aissr.unbind"
    bl_label = "Unbind"
    keep_shape = False


class AISSR_PT_binding(OfResult):
    bl_label = "Reshape Source"
    bl_order = 1

    def draw(self, context: Context) -> None:
        from ..bind.keys import key_of
        from ..store.results import sources_of

        layout = self.layout
        result = shown_result(context)
        binding = binding_of(result)
        layout.enabled = is_local(result)
        if binding.version > BINDING_VERSION:
            paragraph(layout, context, "This binding needs a newer AISSR.", "ERROR")
            return
        row = layout.row(align=True)
        if not binding.version:
            row.enabled = bool(sources_of(result))
            row.operator("aissr.bind_source")
            row.operator("aissr.bind_source", text="Bind a Copy").copy = True
            return
        row.operator("aissr.apply_binding", icon="CHECKMARK")
        row.operator("aissr.unbind", icon="X")
        layout.prop(binding, "blend")
        if not all(map(key_of, binding.targets)):
            text = "A source or its shape key is gone, and no longer follows."
            paragraph(layout, context, text, "ERROR")


CLASSES = (AISSR_OT_bind_source, AISSR_OT_apply_binding, AISSR_OT_unbind, AISSR_PT_binding)
