"""Normals for a kind's mesh."""

from typing import Any

import numpy as np

from ..arrays import read


def weighted_normals(mesh: Any) -> np.ndarray:
    """Vertex normals (V, 3) weighted by area: a box's sides stay flat, and a ball is smooth."""
    weighted = read(mesh.polygon_normals, "vector", 3) * read(mesh.polygons, "area")[:, None]
    per_corner = np.repeat(weighted, read(mesh.polygons, "loop_total", 1, np.int32), axis=0)
    corners = read(mesh.loops, "vertex_index", 1, np.int32)
    sums = np.stack([np.bincount(corners, axis, len(mesh.vertices)) for axis in per_corner.T], 1)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-30)
