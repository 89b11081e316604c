"""Edit Curve: the operators on a part's control points, and their buttons."""

from contextlib import suppress
from typing import TYPE_CHECKING, cast

from bpy.props import BoolProperty
from bpy.types import Context, Event, Operator, SpaceView3D, UILayout
from mathutils import Vector

from ...engine.errors import AissrError
from ..store.properties import is_part, kind_of, mesh_of
from .actions import Outcome, PartAction
from .status import paragraph, sentence, status

if TYPE_CHECKING:
    from ...engine.primitives.drawn import Drawn
    from ..edit.curves import Curve

DRAG = 3  # pixels that the pointer moves before a click is a drag
SLOWLY = 0.1  # of its speed, with Shift


def has_active_curve(context: Context) -> bool:
    if not is_part(part := context.view_layer.objects.active):
        return False
    from ..edit.curves import has_curve

    return has_curve(mesh_of(part))


def active_curve(context: Context) -> "Curve":
    from ..edit.curves import Curve

    return Curve(mesh_of(context.view_layer.objects.active))


class CurveAction(PartAction):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and has_active_curve(context)


class AISSR_OT_edit_curve(PartAction):
    """Show the active part's profile, outline or path as points to drag. Its twins follow"""

    bl_idname = "aissr.edit_curve"
    bl_label = "Edit Curve"
    bl_options = {"INTERNAL"}  # noqa: RUF012

    show: BoolProperty(name="Show", default=True, options={"SKIP_SAVE"})

    def act(self, context: Context) -> None:
        status.editing_curve = self.show
        for window in context.window_manager.windows:
            for area in window.screen.areas:
                area.tag_redraw()


class AISSR_OT_add_point(CurveAction):
    """Add a corner after the active point. An arc becomes two, and an open end grows"""

    bl_idname = "aissr.add_point"
    bl_label = "Add Point"

    def act(self, context: Context) -> None:
        active_curve(context).add()


class AISSR_OT_remove_point(CurveAction):
    """Remove the active point. A hole goes with the last of its three"""

    bl_idname = "aissr.remove_point"
    bl_label = "Remove Point"

    def act(self, context: Context) -> None:
        active_curve(context).remove()


class AISSR_OT_drag_point(Operator):
    """Drag this point. Shift moves it slowly"""

    bl_idname = "aissr.drag_point"
    bl_label = "Drag Point"
    bl_options = {"UNDO", "INTERNAL", "BLOCKING"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(context.region_data) and AISSR_OT_add_point.poll(context)

    def invoke(self, context: Context, event: Event) -> Outcome:
        from ..store.transforms import world_of
        from ..view.handles import on_screen, point_at

        self.curve = active_curve(context)
        self.kind: Drawn | None = None  # the last that the drag has given
        self.matrix = world_of(context.view_layer.objects.active)
        points = self.curve.points(self.matrix)
        self.pointer = Vector((event.mouse_region_x, event.mouse_region_y))
        if (point := point_at(context, points, self.pointer[:])) is None:
            return {"CANCELLED"}
        self.curve.active, self.start = point, Vector(points[point])
        self.place, self.dragging = Vector(on_screen(context, points)[point]), False
        context.area.tag_redraw()
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> Outcome:
        released = event.type == "LEFTMOUSE" and event.value == "RELEASE"
        if event.type == "MOUSEMOVE":
            self.follow(context, event)
        elif released and self.kind:
            context.area.header_text_set(None)
            with suppress(AissrError):  # the mesh has it already, at its old size
                self.curve.apply(self.kind)
            return {"FINISHED"}
        elif released or event.type in ("RIGHTMOUSE", "ESC"):
            self.cancel(context)
            return {"CANCELLED"}
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        if context.area:
            context.area.header_text_set(None)
        if self.kind:
            with suppress(ReferenceError):  # another file is being opened
                self.curve.show(self.curve.sketch.kind)

    def follow(self, context: Context, event: Event) -> None:
        """Where the curve would give no shape, the point waits at the last place that did."""
        from bpy_extras import view3d_utils

        move = Vector((event.mouse_region_x, event.mouse_region_y)) - self.pointer
        if not self.dragging and move.length < DRAG:
            return
        self.pointer, self.dragging = self.pointer + move, True
        self.place += move * (SLOWLY if event.shift else 1)
        view = context.region, context.region_data, self.place[:]
        location = view3d_utils.region_2d_to_location_3d(*view, self.start)
        sight = view3d_utils.region_2d_to_vector_3d(*view)
        try:
            kind = self.curve.moved(location[:], sight[:], self.matrix)
            self.curve.show(kind)
        except AissrError as error:
            context.area.header_text_set(sentence(error))
        else:
            self.kind = kind
            context.area.header_text_set(None)


def draw_curve(layout: UILayout, context: Context) -> None:
    if not has_active_curve(context):
        return
    column, on = layout.column(align=True), status.editing_curve
    column.operator("aissr.edit_curve", icon="CURVE_DATA", depress=on).show = not on
    if not (on and AISSR_OT_add_point.poll(context)):
        return
    curve = active_curve(context)
    kind = kind_of(curve.mesh)
    row = column.row(align=True)
    row.prop(kind, "point")
    row.prop(kind, "point_arc", toggle=True)
    row.operator("aissr.add_point", text="", icon="ADD")
    row.operator("aissr.remove_point", text="", icon="REMOVE")
    column.prop(kind, "point_location", text="")
    if curve.sketch.has_radii:
        column.prop(kind, "point_radius")
    if not cast(SpaceView3D, context.space_data).show_gizmo:
        paragraph(layout, context, "Turn on the viewport's gizmos to see the points.", "INFO")


CLASSES = (
    AISSR_OT_edit_curve,
    AISSR_OT_add_point,
    AISSR_OT_remove_point,
    AISSR_OT_drag_point,
)
