"""A result is a collection of parts that knows its sources, and whether it has been edited."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

import bpy
import numpy as np
from bpy.types import ID, Collection, Context, Material, Mesh, Object, Scene
from mathutils import Vector

from ...engine.errors import AissrError
from .arrays import checksum, read, transformed
from .kinds.handwork import has_own_normals
from .ownership import Users, changed_settings, dependents, users_of
from .palette import is_generated
from .properties import (
    RESULT_VERSION,
    binding_of,
    is_kind,
    is_local,
    is_part,
    mesh_of,
    stored,
    tags,
)
from .rna import custom_keys
from .transforms import world_of


def is_result(collection: Collection) -> bool:
    return bool(stored(collection).version == RESULT_VERSION)


def results_in(scene: Scene) -> list[Collection]:
    return list(filter(is_result, scene.collection.children_recursive))


def result_of(obj: Object | None) -> Collection | None:
    """The result that has this object as a part or as its root."""
    if not (is_part(obj) or (obj and tags(obj).aissr_root)):
        return None
    around = (r for r in filter(is_result, bpy.data.collections) if obj in members_of(r))
    return next(filter(is_result, obj.users_collection), None) or next(around, None)


def active_result(context: Context) -> Collection | None:
    """The result of the active part, root or source. Failing that, the scene's latest."""
    active = context.view_layer.objects.active
    if result := result_of(active):
        return result

    def rank(result: Collection) -> tuple[bool, ...]:
        pointers = (*stored(result).sources, *stored(result).copies)
        own = bool(active) and any(pointer.object == active for pointer in pointers)
        return own, is_local(result), not stored(result).kept

    return max(reversed(results_in(context.scene)), key=rank, default=None)


def linked_data(result: Collection) -> ID | None:
    """Something of the result's that is another file's, and so keeps it from being changed."""
    members = members_of(result)
    blocks = (result, *members, *(obj.data for obj in members))
    return next((block for block in blocks if block and not is_local(block)), None)


def result_at(context: Context, point: Vector) -> Collection | None:
    """The active object's result, or else the latest visible one that reaches to this point."""

    def reaches(result: Collection) -> bool:
        shown = [part for part in parts_of(result) if part.visible_get()]
        corners = [transformed(world_of(part), np.array(part.bound_box)) for part in shown]
        if not corners:
            return False
        low, high = np.min(corners, axis=(0, 1)), np.max(corners, axis=(0, 1))
        return bool(np.linalg.norm(np.array(point) - (low + high) / 2) < np.linalg.norm(high - low))

    active = result_of(context.view_layer.objects.active)
    around = filter(reaches, reversed(results_in(context.scene)))
    return next((r for r in chain([active], around) if r and not linked_data(r)), None)


def members_of(result: Collection) -> list[Object]:
    """Its parts and its root. The user's other objects, and a result inside it, are not its own."""
    members = [obj for obj in result.objects if is_part(obj) or tags(obj).aissr_root]
    inner = (obj for child in result.children if not is_result(child) for obj in members_of(child))
    return list(dict.fromkeys([*members, *inner]))


def holders_of(collection: Collection, scene: Scene) -> list[Collection]:
    """The scene's collections that it is directly in."""
    everything = [scene.collection, *scene.collection.children_recursive]
    return [holder for holder in everything if collection in holder.children[:]]


def parts_of(result: Collection) -> list[Object]:
    return list(filter(is_part, members_of(result)))


def sources_of(result: Collection) -> list[Object]:
    """Those that have not been deleted."""
    return [s.object for s in stored(result).sources if s.object and s.object.users_collection]


def copies_of(result: Collection) -> list[Object]:
    """What was made to lie in its place, such as a joined mesh, and has not been deleted."""
    return [c.object for c in stored(result).copies if c.object and c.object.users_collection]


def add_copies(result: Collection, objects: Iterable[Object]) -> None:
    known = {copy.object for copy in stored(result).copies}
    for obj in objects:
        if obj not in known:
            stored(result).copies.add().object = obj


def earlier_results(scene: Scene) -> dict[frozenset[Object], list[Collection]]:
    """The results that another run would replace, by their sources."""
    found: dict[frozenset[Object], list[Collection]] = {}
    for result in results_in(scene):
        if not stored(result).kept and not linked_data(result):
            found.setdefault(frozenset(sources_of(result)), []).append(result)
    return found


def set_sources(result: Collection, sources: list[Object]) -> None:
    for obj in sources:
        stored(result).sources.add().object = obj
    root = stored(result).root
    stored(result).home = np.array(root.matrix_basis if root else np.eye(4)).ravel()
    stored(result).source_home = world_of(sources[0]).ravel()


def check_unbound(result: Collection, action: str) -> None:
    if result and binding_of(result).version:
        raise AissrError(f"{result.name} is bound: press Apply or Unbind before {action}")


def forget_deleted_objects() -> None:
    """Or the pointer to a deleted source or handle would keep its mesh in the file."""
    collections = bpy.data.collections
    for result in filter(is_local, filter(is_result, collections)):
        binding = binding_of(result)
        owners = (*stored(result).sources, *stored(result).copies, *binding.targets)
        pointers = [(owner, "object") for owner in owners] + [(stored(result), "errors")]
        for owner, name in pointers + [(handle, "part") for handle in binding.handles]:
            if (obj := getattr(owner, name)) and not obj.users_collection:
                setattr(owner, name, None)


def is_edited(result: Collection) -> bool:
    return bool(fingerprint(result) != stored(result).stamp)


@contextmanager
def not_an_edit(result: Collection) -> Iterator[None]:
    """For changes that hold none of the user's work."""
    untouched = not is_edited(result)
    yield
    if untouched:
        stored(result).stamp = fingerprint(result)


def fingerprint(result: Collection) -> str:
    """A checksum of all that a user could lose with the result. Hiding is not part of it."""
    objects = sorted(result.all_objects, key=lambda obj: obj.name)
    users = bpy.data.user_map(
        subset=[result, *objects], value_types={"OBJECT", "COLLECTION", "NODETREE"}
    )
    meshes = dict.fromkeys(mesh_of(obj) for obj in objects if obj.type == "MESH")
    materials = dict.fromkeys(s.material for obj in objects for s in obj.material_slots)
    facts = [
        [result.name, len(result.children), _extras(result), len(users[result] - {result})],
        [(_object_facts(obj), sorted(user.name for user in users[obj])) for obj in objects],
        [mesh_facts(mesh) for mesh in meshes],
        [_material_facts(material) for material in materials if material],
    ]
    if binding_of(result).version:
        facts.append(["bound"])
    blocks = [result, *members_of(result), *meshes, *filter(is_generated, materials)]
    # These add nothing for an unedited result, so that the stamps of version 0.1 hold.
    facts += [[block.name, changes] for block in blocks if (changes := changed_settings(block))]
    own_normals = (m for m in meshes if is_kind(m) and not m.is_editmode and has_own_normals(m))
    facts += [[mesh.name, checksum(read(mesh.corner_normals, "vector", 3))] for mesh in own_normals]
    facts += _layer_settings(result)
    used = outside_users(result).items()
    facts += sorted([obj.name, *sorted(user.name for user in own)] for obj, own in used if own)
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _layer_settings(result: Collection) -> list[list[object]]:
    """How the user has set it up for rendering in view layers."""
    found: list[list[object]] = []
    for scene in bpy.data.scenes:
        for layer in scene.view_layers:
            for own in _layer_collections(layer.layer_collection, result):
                excluded = own.exclude and len(scene.view_layers) > 1  # otherwise just hidden
                if any(flags := [own.holdout, own.indirect_only, excluded]):
                    found.append([layer.name, *flags])
    return found


def _layer_collections(
    parent: bpy.types.LayerCollection, collection: Collection
) -> Iterator[bpy.types.LayerCollection]:
    for child in parent.children:
        if child.collection == collection:
            yield child
        else:
            yield from _layer_collections(child, collection)


def outside_users(result: Collection) -> Users:
    """For each member, what would miss it: a camera, a driver, or a scene without the result."""
    members = members_of(result)
    users = users_of([result, *members])
    own = {result, *members, *result.children_recursive, *users[result]}
    outside = dependents(members)
    for obj in members:
        holders = Collection | Scene
        outside[obj] -= set(members)
        outside[obj] |= {user for user in users[obj] - own if isinstance(user, holders)}
    return outside


def _extras(block: ID) -> Iterable[object]:
    return custom_keys(block), bool(getattr(block, "animation_data", None)), bool(block.asset_data)


def _object_facts(obj: Object) -> Iterable[object]:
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


def mesh_facts(mesh: Mesh) -> Iterable[object]:
    arrays = [read(mesh.vertices, "co", 3), read(mesh.loops, "vertex_index", 1, np.int32)]
    arrays += [read(layer.uv, "vector", 2) for layer in mesh.uv_layers]
    arrays += [read(mesh.edges, mark, 1, bool) for mark in ("use_seam", "use_edge_sharp")]
    arrays += [read(mesh.polygons, "use_smooth", 1, bool)]
    attributes = sorted(a.name for a in mesh.attributes if not a.name.startswith((".", "sharp_")))
    return checksum(*arrays), attributes, bool(mesh.shape_keys), _extras(mesh)


def _material_facts(material: Material) -> Iterable[object]:
    if not is_generated(material):  # it outlives the result
        return (material.name,)
    nodes = material.node_tree.nodes if material.node_tree else ()
    values = [getattr(socket, "default_value", 0) for node in nodes for socket in node.inputs]
    return (
        material.name,
        tuple(np.array(material.diffuse_color).tolist()),
        [np.ravel(v).tolist() for v in values],
    )
