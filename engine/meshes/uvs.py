"""UV layouts, packed into the unit square with one scale for all the islands."""

from __future__ import annotations

from ..lazy import np
from .cube import cube_lattice

MARGIN = 0.01  # between islands, as a share of their total width


def cube_uvs(positions: np.ndarray, counts: tuple[int, ...]) -> np.ndarray:
    """UVs (F, 4, 2) for a cube with so many cells along each axis: an island a side, each as large
    as that side is."""
    corners, islands = positions[cube_lattice(counts)[1]], []
    for side in range(6):
        rows, columns, _ = np.roll(counts, -(side // 2))
        own, corners = np.split(corners, [rows * columns])
        winding = -1 if side % 2 else 1
        own = own[:, ::winding].reshape(rows, columns, 4, 3)
        across = np.median(np.linalg.norm(own[..., 1, :] - own[..., 0, :], axis=2), axis=1)
        along = np.median(np.linalg.norm(own[..., 3, :] - own[..., 0, :], axis=2), axis=0)
        u, v = (np.insert(widths.cumsum(), 0, 0) for widths in (across, along))
        i, j = np.indices((rows, columns)).reshape(2, -1, 1)
        island = np.stack([u[i + np.array([0, 1, 1, 0])], v[j + np.array([0, 0, 1, 1])]], axis=2)
        islands.append(island[:, ::winding] * (winding, 1))
    return np.concatenate(packed(islands))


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
    for side, island in zip(sides, packed(islands), strict=True):
        uvs[facing == side] = island
    return uvs


def packed(islands: list[np.ndarray]) -> list[np.ndarray]:
    """Stand islands (F, K, 2) upright in one row or two, whichever fills the unit square better."""
    upright, sizes = [], np.empty((len(islands), 2))
    for size, island in zip(sizes, islands, strict=True):
        island = island - island.min(axis=(0, 1))
        size[:] = width, height = island.max(axis=(0, 1))
        if width > 1.01 * height:
            island, size[:] = island[..., ::-1] * (-1, 1) + (height, 0), (height, width)
        upright.append(island)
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
