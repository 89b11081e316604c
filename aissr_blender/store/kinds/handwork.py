"""What the user has put on a kind's mesh, which new faces or new normals would lose."""

import numpy as np
from bpy.types import Mesh

from ..arrays import read
from ..properties import kind_of
from .meshes import UV_MAP, has_own_layout
from .shading import (
    corner_faces,
    has_own_creases,
    is_flat_by_hand,
    smooth_faces,
    unexpected_normals,
)
from .state import State, has_sliders, read_state

_REBUILT = {"position", "sharp_face", "sharp_edge", "uv_seam", "custom_normal", UV_MAP}


def handwork(mesh: Mesh) -> str:
    """Empty if there is nothing. Moved vertices do not count, since they carry over."""
    if has_own_layout(mesh):
        return "its faces or UVs were edited"
    if has_own_creases(mesh) or read(mesh.edges, "use_seam", 1, bool).any():
        return "it has seams or sharp edges"
    if len(np.unique(smooth_faces(mesh))) > 1:
        return "some of its faces are shaded flat"
    if mesh.shape_keys:
        return "it has shape keys"
    if any(vertex.groups for vertex in mesh.vertices):
        return "it has vertex weights"
    for attribute in mesh.attributes:
        if attribute.name not in _REBUILT and not attribute.name.startswith("."):
            return f"it has the attribute {attribute.name}"
    return "it has custom normals" if keeps_normals(mesh) else ""


def keeps_normals(mesh: Mesh, state: State | None = None) -> bool:
    """Whether they must not be computed again. Version 0.1's drifted with each use of a slider
    in Blender 5, and so cannot be told from the user's."""
    return has_own_creases(mesh) if kind_of(mesh).version == 1 else has_own_normals(mesh, state)


def has_own_normals(mesh: Mesh, state: State | None = None) -> bool:
    """Whether the normals differ from the add-on's, where no other edit accounts for that."""
    if not (mesh.has_custom_normals and has_sliders(mesh)):
        return False
    if not (differs := unexpected_normals(mesh)).any():
        return False
    state = state or read_state(mesh)
    if state.distorted or len(state.unit) != len(mesh.vertices):
        return False
    if is_flat_by_hand(mesh, state.base.crease_angle):  # which turns the normals too
        return False
    grid = state.base.grid()[0][: len(state.unit)]
    changed = np.ones(len(state.unit), bool)
    changed[: len(grid)] = abs(state.unit[: len(grid)] - grid).max(axis=1) > 1e-5
    changed |= abs(state.edits).max(axis=1) > 1e-5 * state.size.max()
    corners = read(mesh.loops, "vertex_index", 1, np.int32)
    faces = corner_faces(mesh)
    unsure = np.bincount(faces, changed[corners]) > 0
    return bool((differs & (np.bincount(corners, unsure[faces]) == 0)[corners]).any())
