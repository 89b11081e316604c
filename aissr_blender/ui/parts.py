"""Operators on single parts and their twins."""

from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Object

from ...engine.errors import AissrError
from ..store.properties import mesh_of
from .actions import Action, PartAction, counted, is_editable_part


def _selected_parts(context: Context) -> list[Object]:
    objects = dict.fromkeys([context.view_layer.objects.active, *context.selected_objects])
    return list(filter(is_editable_part, objects))


class AISSR_OT_select_twins(PartAction):
    """Select every part that shares its mesh with a selected one"""

    bl_idname = "aissr.select_twins"
    bl_label = "Select Twins"

    def act(self, context: Context) -> None:
        meshes = {mesh_of(part) for part in _selected_parts(context)}
        for obj in context.view_layer.objects:
            if obj.data in meshes:
                obj.select_set(True)


class AISSR_OT_select_kind(Action):
    """Select the parts of this kind"""

    bl_idname = "aissr.select_kind"
    bl_label = "Select Kind"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    mesh: StringProperty()

    def act(self, context: Context) -> None:
        from ..store.results import active_result, parts_of
        from ..view.viewing import select_only, set_visible

        twins = [part for part in parts_of(active_result(context)) if part.data.name == self.mesh]
        set_visible(twins, True)
        select_only(twins)


class AISSR_OT_make_unique(PartAction):
    """Give the selected parts a mesh of their own, so that their twins no longer follow"""

    bl_idname = "aissr.make_unique"
    bl_label = "Make Unique"

    together: BoolProperty(
        name="Keep Selected Linked", description="Selected twins stay twins of each other"
    )

    def act(self, context: Context) -> None:
        from ..edit.links import by_kind, split_off

        for mesh, twins in by_kind(_selected_parts(context)).items():
            for parts in [twins] if self.together else [[part] for part in twins]:
                if mesh.users - mesh.use_fake_user > len(parts):
                    split_off(parts)


class AISSR_OT_link_to_active(PartAction):
    """Make the selected parts twins of the active one. Each stays where it is"""

    bl_idname = "aissr.link_to_active"
    bl_label = "Link to Active"

    def act(self, context: Context) -> str:
        from ..edit.links import link
        from ..store.results import check_unbound, result_of

        mesh = mesh_of(context.view_layer.objects.active)
        others = [part for part in _selected_parts(context) if part.data != mesh]
        if not others:
            raise AissrError("select parts of another kind, and then the one to link them to")
        for part in others:  # linking may turn a part's axes, which would twist its region
            check_unbound(result_of(part), self.bl_label)
        link(others, mesh)
        return f"Linked {counted(len(others), 'part')} to {mesh.name}"


CLASSES = (
    AISSR_OT_select_twins,
    AISSR_OT_select_kind,
    AISSR_OT_make_unique,
    AISSR_OT_link_to_active,
)
