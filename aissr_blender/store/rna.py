"""Every setting of a data-block, read through Blender's own description of it."""

from collections.abc import Iterator

import bpy
from bpy.types import ID

DEPTH = 3  # a material, its node tree, a node, and a socket
_IGNORED = {
    # Blender's own bookkeeping, and the state of its editors and tools
    *("rna_type", "original", "preview", "tag", "use_extra_user", "is_runtime_data"),
    *("library_weak_reference", "image_user", "select", "show_expanded", "use_nodes"),
    *("texspace_location", "texspace_size", "texture_paint_images", "texture_paint_slots"),
    *("use_paint_mask", "use_paint_mask_vertex", "use_paint_bone_selection"),
    # What the add-on sets itself
    *("name", "data", "parent", "dimensions", "scale", "empty_display_size", "vertex_groups"),
    *("matrix_world", "matrix_local", "matrix_basis", "material_slots", "materials"),
    *("objects", "all_objects", "collection_objects"),
    # A mesh's geometry
    *("vertices", "edges", "loops", "polygons", "loop_triangles", "loop_triangle_polygons"),
    *("vertex_normals", "polygon_normals", "corner_normals", "attributes", "color_attributes"),
    *("vertex_colors", "skin_vertices", "shape_keys"),
}
_IGNORED_PREFIXES = (
    *("aissr", "active_", "bl_", "paint_", "uv_layer"),
    *("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle"),
)


def settings(block: ID) -> dict[str, object]:
    """By path. A block's name, pose, geometry and materials are not among them."""
    return dict(_walk(block, "", DEPTH))


def _walk(struct: bpy.types.bpy_struct, path: str, depth: int) -> Iterator[tuple[str, object]]:
    if isinstance(struct, bpy.types.NodeSocket):
        yield path, _plain(getattr(struct, "default_value", None))
        return
    if isinstance(struct, bpy.types.NodeLink):
        yield path, [s and s.identifier for s in (struct.from_socket, struct.to_socket)]
        return
    if isinstance(struct, ID):
        yield f"{path}[]", custom_keys(struct)
    for prop in struct.bl_rna.properties:  # type: ignore[attr-defined]
        name = prop.identifier
        if name in _IGNORED or name.startswith(_IGNORED_PREFIXES):
            continue
        if prop.is_runtime and not struct.is_property_set(name):  # reading would create it
            continue
        if prop.type == "COLLECTION":
            for index, item in enumerate(getattr(struct, name)):
                yield from _follow(item, f"{path}.{name}[{index}]", depth)
        elif prop.type == "POINTER":
            yield from _follow(getattr(struct, name), f"{path}.{name}", depth)
        elif not prop.is_readonly:
            yield f"{path}.{name}", _plain(getattr(struct, name))


def _follow(
    struct: bpy.types.bpy_struct | None, path: str, depth: int
) -> Iterator[tuple[str, object]]:
    if isinstance(struct, ID) and not struct.is_embedded_data:
        yield path, struct.name_full
    elif struct is not None and depth:
        yield from _walk(struct, path, depth - 1)


def _plain(value: object) -> object:
    if isinstance(value, ID):
        return value.name_full
    if value is None or isinstance(value, str | int | float):
        return value
    return sorted(value) if isinstance(value, set) else [_plain(item) for item in value]  # type: ignore[attr-defined]


def custom_keys(block: ID) -> list[str]:
    """The names of the user's custom properties."""
    return sorted(key for key in block.keys() if not key.startswith(("aissr", "cycles")))  # noqa: SIM118


def custom_references(owner: bpy.types.bpy_struct) -> Iterator[ID]:
    """The data-blocks in its custom properties, and in those that add-ons have registered."""
    yield from blocks_in(list(owner.values()))
    for prop in owner.bl_rna.properties:  # type: ignore[attr-defined]
        if prop.is_runtime and owner.is_property_set(prop.identifier):
            yield from blocks_in(getattr(owner, prop.identifier))


def blocks_in(value: object) -> Iterator[ID]:
    """The data-blocks in a custom property's value, however deep."""
    if isinstance(value, ID):
        yield value
    elif isinstance(value, bpy.types.PropertyGroup):
        yield from custom_references(value)
    elif isinstance(value, list) or hasattr(value, "values"):
        for item in value if isinstance(value, list) else value.values():
            yield from blocks_in(item)
