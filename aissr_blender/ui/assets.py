"""Operators on a whole result, and the import of one."""

from pathlib import Path

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event, Menu
from bpy_extras.io_utils import ImportHelper

from ...engine.errors import AissrError
from ..store.options import BLEND_RELATIVE
from ..store.properties import stored
from .actions import Action, Outcome, ResultAction, counted, shown_result

COLOURINGS = [
    ("KIND", "Kind", "Twins share a colour"),
    ("PART", "Part", "Each part has its own colour"),
    ("SOURCE", "Source", "Each part takes the source's material that it lies on"),
]


class AISSR_OT_colour(ResultAction):
    """Choose the parts' colours"""

    bl_idname = "aissr.colour"
    bl_label = "Colour Parts"

    by: EnumProperty(name="By", items=COLOURINGS)

    def act(self, context: Context) -> None:
        from ..edit.colours import recolour

        recolour(shown_result(context), self.by)


class AISSR_OT_triangle_budget(ResultAction):
    """Set each kind's resolution to stay within a number of triangles. Round parts get the most"""

    bl_idname = "aissr.triangle_budget"
    bl_label = "Triangle Budget"

    triangles: IntProperty(name="Triangles", min=12, soft_max=100_000, default=2000)

    def invoke(self, context: Context, event: Event) -> Outcome:
        return context.window_manager.invoke_props_dialog(self)

    def act(self, context: Context) -> str:
        from ..edit.budget import spend_budget
        from ..edit.links import by_kind
        from ..store.results import parts_of

        kinds = by_kind(parts_of(shown_result(context)))
        total = spend_budget({mesh: len(twins) for mesh, twins in kinds.items()}, self.triangles)
        if total > self.triangles:
            self.report({"WARNING"}, f"These parts need at least {total:,} triangles")
            return ""
        return counted(total, "triangle")


class AISSR_OT_flip_mirror_twins(ResultAction):
    """Give mirror twins a flipped mesh of their own, for tools that mishandle a negative scale"""

    bl_idname = "aissr.flip_mirror_twins"
    bl_label = "Remove Negative Scale"

    def act(self, context: Context) -> str:
        from ..edit.links import flip_mirror_twins
        from ..store.results import parts_of

        count, left = flip_mirror_twins(parts_of(shown_result(context)))
        for name, reason in left.items():
            self.report({"WARNING"}, f"{name} keeps its negative scale, because {reason}")
        return "" if left else f"Flipped {counted(count, 'part')}"


class AISSR_OT_join(ResultAction):
    """Make one mesh of the parts, with their modifiers applied. The parts are kept, hidden"""

    bl_idname = "aissr.join"
    bl_label = "Join"

    def act(self, context: Context) -> None:
        import numpy as np

        from ..read.merging import copy_meshes, joined
        from ..store import naming
        from ..store.results import parts_of
        from ..store.transforms import world_of
        from ..view.viewing import present_copies

        result = shown_result(context)
        origin = world_of(stored(result).root)
        if not (meshes := copy_meshes(parts_of(result), np.linalg.pinv(origin))):
            raise AissrError(f"the result {result.name} has no parts")
        name = naming.unique(f"{stored(result).title}_Joined", bpy.data.objects)
        present_copies([joined(meshes, name, origin)], result)


class AISSR_OT_segment(ResultAction):
    """Copy the source, with both segmentations as face attributes, colours and vertex groups"""

    bl_idname = "aissr.segment"
    bl_label = "Segment a Copy"

    by: EnumProperty(
        name="Colour By",
        items=[
            ("INSTANCE", "Parts", "A colour for each part"),
            ("SEMANTIC", "Classes", "A colour for each class of parts, such as all the legs"),
        ],
    )

    def act(self, context: Context) -> None:
        from ..export import segments
        from ..view.viewing import present_copies

        result = shown_result(context)
        attribute = segments.INSTANCE if self.by == "INSTANCE" else segments.SEMANTIC
        present_copies([segments.segmented_copy(result, attribute)], result)


class AISSR_OT_separate_by_part(ResultAction):
    """Cut the active segmented copy, or a new one, into an object for each part"""

    bl_idname = "aissr.separate_by_part"
    bl_label = "Separate by Part"

    def act(self, context: Context) -> str:
        from ..export import segments
        from ..store.results import copies_of
        from ..view.viewing import present_copies, select_only, set_visible

        result, copy = shown_result(context), context.view_layer.objects.active
        if fresh := not segments.is_segmented(copy):
            copy = segments.segmented_copy(result, segments.INSTANCE)
        own = copy in copies_of(result)
        use_up = fresh or segments.is_expendable(copy)
        pieces = segments.separate(copy, use_up)
        if not use_up:
            set_visible([copy], False)
        if fresh or own:
            present_copies(pieces, result)
        else:  # it is of a result that is gone, or of version 0.1
            select_only(pieces)
        return f"Made {counted(len(pieces), 'object')}"


class AISSR_OT_import_json(Action, ImportHelper):  # type: ignore[misc]
    """Load parts from a JSON file that `aissr convert` wrote"""

    bl_idname = "aissr.import_json"
    bl_label = "Import AISSR Parts"
    bl_options = {"UNDO"}  # noqa: RUF012

    filepath: StringProperty(
        subtype="FILE_PATH", options={"SKIP_PRESET", "HIDDEN"} | BLEND_RELATIVE
    )
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def act(self, context: Context) -> None:
        from ..build.building import build
        from ..build.json_import import read_json
        from ..view.viewing import present_new

        path = Path(bpy.path.abspath(self.properties.filepath))
        present_new([build(read_json(path), path.stem)], [])


def import_menu(menu: Menu, context: Context) -> None:
    menu.layout.operator("aissr.import_json", text="AISSR Parts (.json)")


CLASSES = (
    AISSR_OT_colour,
    AISSR_OT_triangle_budget,
    AISSR_OT_flip_mirror_twins,
    AISSR_OT_join,
    AISSR_OT_segment,
    AISSR_OT_separate_by_part,
    AISSR_OT_import_json,
)
