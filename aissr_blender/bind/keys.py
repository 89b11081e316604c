"""A bound object's shape key, and the attributes that say how its vertices follow the parts."""

import bpy
import numpy as np
from bpy.types import Attribute, Mesh, Object, ShapeKey

from ..store import naming
from ..store.arrays import checksum, data_of, read, transformed, write, write_attribute
from ..store.kinds.state import follow_frame
from ..store.ownership import users_of
from ..store.properties import MOVES, REST, AISSR_Target, is_local, mesh_of
from ..store.results import mesh_facts
from ..store.rna import settings

KEY = "AISSR"


def add_key(target: AISSR_Target, obj: Object, to_root: np.ndarray) -> None:
    """Fill an `AISSR_Target` in. `to_root` (4, 4) lays the object's mesh onto the parts."""
    target.object = obj
    if obj.data.users - obj.data.use_fake_user > 1:  # the key would move the other objects too
        target.shared, obj.data = obj.data, obj.data.copy()
    mesh = mesh_of(obj)
    rest = transformed(to_root, mixed(obj))
    _drop_attributes(mesh)
    write_attribute(mesh, REST, rest)
    note_moves(target, np.zeros_like(rest))
    target.made_basis = not mesh.shape_keys
    if target.made_basis:
        obj.shape_key_add(name="Basis", from_mix=False)
    key = obj.shape_key_add(name=naming.unique(KEY, mesh.shape_keys.key_blocks), from_mix=False)
    write(key.points, "co", basis := _points(key.relative_key))
    key.value = 1
    target.key, target.basis, target.frame = (
        key.name,
        checksum(basis),
        np.linalg.pinv(to_root).ravel(),
    )


def key_of(target: AISSR_Target) -> ShapeKey | None:
    """None once the user has deleted the object or the key, or replaced the mesh."""
    obj = target.object
    if not (obj and obj.users_collection and obj.type == "MESH" and REST in obj.data.attributes):
        return None
    return _keys(obj).get(target.key) if is_local(obj.data) and obj.data.shape_keys else None


def track_key(target: AISSR_Target) -> None:
    """A shape key has no identity but its name, so a renamed one is known by its place."""
    obj = target.object
    if not (obj and obj.type == "MESH" and is_local(obj.data) and obj.data.shape_keys):
        return
    keys, (index, count) = _keys(obj), target.position
    if target.key not in keys and count == len(keys) and _shows_moves(target, keys[index]):
        target.key = keys[index].name
    position = (keys.find(target.key), len(keys)) if target.key in keys else (0, 0)
    if target.position[:] != position:
        target.position = position


def _shows_moves(target: AISSR_Target, key: ShapeKey) -> bool:
    """Whether the key does to most vertices what the parts last did."""
    if not has_moves(target):
        return False
    moved = _noted_moves(target).any(axis=1)
    sculpted = _sculpted(target, key)[moved if moved.any() else slice(None)]
    return bool(sculpted.any(axis=1).mean() < 0.5)


def has_moves(target: AISSR_Target) -> bool:
    """Version 0.1 did not note them."""
    return MOVES in target.object.data.attributes


def note_moves(target: AISSR_Target, moves: np.ndarray) -> None:
    """`moves` (V, 3) are what the key holds of the parts' work. The rest of it is the user's."""
    attributes = target.object.data.attributes
    attribute = attributes.get(MOVES) or attributes.new(MOVES, "FLOAT_VECTOR", "POINT")
    write(attribute.data, "vector", moves)


def _noted_moves(target: AISSR_Target) -> np.ndarray:
    return read(target.object.data.attributes[MOVES].data, "vector", 3)


def _sculpted(target: AISSR_Target, key: ShapeKey) -> np.ndarray:
    """What the user has added to the key (V, 3), in the mesh's space."""
    points = _points(key)
    added = points - _points(key.relative_key) - _noted_moves(target) @ _turn(target).T
    rounding = 2e-6 * np.nanmax(abs(points), initial=0)
    return np.where(abs(added) > rounding, added, np.float32(0))


def _turn(target: AISSR_Target) -> np.ndarray:
    return np.reshape(target.frame, (4, 4))[:3, :3].astype(np.float32)


def rest_of(target: AISSR_Target) -> np.ndarray:
    """(V, 3) in the root's space. Vertices that were added from nothing lie where they are now."""
    rest = read(target.object.data.attributes[REST].data, "vector", 3)
    basis = _points(key_of(target).relative_key)
    if (stamp := checksum(basis)) != target.basis:  # perhaps by Apply Scale or Set Origin
        some = np.flatnonzero(rest.any(axis=1))[:: len(rest) // 2000 + 1]
        frame = np.reshape(target.frame, (4, 4))
        frame = follow_frame(frame, rest[some].astype(float), basis[some].astype(float))
        target.basis, target.frame = stamp, frame.ravel()
    new = (rest[:, 0] == 0) & (rest[:, 1] == 0) & (rest[:, 2] == 0)
    rest[new] = transformed(np.linalg.pinv(np.reshape(target.frame, (4, 4))), basis[new])
    return rest


def write_key(target: AISSR_Target, moves: np.ndarray) -> None:
    """`moves` (V, 3) are in the root's space."""
    key = key_of(target)
    offsets = moves @ _turn(target).T + _sculpted(target, key)
    write(key.points, "co", _points(key.relative_key) + offsets)
    note_moves(target, moves)
    key.id_data.update_tag()
    target.object.data.update_tag()


def remove_key(target: AISSR_Target, keep_shape: bool) -> None:
    """With `keep_shape`, the mesh and its other keys take over what this one shows.

    Without it, a key that the user has sculpted on stays, with only that in it.
    """
    obj = target.object
    if not obj or obj.type != "MESH" or not is_local(obj.data):
        return
    mesh, key = mesh_of(obj), key_of(target)
    if key and not keep_shape and _is_sculpted(target, key):
        write_key(target, np.zeros((len(mesh.vertices), 3)))
    elif key:
        shown = mixed(obj)
        obj.shape_key_remove(key)
        if keep_shape and mesh.shape_keys:
            moves = shown - mixed(obj)
            for other in mesh.shape_keys.key_blocks:
                write(other.points, "co", _points(other) + moves)
            write(mesh.vertices, "co", _points(mesh.shape_keys.reference_key))
    if target.made_basis and mesh.shape_keys and len(mesh.shape_keys.key_blocks) == 1:
        obj.shape_key_remove(mesh.shape_keys.reference_key)
    _drop_attributes(mesh)
    mesh.update()
    if target.shared and _facts(mesh) == _facts(target.shared):
        obj.data = target.shared
        if not mesh.users and not users_of([mesh])[mesh]:
            bpy.data.meshes.remove(mesh)


def _is_sculpted(target: AISSR_Target, key: ShapeKey) -> bool:
    rest_of(target)  # which brings the frame up to date
    return has_moves(target) and bool(_sculpted(target, key).any())


def mixed(obj: Object) -> np.ndarray:
    """The vertices (V, 3) as the shape keys show them, before any modifier."""
    if not mesh_of(obj).shape_keys:
        return read(mesh_of(obj).vertices, "co", 3)
    active, pinned = obj.active_shape_key_index, obj.show_only_shape_key
    obj.show_only_shape_key = False
    mix = obj.shape_key_add(from_mix=True)
    points = read(mix.data, "co", 3)
    obj.shape_key_remove(mix)
    obj.active_shape_key_index, obj.show_only_shape_key = active, pinned
    return points


def _points(key: ShapeKey) -> np.ndarray:
    return read(key.points, "co", 3)


def _keys(obj: Object) -> "bpy.types.bpy_prop_collection[ShapeKey]":
    return mesh_of(obj).shape_keys.key_blocks


def _drop_attributes(mesh: Mesh) -> None:
    for name in (REST, MOVES):
        if name in mesh.attributes:
            mesh.attributes.remove(mesh.attributes[name])


def _facts(mesh: Mesh) -> list[object]:
    """Equal for a copy that holds no work of its own."""
    keys = [_points(key) for key in mesh.shape_keys.key_blocks] if mesh.shape_keys else []
    weights = [(group.group, group.weight) for vertex in mesh.vertices for group in vertex.groups]
    slots = read(mesh.polygons, "material_index", 1, np.int32)
    layers = [_values(a) for a in sorted(mesh.attributes, key=lambda a: a.name) if _holds_work(a)]
    own = [naming.without_suffix(mesh.name), settings(mesh) | {".use_fake_user": False}]
    return [*own, mesh_facts(mesh), mesh.materials[:], weights, checksum(slots, *keys, *layers)]


def _holds_work(attribute: Attribute) -> bool:
    """Creases, bevel weights, colours and the like. `mesh_facts` sees to the sharp ones."""
    own = not attribute.name.startswith((".", "sharp_"))
    return own and attribute.data_type != "STRING" and len(data_of(attribute)) > 0


def _values(attribute: Attribute) -> np.ndarray:
    fields = data_of(attribute)[0].bl_rna.properties
    field = next(fields[name] for name in ("value", "vector", "color") if name in fields)
    kind = {"BOOLEAN": bool, "INT": np.int32}.get(field.type, np.float32)
    return read(data_of(attribute), field.identifier, max(field.array_length, 1), kind)
