"""What the add-on stores in a .blend: `mesh.aissr` for a kind, `collection.aissr` for a result.

The modules behind the sliders load numpy, so they are imported on first use.
"""

from typing import Any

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

from ..engine.primitives import superquadric
from ..engine.primitives.sliders import RESOLUTION

FORMAT_VERSION = 1  # of both groups; 0 marks a mesh or a collection that is not ours
BINDING_VERSION = 1  # 0 marks a result that is not bound
REST = ".aissr_rest"  # on a bound mesh: where each vertex lay on the parts, in the root's space
MOVES = ".aissr_moves"  # and how far the parts have moved it
STATIC: Any = set()  # no keyframes, which would not rebuild the mesh


def is_part(obj: Any) -> bool:
    return bool(obj and obj.type == "MESH" and obj.data.aissr.version == FORMAT_VERSION)


def is_local(block: bpy.types.ID) -> bool:
    """Only such data may be changed. A library override's mesh is still the library's."""
    return not (block.library or block.override_library)


def is_bound(collection: Any) -> bool:
    return bool(collection.aissr.binding.version == BINDING_VERSION and is_local(collection))


def is_muted(obj: bpy.types.Object) -> bool:
    """Whether it was the add-on that took it out of renders."""
    return bool(obj.aissr_muted)  # type: ignore[attr-defined]


def stored(collection: bpy.types.Collection) -> "AISSR_Result":
    """`collection.aissr`, which Blender's type stubs do not know."""
    return collection.aissr  # type: ignore[attr-defined]


def _slider(which: slice, **options: Any) -> Any:
    """A view of some of the kind's nine numbers, which reshapes the mesh when it is set."""

    def get(kind: Any) -> tuple[float, ...]:
        from .kinds.state import has_sliders, read_state

        if which == superquadric.SIZE and has_sliders(kind.id_data):
            return tuple(read_state(kind.id_data).size)
        return tuple(kind.shape[which])

    def put(kind: Any, values: Any) -> None:
        from .kinds.sliders import set_numbers

        if kind.type == "superquadric" or which == superquadric.SIZE:
            set_numbers(kind.id_data, which, values)

    count = which.stop - which.start
    return FloatVectorProperty(size=count, get=get, set=put, options=STATIC, **options)


def _set_resolution(kind: Any, resolution: int) -> None:
    from .kinds.resolution import set_resolution

    set_resolution(kind.id_data, resolution)


class AISSR_Kind(bpy.types.PropertyGroup):
    version: IntProperty()
    type: StringProperty()  # a key of `engine.geometry.GEOMETRY_TYPES`
    shape: FloatVectorProperty(size=9)  # the numbers of `engine.superquadric`
    frame: FloatVectorProperty(size=16)  # see `kinds.meshes`
    grid: IntProperty()  # the resolution
    layout: StringProperty()  # a checksum of the faces and UVs as they were made
    edits: StringProperty()  # hand edits, at the resolution at which they were made

    size: _slider(
        superquadric.SIZE,
        name="Size",
        description="The full size along the part's own axes",
        subtype="XYZ_LENGTH",
        min=1e-6,
        soft_min=1e-3,
        step=1,
        precision=3,
    )
    roundness: _slider(
        superquadric.EXPONENTS,
        name="Roundness",
        description="Of the ends, and of the cross-section: 0 is square, 1 round and 2 pointed",
        min=superquadric.EXPONENT_RANGE[0],
        max=superquadric.EXPONENT_RANGE[1],
        default=(1, 1),
    )
    taper: _slider(
        superquadric.TAPER,
        name="Taper",
        description="Widen one end of the part's Z axis, and narrow the other",
        min=-superquadric.MAX_TAPER,
        max=superquadric.MAX_TAPER,
    )
    bend: _slider(
        superquadric.BEND,
        name="Bend",
        description="How far the part's Z axis turns from end to end",
        unit="ROTATION",
        min=-superquadric.MAX_BEND,
        max=superquadric.MAX_BEND,
        step=100,
        precision=1,
    )
    resolution: IntProperty(
        name="Resolution",
        description="Faces along each edge",
        min=1,
        soft_max=24,
        max=int(RESOLUTION.high),
        default=6,
        get=lambda kind: kind.grid,
        set=_set_resolution,
        options=STATIC,
    )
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
    object: PointerProperty(type=bpy.types.Object)


class AISSR_Handle(bpy.types.PropertyGroup):
    part: PointerProperty(type=bpy.types.Object)
    rest: FloatVectorProperty(size=25)  # its `binding.poses.Pose` at binding
    last: FloatVectorProperty(size=25)  # and at the last update
    display_type: StringProperty()  # these three are the part's own, from before the binding
    show_in_front: BoolProperty()
    hide_render: BoolProperty()


class AISSR_Target(bpy.types.PropertyGroup):
    object: PointerProperty(type=bpy.types.Object)
    key: StringProperty()  # the shape key's name
    position: IntVectorProperty(size=2)  # its index and the count of keys, to find it if renamed
    made_basis: BoolProperty()  # it had no shape keys before
    shared: PointerProperty(type=bpy.types.Mesh)  # the mesh that it shared with other objects
    frame: FloatVectorProperty(size=16)  # from the root's space to the mesh's
    basis: StringProperty()  # a checksum of the vertices that the frame is right for


def _follow(binding: Any, context: Any) -> None:
    from .binding.following import follow

    if is_bound(binding.id_data):
        follow(binding.id_data)


class AISSR_Binding(bpy.types.PropertyGroup):
    version: IntProperty()
    handles: CollectionProperty(type=AISSR_Handle)
    targets: CollectionProperty(type=AISSR_Target)
    weights: StringProperty()  # see `binding.weights`
    signature: StringProperty()  # a checksum of what they were found for

    blend: FloatProperty(
        name="Blend",
        description="How far a joint's blend reaches, as a share of the source's diagonal",
        subtype="PERCENTAGE",
        min=0.1,
        soft_max=20,
        max=100,
        default=3,
        precision=1,
        update=_follow,
        options=STATIC,
    )


def _get_view(result: Any) -> int:
    from .viewing import VIEWS, view_of

    return VIEWS.index(view_of(result.id_data))


def _set_view(result: Any, index: int) -> None:
    from .viewing import VIEWS, switch_view

    switch_view(result.id_data, VIEWS[index])


class AISSR_Result(bpy.types.PropertyGroup):
    version: IntProperty()
    title: StringProperty()  # what the parts are named after
    fit: FloatProperty()
    sources: CollectionProperty(type=AISSR_Source)
    copies: CollectionProperty(type=AISSR_Source)  # joined, segmented or cut, and lying on it
    home: FloatVectorProperty(size=16)  # the root's matrix when it was made
    source_home: FloatVectorProperty(size=16)  # and the first source's
    stamp: StringProperty()  # a checksum of the result as it was made
    kept: BoolProperty()  # it was edited and a later run left it, so no run replaces it
    labels: StringProperty()  # see `segments`
    colours: StringProperty(default="KIND")
    binding: PointerProperty(type=AISSR_Binding)

    view: EnumProperty(
        name="Show",
        items=[
            ("SOURCE", "Source", "Show the source alone"),
            ("PARTS", "Parts", "Show the parts alone"),
            ("BOTH", "Both", "Show the parts on the source"),
        ],
        get=_get_view,
        set=_set_view,
        options=STATIC,
    )

    @property
    def root(self) -> Any:
        collection: Any = self.id_data
        return next((obj for obj in collection.objects if obj.aissr_root), None)


CLASSES = (AISSR_Kind, AISSR_Source, AISSR_Handle, AISSR_Target, AISSR_Binding, AISSR_Result)
_ATTACHED = (
    (bpy.types.Mesh, "aissr", PointerProperty(type=AISSR_Kind)),
    (bpy.types.Collection, "aissr", PointerProperty(type=AISSR_Result)),
    (bpy.types.Object, "aissr_root", BoolProperty()),
    (bpy.types.Object, "aissr_part", IntProperty(default=-1)),  # its instance label
    (bpy.types.Object, "aissr_class", IntProperty(default=-1)),  # and its semantic label
    (bpy.types.Object, "aissr_muted", BoolProperty(override={"LIBRARY_OVERRIDABLE"})),
    (bpy.types.Object, "aissr_name", StringProperty()),  # the name that the add-on gave it
    (bpy.types.Mesh, "aissr_name", StringProperty()),
    (bpy.types.Material, "aissr_name", StringProperty()),
)


def register() -> None:
    """All that `building.build` needs. Does nothing if it is already done."""
    if hasattr(bpy.types.Mesh, "aissr"):
        return
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    for owner, name, definition in _ATTACHED:
        setattr(owner, name, definition)


def unregister() -> None:
    if not hasattr(bpy.types.Mesh, "aissr"):
        return
    for owner, name, _ in _ATTACHED:
        delattr(owner, name)
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
