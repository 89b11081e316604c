"""Which parts share a mesh: make them unique, link them, or flip mirror twins."""

from collections.abc import Iterable
from itertools import permutations, product
from typing import Any

import bpy
import numpy as np

from .. import naming, palette
from ..arrays import distance_between, to_blender, transformed
from ..properties import is_part
from ..transforms import MIRROR, rigid, set_pose, transform_mesh
from .joints import ENDS, joint_frame
from .meshes import has_own_layout, unwrap
from .state import State, has_sliders, read_state


def by_kind(objects: Iterable[Any]) -> dict[Any, list[Any]]:
    """The parts among the objects, grouped by their mesh."""
    kinds: dict[Any, list[Any]] = {}
    for obj in filter(is_part, objects):
        kinds.setdefault(obj.data, []).append(obj)
    return kinds


def split_off(parts: list[Any]) -> None:
    """Make these twins a new kind."""
    mesh = parts[0].data.copy()
    for part in parts:
        part.data = mesh
    christen(mesh, parts)


def christen(mesh: Any, parts: list[Any]) -> None:
    """Give a copy of a kind's mesh a name and a colour of its own."""
    mesh.name = naming.unique(naming.family(mesh.name), bpy.data.meshes)
    if mesh.materials and palette.is_generated(mesh.materials[0]):
        mesh.materials[0] = palette.new_material(mesh.name, palette.unused_index(parts))
    for part in parts:
        part.name = naming.numbered(mesh.name, bpy.data.objects)


def link(part: Any, mesh: Any) -> None:
    """Give the part this mesh, turned to lie as its old one did, and with its joint in place."""
    if has_sliders(part.data) and has_sliders(mesh):
        old, new = read_state(part.data), read_state(mesh)
        old.absorb_scale()
        new.absorb_scale()
        move = rigid(old.frame) @ _alignment(old, new, part.data.aissr.joint)
        set_pose(part, np.array(part.matrix_basis) @ move @ np.linalg.inv(rigid(new.frame)))
    part.data = mesh
    part.name = naming.numbered(mesh.name, bpy.data.objects)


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
        offset = joint_frame(old.shape, joint) - move @ joint_frame(new.shape, end)
        move[:3, 3] = offset[:3, 3]
    return move


def flip_mirror_twins(objects: Iterable[Any]) -> int:
    """Trade each negative scale for a flipped mesh, and count the parts. Nothing moves."""
    count = 0
    for mesh, twins in by_kind(objects).items():
        mirrored = [part for part in twins if part.matrix_basis.is_negative]
        if not mirrored:
            continue
        flipped = mesh
        if len(mirrored) < mesh.users:
            flipped = mesh.copy()
            flipped.name = naming.unique(f"{mesh.name}_Flipped", bpy.data.meshes)
        ours = not has_own_layout(flipped)
        transform_mesh(flipped, MIRROR)
        flipped.aissr.frame = (MIRROR @ np.reshape(flipped.aissr.frame, (4, 4))).ravel()
        if ours:
            unwrap(flipped)
        for part in mirrored:
            part.data = flipped
            set_pose(part, np.array(part.matrix_basis) @ MIRROR)
            for child in part.children:
                child.matrix_parent_inverse = to_blender(MIRROR) @ child.matrix_parent_inverse
        count += len(mirrored)
    return count
