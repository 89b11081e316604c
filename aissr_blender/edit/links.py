"""Which parts share a mesh: make them unique, link them, or flip mirror twins."""

from collections.abc import Iterable
from itertools import permutations, product

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...engine.errors import AissrError
from ..store import naming, palette
from ..store.arrays import distance_between, transformed
from ..store.kinds.handwork import handwork, has_own_normals
from ..store.kinds.meshes import has_own_layout, unwrap
from ..store.kinds.normals import note_normals
from ..store.kinds.pivots import ENDS, pivot_frame
from ..store.kinds.shading import has_own_creases, note_creases
from ..store.kinds.state import State, has_sliders, read_state
from ..store.kinds.storage import primitive_of
from ..store.ownership import dependents, discard_materials, is_untouched, users_of
from ..store.properties import is_local, is_part, kind_of, mesh_of
from ..store.transforms import MIRROR, rigid, transform_mesh
from .attachments import axes_obstacle, move_axes, vertex_obstacle


def by_kind(objects: Iterable[Object]) -> dict[Mesh, list[Object]]:
    """The parts among the objects, grouped by their mesh."""
    kinds: dict[Mesh, list[Object]] = {}
    for obj in filter(is_part, objects):
        kinds.setdefault(mesh_of(obj), []).append(obj)
    return kinds


def split_off(parts: list[Object]) -> None:
    """Make these twins a new kind."""
    mesh = mesh_of(parts[0]).copy()
    for part in parts:
        part.data = mesh
    christen(mesh, parts)


def christen(mesh: Mesh, parts: list[Object]) -> None:
    """Give a copy of a kind's mesh a name of its own, and a colour unless the user chose that."""
    name_copy(mesh)
    if mesh.materials and is_untouched(mesh.materials[0]):
        mesh.materials[0] = palette.new_material(mesh.name, palette.unused_index(parts))
    for part in filter(is_local, parts):
        naming.name_part(part)


def name_copy(mesh: Mesh) -> None:
    """Chair_Post2 for Chair_Post.001."""
    if naming.is_generated(mesh):
        naming.give(mesh, naming.unique(naming.family(mesh.name), bpy.data.meshes))
    else:
        mesh.name = naming.unique(naming.without_suffix(mesh.name), bpy.data.meshes)


def link(parts: list[Object], mesh: Mesh) -> None:
    """Give the parts this mesh, turned to lie as their old one did, and with its joint in place."""
    moves = {old: _link_move(old, mesh) for old in by_kind(parts)}
    users = dependents(parts)
    for part in parts:
        reason = vertex_obstacle([part])
        if reason := reason or axes_obstacle(part, moves[mesh_of(part)], users[part]):
            raise AissrError(f"{part.name} cannot be linked, because {reason}")
    materials = {slot.material for part in parts for slot in part.material_slots}
    materials |= {material for old in moves for material in old.materials}
    for part in parts:
        move_axes(part, moves[mesh_of(part)])
        part.data = mesh
        naming.name_part(part)
    for old, others in users_of(old for old in moves if not old.users).items():
        if others or _holds_work(old):  # type: ignore[arg-type]
            old.use_fake_user = True
        else:
            bpy.data.batch_remove([old])
    discard_materials(materials)


def _link_move(old_mesh: Mesh, new_mesh: Mesh) -> np.ndarray:
    """(4, 4) from the new mesh's space to the old one's."""
    if not (has_sliders(old_mesh) and has_sliders(new_mesh)):
        return np.eye(4)
    old, new = read_state(old_mesh), read_state(new_mesh)
    old.absorb_scale()
    new.absorb_scale()
    move = rigid(old.frame) @ _alignment(old, new, kind_of(old_mesh).joint)
    return move @ np.linalg.inv(rigid(new.frame))


def _holds_work(mesh: Mesh) -> bool:
    """More than the sliders' numbers."""
    if not (is_untouched(mesh) and has_sliders(mesh)) or handwork(mesh):
        return True
    return read_state(mesh).is_edited or has_own_normals(mesh)


def _alignment(old: State, new: State, joint: str) -> np.ndarray:
    """Of the 48 ways to lay one box's axes along another's, the best. Ties keep the axes."""
    target, points = (transformed(np.linalg.inv(rigid(s.frame)), s.positions) for s in (old, new))
    turns = [
        np.eye(3)[list(order)] * signs
        for order in permutations(range(3))
        for signs in product((1, -1), repeat=3)
    ]
    misses = np.array([distance_between(points @ turn.T, target) for turn in turns])
    move = np.eye(4)
    move[:3, :3] = turns[np.argmax(misses <= misses.min() * 1.1 + 1e-6 * old.size.max())]
    if joint in ENDS:
        axis, sign = ENDS[joint]
        direction = sign * move[axis, :3]
        end = next(name for name, (a, s) in ENDS.items() if direction[a] == s)
        offset = pivot_frame(old.primitive.deformation, joint) - move @ pivot_frame(
            new.primitive.deformation, end
        )
        move[:3, 3] = offset[:3, 3]
    return move


def flip_mirror_twins(objects: Iterable[Object]) -> tuple[int, dict[str, str]]:
    """Trade each negative scale for a flipped mesh. Nothing moves.

    Returns the count of parts, and by name the reason for each that had to stay as it was.
    """
    parts = [part for part in filter(is_part, objects) if part.matrix_basis.is_negative]
    users = dependents(parts)
    reasons = {p: vertex_obstacle([p]) or axes_obstacle(p, MIRROR, users[p]) for p in parts}
    left = {part.name: reason for part, reason in reasons.items() if reason}
    for mesh, mirrored in by_kind(part for part in parts if not reasons[part]).items():
        flipped = mesh
        if len(mirrored) < mesh.users:
            flipped = mesh.copy()
            naming.give(flipped, naming.unique(f"{mesh.name}_Flipped", bpy.data.meshes))
        ours, creases = not has_own_layout(flipped), not has_own_creases(flipped)
        normals = not has_own_normals(flipped)
        transform_mesh(flipped, MIRROR)
        kind_of(flipped).frame = (MIRROR @ np.reshape(kind_of(flipped).frame, (4, 4))).ravel()
        if normals:
            note_normals(flipped)
        if creases:
            note_creases(flipped)
        if ours:
            unwrap(flipped, primitive_of(flipped))
        for part in mirrored:
            part.data = flipped
            move_axes(part, MIRROR)
    return len(parts) - len(left), left
