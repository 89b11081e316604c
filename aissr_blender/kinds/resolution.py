"""Change how many faces kinds have."""

import json
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...engine.meshes.cube import cube_grid
from ...engine.primitives import superquadric
from ...engine.primitives.superquadric import Superquadric
from ..arrays import read
from ..properties import is_local
from .attachments import vertex_obstacle
from .meshes import UV_MAP, fill, has_own_layout
from .sliders import is_creased
from .state import has_sliders, read_state

STEPS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32)  # the resolutions that a budget picks from
_REBUILT = {"position", "sharp_face", "sharp_edge", "uv_seam", "custom_normal", UV_MAP}


def obstacle(mesh: Any) -> str:
    """Why the resolution cannot change without losing the user's work. Empty if it can."""
    if not is_local(mesh):
        return "it is linked from another file"
    if mesh.aissr.type != Superquadric.type or not has_sliders(mesh):
        return "it is not a superquadric"
    if mesh.is_editmode:
        return "it is in Edit Mode"
    return handwork(mesh) or vertex_obstacle(obj for obj in bpy.data.objects if obj.data == mesh)


def handwork(mesh: bpy.types.Mesh) -> str:
    """What the user has put on the mesh that new faces would not have. Empty if nothing."""
    if has_own_layout(mesh):
        return "its faces or UVs were edited"
    if any(read(mesh.edges, mark, 1, bool).any() for mark in ("use_seam", "use_edge_sharp")):
        return "it has seams or sharp edges"
    if len(np.unique(read(mesh.polygons, "use_smooth", 1, bool))) > 1:
        return "some of its faces are shaded flat"
    if mesh.shape_keys:
        return "it has shape keys"
    if any(vertex.groups for vertex in mesh.vertices):
        return "it has vertex weights"
    for attribute in mesh.attributes:
        if attribute.name not in _REBUILT and not attribute.name.startswith("."):
            return f"it has the attribute {attribute.name}"
    return ""


def set_resolution(mesh: Any, resolution: int) -> None:
    """Moved vertices carry over, and come back whole when the resolution does."""
    kind = mesh.aissr
    if resolution == kind.grid or obstacle(mesh):
        return
    state = read_state(mesh)
    tolerance = 1e-5 * abs(state.positions).max()
    grid, edits = json.loads(kind.edits) if kind.edits else (1, np.zeros((8, 3)))
    if abs(_resampled(edits, grid, kind.grid) - state.edits).max() > tolerance:
        grid, edits = kind.grid, np.where(abs(state.edits) > tolerance, state.edits, 0)
        kind.edits = json.dumps([grid, edits.tolist()])
    flat = kind.grid > 2 and is_creased(mesh)
    geometry = Superquadric.from_shape(state.shape, resolution)
    fill(mesh, geometry, state.frame, _resampled(edits, grid, resolution), flat)


def _resampled(values: Any, old: int, new: int) -> np.ndarray:
    """Values (V, 3) at the nodes of one cube grid, interpolated to those of another."""
    old_nodes, new_nodes = cube_grid(old)[0], cube_grid(new)[0]
    old_lines, new_lines = np.unique(old_nodes), np.unique(new_nodes)
    volume = np.zeros((old + 1, old + 1, old + 1, 3))
    volume[tuple(np.searchsorted(old_lines, old_nodes).T)] = values
    weights = np.array([np.interp(new_lines, old_lines, row) for row in np.eye(old + 1)])
    volume = np.einsum("ijkx,ia,jb,kc->abcx", volume, weights, weights, weights, optimize=True)
    return volume[tuple(np.searchsorted(new_lines, new_nodes).T)]


def triangle_count(mesh: Any) -> int:
    return int(len(mesh.loops) - 2 * len(mesh.polygons))


def spend_budget(twins: dict[Any, int], budget: int) -> int:
    """Set each mesh's resolution, given its number of parts. Returns the triangles in all.

    Each step buys the most accuracy a triangle, so boxes stay coarse and round parts get the rest.
    """
    free = [mesh for mesh in twins if not obstacle(mesh)]
    fixed = sum(triangle_count(mesh) * n for mesh, n in twins.items() if mesh not in free)
    counts = np.array([twins[mesh] for mesh in free]).reshape(-1, 1)
    costs = counts * 12 * np.square(STEPS)  # (kinds, steps)
    errors = counts * np.reshape([_errors(mesh) for mesh in free], costs.shape)
    rows, chosen = np.arange(len(free)), np.zeros(len(free), int)
    while free:
        extra = costs - costs[rows, chosen, None]
        affordable = (extra > 0) & (extra <= budget - fixed - costs[rows, chosen].sum())
        gains = affordable * (errors[rows, chosen, None] - errors) / extra.clip(1)
        if gains.max() <= 0:
            break
        row, step = np.unravel_index(gains.argmax(), gains.shape)
        chosen[row] = step
    for mesh, index in zip(free, chosen, strict=True):
        set_resolution(mesh, STEPS[index])
    return fixed + int(costs[rows, chosen].sum())


def _errors(mesh: Any) -> list[float]:
    """For each step, the squared distance from the true surface, summed over the area."""
    state = read_state(mesh)
    state.absorb_scale()
    geometry = Superquadric.from_shape(state.shape)
    errors = []
    for resolution in STEPS:
        vertices, quads = replace(geometry, resolution=resolution).mesh()
        corners, cube = vertices[quads], cube_grid(resolution)[0][quads]
        areas = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1]) / 2
        gaps = superquadric.surface(np, state.shape, cube.mean(axis=1)) - corners.mean(axis=1)
        sizes = np.linalg.norm(areas, axis=1).clip(1e-30)
        errors.append(float(((gaps * areas).sum(axis=1) ** 2 / sizes).sum()))
    return errors
