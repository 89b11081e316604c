"""What the add-on stores in a .blend: `mesh.aissr` for a kind, `collection.aissr` for a result."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

FORMAT_VERSION = 1  # of both groups; 0 marks a mesh or a collection that is not ours


class AISSR_Kind(bpy.types.PropertyGroup):
    version: IntProperty()
    type: StringProperty()  # a key of `engine.geometry.GEOMETRY_TYPES`
    shape: FloatVectorProperty(size=9)  # the numbers of `engine.superquadric`
    grid: IntProperty()  # the resolution
    layout: StringProperty()  # a checksum of the faces and UVs as they were made
    joint: EnumProperty(
        items=[("NONE", "Middle", "")]
        + [
            (f"{w}_{a}", f"{s}{a} End", "")
            for a in "XYZ"
            for w, s in (("PLUS", "+"), ("MINUS", "-"))
        ]
    )


class AISSR_Result(bpy.types.PropertyGroup):
    version: IntProperty()
    fit: FloatProperty()

    @property
    def root(self) -> Any:
        collection: Any = self.id_data
        return next((obj for obj in collection.objects if obj.aissr_root), None)


CLASSES = (AISSR_Kind, AISSR_Result)
_ATTACHED = (
    (bpy.types.Mesh, "aissr", PointerProperty(type=AISSR_Kind)),
    (bpy.types.Collection, "aissr", PointerProperty(type=AISSR_Result)),
    (bpy.types.Object, "aissr_root", BoolProperty()),
    (bpy.types.Object, "aissr_part", IntProperty(default=-1)),
)


def register() -> None:
    """All that `building.build` needs. Does nothing if it is already done."""
    if AISSR_Kind.is_registered:
        return
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    for owner, name, definition in _ATTACHED:
        setattr(owner, name, definition)


def unregister() -> None:
    if not AISSR_Kind.is_registered:
        return
    for owner, name, _ in _ATTACHED:
        delattr(owner, name)
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
