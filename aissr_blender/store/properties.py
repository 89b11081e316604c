"""What the add-on stores in a .blend: `mesh.aissr` for a kind, `collection.aissr` for a result.

The properties that act when they are set, such as the sliders, are added by `ui.controls`.
"""

from typing import TYPE_CHECKING, Any, Protocol, cast

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import ID, Collection, Material, Mesh, Object

from ...engine.primitives import PART_TYPES

PART_VERSION = 2  # 0 marks a mesh that is not ours
RESULT_VERSION = 1  # and a collection
BINDING_VERSION = 1  # 0 marks a result that is not bound
UNIT = ".aissr_unit"  # on a kind's mesh: each vertex's coordinates in the primitive's grid
BAKED = ".aissr_baked"  # and where the formulas last put it
REST = ".aissr_rest"  # on a bound mesh: where each vertex lay on the parts, in the root's space
MOVES = ".aissr_moves"  # and how far the parts have moved it
STATIC: Any = set()  # no keyframes, which would not rebuild the mesh


def kind_of(mesh: Mesh) -> "AISSR_Kind":
    """`mesh.aissr`, which Blender's type stubs do not know."""
    return mesh.aissr  # type: ignore[attr-defined]


def stored(collection: Collection) -> "AISSR_Result":
    """`collection.aissr`"""
    return collection.aissr  # type: ignore[attr-defined]


def binding_of(collection: Collection) -> "AISSR_Binding":
    return stored(collection).binding


class Tags(Protocol):
    """What objects store. Meshes and materials have the name alone."""

    aissr_root: bool
    aissr_part: int
    aissr_class: int
    aissr_muted: bool
    aissr_name: str


def tags(block: ID) -> Tags:
    return cast(Tags, block)


def mesh_of(obj: Object) -> Mesh:
    """For an object that is known to have one."""
    return cast(Mesh, obj.data)


def is_kind(mesh: Mesh) -> bool:
    """False for one that only a newer AISSR can read."""
    kind = kind_of(mesh)
    return bool(0 < kind.version <= PART_VERSION and kind.type in PART_TYPES)


def is_part(obj: Object) -> bool:
    return bool(obj and obj.type == "MESH" and is_kind(mesh_of(obj)))


def is_local(block: ID) -> bool:
    """Only such data may be changed. A library override's mesh is still the library's."""
    return not (block.library or block.override_library)


def is_bound(collection: Collection) -> bool:
    return bool(binding_of(collection).version == BINDING_VERSION and is_local(collection))


def is_muted(obj: Object) -> bool:
    """Whether it was the add-on that took it out of renders."""
    return tags(obj).aissr_muted


class AISSR_Kind(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        id_data: Mesh

    version: IntProperty()
    type: StringProperty()  # a key of `PART_TYPES`
    primitive: StringProperty()  # its fields, as JSON
    base: StringProperty()  # the same of the primitive whose grid the mesh has, if that differs
    frame: FloatVectorProperty(size=16)  # from the primitive's space to the mesh's
    layout: StringProperty()  # a checksum of the faces and UVs as they were made
    creases: StringProperty(default="00000000")  # and of the sharp edges. This is that of none.
    normals: StringProperty()  # and of the custom normals
    edits: StringProperty()  # hand edits, with the primitive on whose grid they were made
    shape: FloatVectorProperty(size=9)  # these two are version 1's
    grid: IntProperty()

    joint: EnumProperty(
        name="Hold",
        description="What stays in place while the sliders change",
        items=[("NONE", "Middle", "Grow from the middle")]
        + [
            (f"{word}_{axis}", f"{sign}{axis} End", "Grow and bend away from this end")
            for axis in "XYZ"
            for word, sign in (("PLUS", "+"), ("MINUS", "-"))
        ],
        options=STATIC,
    )


class AISSR_Source(bpy.types.PropertyGroup):
    object: PointerProperty(type=Object)


class AISSR_Flaw(bpy.types.PropertyGroup):
    sort: StringProperty()
    position: FloatVectorProperty()  # in the root's space
    size: FloatProperty()


class AISSR_Handle(bpy.types.PropertyGroup):
    part: PointerProperty(type=Object)
    rest: FloatVectorProperty(size=25)  # its `bind.poses.Pose` at binding
    last: FloatVectorProperty(size=25)  # and at the last update
    primitive: StringProperty()  # at binding, for when the part is deleted. 0.1 left it empty.
    display_type: StringProperty()  # these three are the part's own, from before the binding
    show_in_front: BoolProperty()
    hide_render: BoolProperty()


class AISSR_Target(bpy.types.PropertyGroup):
    object: PointerProperty(type=Object)
    key: StringProperty()  # the shape key's name
    position: IntVectorProperty(size=2)  # its index and the count of keys, to find it if renamed
    made_basis: BoolProperty()  # it had no shape keys before
    shared: PointerProperty(type=Mesh)  # the mesh that it shared with other objects
    frame: FloatVectorProperty(size=16)  # from the root's space to the mesh's
    basis: StringProperty()  # a checksum of the vertices that the frame is right for


class AISSR_Binding(bpy.types.PropertyGroup):
    version: IntProperty()
    handles: CollectionProperty(type=AISSR_Handle)
    targets: CollectionProperty(type=AISSR_Target)
    weights: StringProperty()  # see `bind.weights`
    signature: StringProperty()  # a checksum of what they were found for

    if TYPE_CHECKING:
        id_data: Collection
        blend: float


class AISSR_Result(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        id_data: Collection

    version: IntProperty()
    title: StringProperty()  # what the parts are named after
    fit: FloatProperty()
    flaws: CollectionProperty(type=AISSR_Flaw)  # as of the last run, worst first
    worst_flaw: FloatProperty()  # its share of the diagonal
    active_flaw: IntProperty(name="Flaw", options=STATIC)
    errors: PointerProperty(type=Object)  # the copy that shows the error as colours
    errors_stamp: StringProperty()  # and its mesh as it was made
    sources: CollectionProperty(type=AISSR_Source)
    copies: CollectionProperty(type=AISSR_Source)  # joined, segmented or cut, and lying on it
    home: FloatVectorProperty(size=16)  # the root's matrix when it was made
    source_home: FloatVectorProperty(size=16)  # and the first source's
    stamp: StringProperty()  # a checksum of the result as it was made
    kept: BoolProperty()  # it was edited and a later run left it, so no run replaces it
    labels: StringProperty()  # see `segments`
    colours: StringProperty(default="KIND")
    binding: PointerProperty(type=AISSR_Binding)

    @property
    def root(self) -> Object | None:
        return next((obj for obj in self.id_data.objects if tags(obj).aissr_root), None)


CLASSES = (
    AISSR_Kind,
    AISSR_Source,
    AISSR_Flaw,
    AISSR_Handle,
    AISSR_Target,
    AISSR_Binding,
    AISSR_Result,
)
_ATTACHED = (
    (Mesh, "aissr", PointerProperty(type=AISSR_Kind)),
    (Collection, "aissr", PointerProperty(type=AISSR_Result)),
    (Object, "aissr_root", BoolProperty()),
    (Object, "aissr_part", IntProperty(default=-1)),  # its instance label
    (Object, "aissr_class", IntProperty(default=-1)),  # and its semantic label
    (Object, "aissr_muted", BoolProperty(override={"LIBRARY_OVERRIDABLE"})),
    (Object, "aissr_name", StringProperty()),  # the name that the add-on gave it
    (Mesh, "aissr_name", StringProperty()),
    (Material, "aissr_name", StringProperty()),
)


def register() -> None:
    """All that `building.build` needs. Does nothing if it is already done."""
    if hasattr(Mesh, "aissr"):
        return
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    for owner, name, definition in _ATTACHED:
        setattr(owner, name, definition)


def unregister() -> None:
    if not hasattr(Mesh, "aissr"):
        return
    for owner, name, _ in _ATTACHED:
        delattr(owner, name)
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
