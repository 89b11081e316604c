"""The quad grid on a cube that every superquadric's mesh is mapped from."""

from __future__ import annotations

from functools import cache

from ..lazy import np

SHOULDER = 2 / 3  # the cube coordinate at which a box's bevel starts


@cache
def cube_grid(resolution: int) -> tuple[np.ndarray, np.ndarray]:
    """Points (V, 3) on [-1, 1]^3 and outward quads (6 * resolution^2, 4). Do not write to them."""
    lines = np.linspace(-1, 1, resolution + 1)
    if resolution > 2:  # even a coarse grid has a line where a box's bevel starts
        lines[1:-1] *= max(1, SHOULDER / lines[-2])
    cells = np.indices((resolution, resolution)).reshape(2, -1).T
    corners = cells[:, None] + [(0, 0), (1, 0), (1, 1), (0, 1)]
    top = np.insert(corners, 2, resolution, axis=2)
    bottom = np.insert(corners[:, ::-1], 2, 0, axis=2)
    sides = [np.roll(side, turn, axis=2) for turn in range(3) for side in (top, bottom)]
    nodes, quads = np.unique(np.reshape(sides, (-1, 3)), axis=0, return_inverse=True)
    return lines[nodes].round(12), quads.reshape(-1, 4)
