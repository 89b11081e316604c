"""Normals and UVs for a kind's mesh."""

from typing import Any

import numpy as np

from ...engine.cube import cube_grid
from ..arrays import read

MARGIN = 0.01  # between UV islands, as a share of their total width


def weighted_normals(mesh: Any) -> np.ndarray:
    """Vertex normals (V, 3) weighted by area: a box's sides stay flat, and a ball is smooth."""
    weighted = read(mesh.polygon_normals, "vector", 3) * read(mesh.polygons, "area")[:, None]
    per_corner = np.repeat(weighted, read(mesh.polygons, "loop_total", 1, np.int32), axis=0)
    corners = read(mesh.loops, "vertex_index", 1, np.int32)
    sums = np.stack([np.bincount(corners, axis, len(mesh.vertices)) for axis in per_corner.T], 1)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-30)


def grid_uvs(positions: np.ndarray, resolution: int) -> np.ndarray:
    """UVs (F, 4, 2) for the cube's quads: an island a side, each as large as that side is."""
    quads = cube_grid(resolution)[1]
    sides = positions[quads].reshape(6, resolution, resolution, 4, 3)
    islands = []
    for number, side in enumerate(sides):
        order = slice(None, None, -1 if number % 2 else 1)  # every other side is wound backward
        side = side[:, :, order]
        across = np.median(np.linalg.norm(side[:, :, 1] - side[:, :, 0], axis=2), axis=1)
        along = np.median(np.linalg.norm(side[:, :, 3] - side[:, :, 0], axis=2), axis=0)
        u, v = (np.concatenate([[0], steps.cumsum()]) for steps in (across, along))
        i, j = np.indices((resolution, resolution)).reshape(2, -1, 1)
        island = np.stack([u[i + np.array([0, 1, 1, 0])], v[j + np.array([0, 0, 1, 1])]], axis=2)
        islands.append(island[:, order] * (order.step, 1))
    return np.concatenate(_packed(islands))


def projected_uvs(positions: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """UVs (F, K, 2) for any mesh, projected from the six directions."""
    corners = positions[faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    facing = np.concatenate([normals, -normals], axis=1).argmax(axis=1)
    sides = np.unique(facing)
    islands = [
        corners[facing == side][..., [(side + 1) % 3, (side + 2) % 3]] * (1 - side // 3 * 2, 1)
        for side in sides
    ]
    uvs = np.empty((*faces.shape, 2))
    for side, island in zip(sides, _packed(islands), strict=True):
        uvs[facing == side] = island
    return uvs


def _packed(islands: list[np.ndarray]) -> list[np.ndarray]:
    """Stand islands (F, K, 2) upright in one row or two, whichever fills the unit square better."""
    upright = []
    for island in islands:
        if np.ptp(island[..., 0]) > 1.01 * np.ptp(island[..., 1]):
            island = island[..., ::-1] * (-1, 1)
        upright.append(island - island.min(axis=(0, 1)))
    sizes = np.array([island.max(axis=(0, 1)) for island in upright])
    gap = MARGIN * sizes[:, 0].sum()

    def arrange(rows: int) -> tuple[float, np.ndarray]:
        places = np.empty_like(sizes)
        for row in range(rows):
            widths = sizes[row::rows, 0] + gap
            places[row::rows, 0] = widths.cumsum() - widths + gap
            places[row::rows, 1] = row * (sizes[:, 1].max() + gap) + gap
        return (places + sizes).max() + gap, places

    extent, places = min(arrange(1), arrange(2), key=lambda found: found[0])
    return [(i + place) / max(extent, 1e-30) for i, place in zip(upright, places, strict=True)]
