"""Carry values and vertices from one primitive's grid to another's."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from mathutils.bvhtree import BVHTree

from ....engine.meshes.triangles import Mesh
from ....engine.primitives.base import Primitive

# These fields may add loops to a grid, but leave its coordinates on the same surface.
_NO_MOVE = ("size", "taper", "bend", "resolution")


def same_topology(a: Mesh, b: Mesh) -> bool:
    return len(a[0]) == len(b[0]) and np.array_equal(a[1], b[1])


def same_points(a: np.ndarray, b: np.ndarray) -> bool:
    """Of grid coordinates, which a mesh stores in single precision."""
    return a.shape == b.shape and bool(abs(a - b).max(initial=0) < 1e-6)


def resampled(values: np.ndarray, old: Primitive, new: Primitive) -> np.ndarray:
    """Values (V, 3) at the vertices of one primitive's grid, at those of another's."""
    before, after = old.grid(), new.grid()
    if same_topology(before, after):
        return values
    return interpolated(values, before, old.carried(new, after[0]) if values.any() else after[0])


def interpolated(values: np.ndarray, grid: Mesh, points: np.ndarray) -> np.ndarray:
    """Values (V, 3) at a grid's vertices, bilinear at its nearest places to the points (N, 3)."""
    if same_points(grid[0], points):
        return values
    if not values.any():
        return np.zeros_like(points)
    places, faces = nearest(grid, points)
    quads = grid[1][faces][:, [0, 1, 2, -1]]
    quads = np.where(quads < 0, quads[:, 2:3], quads)  # a triangle repeats its last corner
    a, b, c, d = grid[0][quads].transpose(1, 0, 2)
    twist, uv = a - b + c - d, np.full((len(points), 2, 1), 0.5)
    for _ in range(5):  # Gauss-Newton
        u, v = uv[:, 0], uv[:, 1]
        residuals = places - (a + u * (b - a) + v * (d - a) + u * v * twist)
        jacobian = np.stack([b - a + v * twist, d - a + u * twist], 2)
        uv = (uv + np.linalg.pinv(jacobian) @ residuals[..., None]).clip(0, 1)
    u, v = uv[:, 0], uv[:, 1]
    weights = np.hstack([(1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v])
    return np.einsum("nk,nkx->nx", weights, values[quads])


def nearest(mesh: Mesh, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nearest places (N, 3) on a mesh of about unit size, and their faces (N,)."""
    faces = [face[:3] if face[-1] < 0 else face for face in mesh[1].tolist()]
    tree = BVHTree.FromPolygons(mesh[0].tolist(), faces)
    found = [tree.find_nearest(point) for point in points.tolist()]
    return np.array([hit[0] for hit in found]), np.array([hit[2] for hit in found])


def surface(primitive: Primitive, base: Primitive, unit: np.ndarray) -> np.ndarray:
    """Where the primitive puts vertices (N, 3) that have their coordinates from `base`'s grid."""
    if primitive is not base and len(unit):
        unit = _carried(primitive, base, unit.astype(float).tobytes())
    return primitive.surface(unit)


@lru_cache(maxsize=8)
def _carried(primitive: Primitive, base: Primitive, points: bytes) -> np.ndarray:
    unit = np.frombuffer(points).reshape(-1, 3)
    shared = (name for name in _NO_MOVE if hasattr(base, name) and hasattr(primitive, name))
    alike = replace(primitive, **{name: getattr(base, name) for name in shared})
    if alike == base:
        return unit
    old, new = base.grid(), alike.grid()
    targets = new[0] if same_topology(old, new) else nearest(new, alike.carried(base, old[0]))[0]
    return unit + interpolated(targets - old[0], old, unit)
