"""The quad grid on a cube that every superquadric's mesh is mapped from."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache

from ..lazy import np

SHOULDER = 2 / 3  # the cube coordinate at which a box's bevel starts


@cache
def cube_grid(resolution: int) -> tuple[np.ndarray, np.ndarray]:
    """Points (V, 3) on [-1, 1]^3 and outward quads (6 * resolution^2, 4). Do not write to them."""
    return grid_of([bevelled_lines(resolution)] * 3)


def bevelled_lines(resolution: int) -> np.ndarray:
    """From -1 to 1. Even a coarse grid has a line where a box's bevel starts."""
    lines = np.linspace(-1, 1, resolution + 1)
    if resolution > 2:
        lines[1:-1] *= max(1, SHOULDER / lines[-2])
    return lines


def grid_of(lines: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The same, with these lines across x, y and z."""
    nodes, quads = cube_lattice(tuple(len(each) - 1 for each in lines))
    return np.stack([each[i] for each, i in zip(lines, nodes.T, strict=True)], 1).round(12), quads


@lru_cache(maxsize=256)
def cube_lattice(counts: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """For so many cells along each axis: each vertex's lines (V, 3), and the quads (F, 4).

    The quads come side by side: +z, -z, +x, -x, +y and -y.
    """
    sides = []
    for turn in range(3):
        across, along, height = np.roll(counts, -turn)
        cells = np.indices((across, along)).reshape(2, -1).T
        corners = cells[:, None] + [(0, 0), (1, 0), (1, 1), (0, 1)]
        top = np.insert(corners, 2, height, axis=2)
        bottom = np.insert(corners[:, ::-1], 2, 0, axis=2)
        sides += [np.roll(side, turn, axis=2) for side in (top, bottom)]
    nodes, quads = np.unique(np.concatenate(sides).reshape(-1, 3), axis=0, return_inverse=True)
    return nodes, quads.reshape(-1, 4)
