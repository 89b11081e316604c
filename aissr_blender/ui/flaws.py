"""The list of a result's flaws, and its error as colours."""

import bpy
from bpy.props import IntProperty
from bpy.types import Context, Operator, SpaceView3D, UILayout, UIList

from ..store import palette
from ..store.properties import AISSR_Flaw, AISSR_Result, stored
from .actions import Outcome, ResultAction, shown_result
from .panels import Folded, OfResult

ROWS = 4
LEAST_FRAME = 0.8  # of the root's display size, so that a tiny flaw is seen with its surroundings


class AISSR_OT_frame_flaw(Operator):
    """Centre the view on this flaw"""

    bl_idname = "aissr.frame_flaw"
    bl_label = "Frame Flaw"

    index: IntProperty(name="Flaw", min=0)

    @classmethod
    def poll(cls, context: Context) -> bool:
        result = shown_result(context)
        return bool(result and stored(result).flaws and _viewport(context))

    def execute(self, context: Context) -> Outcome:
        from ..store.flaws import flaws_of

        result = shown_result(context)
        if self.index >= len(flaws := flaws_of(result)):
            self.report({"ERROR"}, f"{result.name} has no flaw {self.index}")
            return {"CANCELLED"}
        flaw, root, space = flaws[self.index], stored(result).root, _viewport(context)
        unit = root.empty_display_size * root.matrix_world.median_scale if root else 0
        view = space.region_3d
        if view.view_perspective == "CAMERA":
            view.view_perspective = "PERSP"
        view.view_location = flaw.position
        view.view_distance = max(flaw.size, LEAST_FRAME * unit) * space.lens / 25
        return {"FINISHED"}


def _viewport(context: Context) -> SpaceView3D | None:
    """The one that was clicked in, or else the first."""
    areas = context.screen.areas if context.screen else ()
    spaces = (context.space_data, *(area.spaces.active for area in areas))
    return next((space for space in spaces if isinstance(space, SpaceView3D)), None)


class AISSR_OT_show_error(ResultAction):
    """Show a copy of the source, coloured by how far it lies from the parts as they are now"""

    bl_idname = "aissr.show_error"
    bl_label = "Show Error"

    def act(self, context: Context) -> None:
        from ..export.errors import show_errors

        show_errors(shown_result(context))


class AISSR_OT_hide_error(ResultAction):
    """Delete the coloured copy of the source, and show the parts again"""

    bl_idname = "aissr.hide_error"
    bl_label = "Hide Error"

    def act(self, context: Context) -> str | None:
        from ..export.errors import hide_errors

        kept = hide_errors(shown_result(context))
        return f"Kept {kept.name}, which you edited or use elsewhere" if kept else None


class AISSR_UL_flaws(UIList):
    def draw_item(  # type: ignore[override]
        self,
        context: Context,
        layout: UILayout,
        data: AISSR_Result,
        item: AISSR_Flaw,
        icon: int,
        active_data: AISSR_Result,
        active_property: str,
        index: int,
    ) -> None:
        units = context.scene.unit_settings
        size = item.size * (data.root.matrix_world.median_scale if data.root else 1)
        size *= 1 if units.system == "NONE" else units.scale_length
        length = bpy.utils.units.to_string(units.system, "LENGTH", size, precision=2)
        layout.label(text=f"{item.sort.capitalize()}, {length}")
        layout.operator("aissr.frame_flaw", text="", icon="VIEWZOOM", emboss=False).index = index


class AISSR_PT_flaws(OfResult, Folded):
    bl_label = "Flaws"
    bl_parent_id = "AISSR_PT_result"

    def draw_header_preset(self, context: Context) -> None:
        if count := len(stored(shown_result(context)).flaws):
            self.layout.label(text=f"{count} found ", icon="ERROR")

    def draw(self, context: Context) -> None:
        from ..export.errors import errors_of
        from ..store.results import sources_of

        layout, result = self.layout, shown_result(context)
        own = stored(result)
        if own.flaws:
            rows = min(len(own.flaws), ROWS)
            layout.template_list("AISSR_UL_flaws", "", own, "flaws", own, "active_flaw", rows=rows)
        row = layout.row(align=True)
        showing = row.row(align=True)
        showing.enabled = bool(sources_of(result))
        showing.operator("aissr.show_error", icon="COLOR")
        if errors_of(result):
            row.operator("aissr.hide_error", text="", icon="X")
            legend = layout.row(align=True)
            for limit, colour in zip(
                palette.ERRORS, [*palette.ERROR_COLOURS.values()][1:], strict=True
            ):
                legend.template_node_socket(color=(*colour, 1.0))
                legend.label(text=f"{100 * limit:g}%")


CLASSES = (
    AISSR_OT_frame_flaw,
    AISSR_OT_show_error,
    AISSR_OT_hide_error,
    AISSR_UL_flaws,
    AISSR_PT_flaws,
)
