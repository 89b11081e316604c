"""A result is a collection of parts that knows its sources, and whether it has been edited."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ..engine.errors import AissrError
from .arrays import checksum, read, transformed
from .palette import is_generated
from .properties import FORMAT_VERSION, is_part
from .transforms import world_of


def is_result(collection: Any) -> bool:
    return bool(collection.aissr.version == FORMAT_VERSION and not collection.library)


def results_in(scene: Any) -> list[Any]:
    return list(filter(is_result, scene.collection.children_recursive))


def result_of(obj: Any) -> Any:
    """The result that has this object as a part or as its root, or None."""
    if not (is_part(obj) or (obj and obj.aissr_root)):
        return None
    return next(filter(is_result, obj.users_collection), None)


def active_result(context: Any) -> Any:
    """The result of the active part, root or source. Failing that, the scene's latest."""
    active = context.view_layer.objects.active
    if result := result_of(active):
        return result
    latest_first = results_in(context.scene)[::-1]
    own = (r for r in latest_first if any(s.object == active for s in r.aissr.sources))
    return next(own, latest_first[0] if latest_first else None)


def result_at(context: Any, point: Any) -> Any:
    """The active object's result, or else the latest visible one that reaches to this point."""

    def reaches(result: Any) -> bool:
        shown = [part for part in parts_of(result) if part.visible_get()]
        corners = [transformed(world_of(part), np.array(part.bound_box)) for part in shown]
        if not corners:
            return False
        low, high = np.min(corners, axis=(0, 1)), np.max(corners, axis=(0, 1))
        return bool(np.linalg.norm(np.array(point) - (low + high) / 2) < np.linalg.norm(high - low))

    around = filter(reaches, reversed(results_in(context.scene)))
    return result_of(context.view_layer.objects.active) or next(around, None)


def parts_of(result: Any) -> list[Any]:
    return list(filter(is_part, result.all_objects))


def sources_of(result: Any) -> list[Any]:
    """Those that have not been deleted."""
    return [s.object for s in result.aissr.sources if s.object and s.object.users_collection]


def earlier_results(scene: Any) -> dict[frozenset[Any], list[Any]]:
    """The results that another run would replace, by their sources."""
    found: dict[frozenset[Any], list[Any]] = {}
    for result in results_in(scene):
        if not result.aissr.kept:
            found.setdefault(frozenset(sources_of(result)), []).append(result)
    return found


def set_sources(result: Any, sources: list[Any]) -> None:
    for obj in sources:
        result.aissr.sources.add().object = obj
    root = result.aissr.root
    result.aissr.home = np.ravel(root.matrix_basis if root else np.eye(4))
    result.aissr.source_home = world_of(sources[0]).ravel()


def check_unbound(result: Any, action: str) -> None:
    if result and result.aissr.binding.version:
        raise AissrError(f"{result.name} is bound: press Apply or Unbind before {action}")


def forget_deleted_objects() -> None:
    """Or the pointer to a deleted source or handle would keep its mesh in the file."""
    collections: Any = bpy.data.collections
    for result in filter(is_result, collections):
        binding = result.aissr.binding
        pointers = [(source, "object") for source in (*result.aissr.sources, *binding.targets)]
        for owner, name in pointers + [(handle, "part") for handle in binding.handles]:
            if (obj := getattr(owner, name)) and not obj.users_collection:
                setattr(owner, name, None)


def remove(result: Any) -> None:
    """Delete a result. Its sources, the user's other objects, and data in use elsewhere stay."""
    own = [obj for obj in result.all_objects if is_part(obj) or obj.aissr_root]
    outside: Any = bpy.context.scene.collection  # type: ignore[union-attr]
    for obj in bpy.data.objects:
        if obj.parent in own and obj not in own:
            world = obj.matrix_world.copy()
            obj.parent, obj.matrix_world = None, world
    for obj in result.objects:
        if obj not in own and len(obj.users_collection) == 1:
            outside.objects.link(obj)
    for child in result.children:
        if child.users == 1:
            outside.children.link(child)
    meshes = {obj.data for obj in own if obj.data}
    materials = {slot.material for obj in own for slot in obj.material_slots}
    materials |= {material for mesh in meshes for material in mesh.materials}
    bpy.data.batch_remove([*own, result])
    bpy.data.batch_remove([mesh for mesh in meshes if not mesh.users])
    bpy.data.batch_remove([m for m in materials if is_generated(m) and not m.users])


def is_edited(result: Any) -> bool:
    return bool(fingerprint(result) != result.aissr.stamp)


@contextmanager
def not_an_edit(result: Any) -> Iterator[None]:
    """For changes that hold none of the user's work."""
    untouched = not is_edited(result)
    yield
    if untouched:
        result.aissr.stamp = fingerprint(result)


def fingerprint(result: Any) -> str:
    """A checksum of all that a user could lose with the result. Hiding is not part of it."""
    objects = sorted(result.all_objects, key=lambda obj: obj.name)
    users = bpy.data.user_map(
        subset=[result, *objects], value_types={"OBJECT", "COLLECTION", "NODETREE"}
    )
    meshes = dict.fromkeys(obj.data for obj in objects if obj.type == "MESH")
    materials = dict.fromkeys(s.material for obj in objects for s in obj.material_slots)
    facts = [
        [result.name, len(result.children), _extras(result), len(users[result] - {result})],
        [(_object_facts(obj), sorted(user.name for user in users[obj])) for obj in objects],
        [mesh_facts(mesh) for mesh in meshes],
        [_material_facts(material) for material in materials if material],
    ]
    if result.aissr.binding.version:
        facts.append(["bound"])
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _extras(block: Any) -> Iterable[Any]:
    custom = sorted(key for key in block.keys() if not key.startswith(("aissr", "cycles")))  # noqa: SIM118
    return custom, bool(getattr(block, "animation_data", None)), bool(block.asset_data)


def _object_facts(obj: Any) -> Iterable[Any]:
    return (
        obj.name,
        obj.parent and obj.parent.name,
        obj.data and obj.data.name,
        checksum(np.array(obj.matrix_basis), np.array(obj.color)),
        [len(stack) for stack in (obj.modifiers, obj.constraints, obj.vertex_groups)],
        [slot.name for slot in obj.material_slots],
        bool(obj.rigid_body),
        _extras(obj),
    )


def mesh_facts(mesh: Any) -> Iterable[Any]:
    arrays = [read(mesh.vertices, "co", 3), read(mesh.loops, "vertex_index", 1, np.int32)]
    arrays += [read(layer.uv, "vector", 2) for layer in mesh.uv_layers]
    arrays += [read(mesh.edges, mark, 1, bool) for mark in ("use_seam", "use_edge_sharp")]
    arrays += [read(mesh.polygons, "use_smooth", 1, bool)]
    attributes = sorted(a.name for a in mesh.attributes if not a.name.startswith((".", "sharp_")))
    return checksum(*arrays), attributes, bool(mesh.shape_keys), _extras(mesh)


def _material_facts(material: Any) -> Iterable[Any]:
    if not is_generated(material):  # it outlives the result
        return (material.name,)
    nodes = material.node_tree.nodes if material.node_tree else ()
    values = [getattr(socket, "default_value", 0) for node in nodes for socket in node.inputs]
    return material.name, material.diffuse_color[:], [np.ravel(v).tolist() for v in values]
