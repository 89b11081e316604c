"""Export Colliders: its operator and its panel."""

from pathlib import Path

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event

from ...engine.colliders.targets import COLLIDERS
from ...engine.errors import AissrError
from ..store.options import BLEND_RELATIVE
from ..store.properties import stored
from .actions import Action, Outcome, counted, shown_result
from .panels import Folded, OfResult

TARGETS = [
    ("unreal", "Unreal", "An FBX file of the source, with UCX, UBX, USP and UCP colliders"),
    ("godot", "Godot", "A glTF file of the source, with -convcolonly colliders"),
    ("blender", "Blender", "A .blend file of the source as a compound rigid body"),
    ("mujoco", "MuJoCo", "An MJCF file of one free body"),
    ("urdf", "URDF", "A URDF file of one link, with a folder of its meshes"),
]


class AISSR_OT_export_colliders(Action):
    """Write the parts as convex colliders, for a game engine or a simulator"""

    bl_idname = "aissr.export_colliders"
    bl_label = "Export Colliders"
    bl_options = set()  # noqa: RUF012

    target: EnumProperty(name="Target", items=TARGETS)
    filepath: StringProperty(subtype="FILE_PATH", options={"HIDDEN"} | BLEND_RELATIVE)
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    @classmethod
    def poll(cls, context: Context | None) -> bool:
        return super().poll(context) and bool(shown_result(context))  # which may be linked

    def invoke(self, context: Context, event: Event) -> Outcome:
        folder = Path(self.filepath or bpy.data.filepath or Path.home() / "untitled").parent
        self.filepath = str(folder / bpy.path.clean_name(stored(shown_result(context)).title))
        self.check(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Context) -> bool:
        """Give the path its target's suffix, so that the browser can warn of what it replaces."""
        typed = self.filepath
        if not bpy.path.basename(typed):
            return False
        suffixes = [*COLLIDERS.values(), Path(f"name{COLLIDERS[self.target]}").suffix]
        stem = next((typed.removesuffix(s) for s in suffixes if typed.endswith(s)), typed)
        self.filepath = stem + COLLIDERS[self.target]
        return bool(self.filepath != typed)

    def act(self, context: Context) -> str:
        from ..export.colliders import export

        self.check(context)
        path = Path(bpy.path.abspath(self.filepath))
        if not path.name.removesuffix(COLLIDERS[self.target]) or path.is_dir():
            raise AissrError("give the file a name")
        body = export(shown_result(context), self.target, path)
        return f"Wrote {counted(len(body.colliders), 'collider')} to {path.name}"


class AISSR_PT_colliders(OfResult, Folded):
    bl_label = "Export Colliders"
    bl_order = 5

    def draw(self, context: Context) -> None:
        layout = self.layout
        column = layout.column(align=True)
        for targets in (TARGETS[:3], TARGETS[3:]):
            row = column.row(align=True)
            for target, text, _ in targets:
                row.operator("aissr.export_colliders", text=text).target = target


CLASSES = (AISSR_OT_export_colliders, AISSR_PT_colliders)
