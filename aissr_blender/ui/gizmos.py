"""Edit Curve's points in the viewport. One gizmo draws them all, and starts a drag."""

from collections.abc import Sequence

from bpy.types import Context, Gizmo, GizmoGroup

from .curves import AISSR_OT_add_point, active_curve
from .status import status


class AISSR_GT_points(Gizmo):
    bl_idname = "AISSR_GT_points"
    hovered: int | None = None

    def draw(self, context: Context) -> None:
        from ..store.transforms import world_of
        from ..view.handles import draw

        if AISSR_GGT_curve.poll(context):
            curve, matrix = active_curve(context), world_of(context.view_layer.objects.active)
            hovered = AISSR_GT_points.hovered if self.is_highlight else None
            points = curve.points(matrix)
            draw(context, curve.lines(matrix), points, curve.sketch.arcs, curve.active, hovered)

    def test_select(self, context: Context, location: Sequence[int]) -> int:  # type: ignore[override]
        from ..store.transforms import world_of
        from ..view.handles import point_at

        if not AISSR_GGT_curve.poll(context):
            return -1
        points = active_curve(context).points(world_of(context.view_layer.objects.active))
        if (point := point_at(context, points, location)) != AISSR_GT_points.hovered:
            AISSR_GT_points.hovered = point
            context.region.tag_redraw()
        return -1 if point is None else 0


class AISSR_GGT_curve(GizmoGroup):
    bl_label = "Edit Curve"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT", "SHOW_MODAL_ALL"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        if not (status.editing_curve and AISSR_OT_add_point.poll(context)):
            return False
        return context.view_layer.objects.active.visible_get()

    def setup(self, context: Context) -> None:
        gizmo = self.gizmos.new(AISSR_GT_points.bl_idname)
        gizmo.target_set_operator("aissr.drag_point")
        gizmo.use_draw_modal = True


CLASSES = (AISSR_GT_points, AISSR_GGT_curve)
