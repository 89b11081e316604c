"""What the user has put on a kind's mesh, which new faces or new normals would lose."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from bpy.types import Mesh

from ..arrays import read, read_attribute, transformed, write
from ..properties import BAKED, kind_of
from .meshes import UV_MAP, has_own_layout
from .normals import ATTRIBUTE, has_note, is_as_noted, remembered, scratch_copy
from .shading import drifting_normals, has_own_creases, smooth_faces, weighted_normals
from .state import has_sliders
from .storage import frame_of

_REBUILT = {"position", "sharp_face", "sharp_edge", "uv_seam", ATTRIBUTE, UV_MAP}
TOLERANCE = 0.01  # between two normals
DRIFT_TOLERANCE = 0.15  # since the shapes that a drag went through are not known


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
    return "it has custom normals" if has_own_normals(mesh) and not has_drifted(mesh) else ""


@remembered
def has_own_normals(mesh: Mesh) -> bool:
    """Whether they may be the user's, and so must not be computed again."""
    if not (mesh.has_custom_normals and has_sliders(mesh)):
        return False
    if has_note(mesh):
        return not is_as_noted(mesh)
    return not any(map(_has_weighted_normals, _past_shapes(mesh)))


@remembered
def has_drifted(mesh: Mesh) -> bool:
    """Whether normals that may be the user's look like those that version 0.1's sliders left."""
    if kind_of(mesh).version != 1 or has_note(mesh):
        return False
    return any(map(_has_drifting_normals, _past_shapes(mesh)))


def _past_shapes(mesh: Mesh) -> Iterator[Mesh]:
    """Smooth copies: as it is, and without moved vertices or an applied scale."""
    for moved in (True, False):
        with scratch_copy(mesh) as copy:
            if not moved:
                write(copy.vertices, "co", transformed(frame_of(mesh), read_attribute(copy, BAKED)))
            write(copy.polygons, "use_smooth", np.ones(len(copy.polygons)), bool)
            copy.update()
            yield copy


def _has_weighted_normals(copy: Mesh) -> bool:
    found = read(copy.corner_normals, "vector", 3)
    copy.normals_split_custom_set(weighted_normals(copy).tolist())  # which rounds them
    return bool(abs(read(copy.corner_normals, "vector", 3) - found).max(initial=0) < TOLERANCE)


def _has_drifting_normals(copy: Mesh) -> bool:
    found = read(copy.corner_normals, "vector", 3)
    corners = read(copy.loops, "vertex_index", 1, np.int32)
    last = np.inf
    for step, normals in enumerate(islice(drifting_normals(copy), 100)):
        misses = np.linalg.norm(normals[corners] - found, axis=1)
        if misses.mean() >= last:
            break
        if step and misses.max() < DRIFT_TOLERANCE:
            return True
        last = misses.mean()
    return False
