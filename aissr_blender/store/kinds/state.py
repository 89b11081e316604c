"""A kind's mesh as it is now, after whatever the user has done to it."""

from dataclasses import dataclass, replace

import bmesh
import numpy as np
from bpy.types import Mesh

from ....engine.primitives.base import Primitive
from ..arrays import (
    axis_lengths,
    is_similarity,
    read,
    read_attribute,
    scaling,
    transformed,
    write,
    write_attribute,
)
from ..properties import BAKED, UNIT, kind_of
from .storage import base_of, frame_of, primitive_of
from .transfer import surface


@dataclass
class State:
    primitive: Primitive
    frame: np.ndarray  # (4, 4)
    base: Primitive  # whose grid the vertices come from
    unit: np.ndarray  # (V, 3) their coordinates in it
    positions: np.ndarray  # (V, 3)
    edits: np.ndarray  # (V, 3): what the primitive and the frame do not explain
    own: np.ndarray  # (V,): false for vertices that were added from nothing, which stay put
    distorted: bool  # an uneven or a negative scale was applied since the last change

    @property
    def size(self) -> np.ndarray:
        """The full size along each axis, in the mesh's units."""
        return 2 * axis_lengths(self.frame) * self.primitive.size

    @property
    def is_edited(self) -> bool:
        """Whether vertices were moved by hand."""
        return bool(abs(self.edits).max(initial=0) > 1e-4 * self.size.max())

    def absorb_scale(self) -> None:
        """Move the frame's scale into the size. That is exact unless the shape is bent."""
        scale = axis_lengths(self.frame)
        if abs(scale - 1).max() > 1e-6:
            self.primitive = replace(self.primitive, size=tuple(scale * self.primitive.size))
            self.frame = self.frame @ scaling(1 / scale)


def has_sliders(mesh: Mesh) -> bool:
    """False once remeshing has dropped what each vertex stores."""
    return UNIT in mesh.attributes and BAKED in mesh.attributes


def read_state(mesh: Mesh) -> State:
    primitive, stored_frame = primitive_of(mesh), frame_of(mesh)
    base = base_of(mesh) if kind_of(mesh).base else primitive
    positions, unit, baked = read_points(mesh)
    own = abs(unit).max(axis=1, initial=0) > 0
    # A vertex that came from another kind, by joining, keeps its distance from this one.
    exact = surface(primitive, base, unit)
    foreign = np.linalg.norm(baked - exact, axis=1) > max(primitive.size) / 4
    baked[foreign] = exact[foreign]
    frame = follow_frame(stored_frame, baked[own], positions[own])
    applied = frame @ np.linalg.pinv(stored_frame)
    distorted = not (is_similarity(applied) and np.linalg.det(applied) > 0)
    edits = positions - transformed(frame, baked)
    state = State(primitive, frame, base, unit, positions, edits, own, distorted)
    if not primitive.deformation.bend.any():
        state.absorb_scale()
    return state


def follow_frame(frame: np.ndarray, baked: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """The frame after Apply Scale, Set Origin and the like, which move vertices behind our back.

    It is the affine map that explains most vertices, if that does far better than the stored one.
    """
    if len(baked) < 4:
        return frame

    def misses(matrix: np.ndarray) -> tuple[np.ndarray, float]:
        distances = np.linalg.norm(transformed(matrix, baked) - positions, axis=1)
        return distances, float(np.quantile(distances, 0.6))

    before = misses(frame)[1]
    if before < 1e-6 * abs(positions).max():
        return frame
    points, weights = np.column_stack([baked, np.ones(len(baked))]), np.ones((len(baked), 1))
    fitted = np.eye(4)
    for _ in range(6):
        fitted[:3] = np.linalg.lstsq(points * weights, positions * weights, rcond=None)[0].T
        distances, after = misses(fitted)
        weights = np.where(distances <= after, 1.0, 1e-4)[:, None]
    return fitted if after < before / 2 and np.linalg.cond(fitted[:3, :3]) < 1e5 else frame


def read_points(mesh: Mesh) -> list[np.ndarray]:
    """Positions, unit points and baked positions, each (V, 3)."""
    if mesh.is_editmode:
        editing = bmesh.from_edit_mesh(mesh)
        unit, baked = (editing.verts.layers.float_vector[name] for name in (UNIT, BAKED))
        rows = [(v.co[:], v[unit][:], v[baked][:]) for v in editing.verts]
        return np.hsplit(np.reshape(rows, (-1, 9)), 3)
    names = ("position", UNIT, BAKED)
    return [read_attribute(mesh, name).astype(float) for name in names]


def write_points(mesh: Mesh, positions: np.ndarray, baked: np.ndarray) -> None:
    if mesh.is_editmode:
        editing = bmesh.from_edit_mesh(mesh)
        layer = editing.verts.layers.float_vector[BAKED]
        for vertex, position, place in zip(editing.verts, positions, baked, strict=True):
            vertex.co, vertex[layer] = position, place
        editing.normal_update()
        bmesh.update_edit_mesh(mesh, destructive=False)
        return
    if mesh.shape_keys:
        moves = positions - read(mesh.vertices, "co", 3)
        for key in mesh.shape_keys.key_blocks:
            write(key.data, "co", read(key.data, "co", 3) + moves)
    write(mesh.vertices, "co", positions)
    write_attribute(mesh, BAKED, baked)
    mesh.update()
