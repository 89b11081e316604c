"""Fill plane loops that have the material on their left.

Blender's process has no library for this that the engine has too.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeVar

from ..lazy import np
from .curves import cross

TRIES = 20  # apexes for each point, on average. Only loops that cross use them all.
Indices = TypeVar("Indices", list[int], tuple[int, ...])


def triangles(loops: list[np.ndarray]) -> list[list[int]]:
    """The constrained Delaunay triangles, as indices into all the loops' points in a row.

    Each open edge gets the point that sees it under the widest angle. Loops that cross may be
    left with gaps.
    """
    points = np.concatenate(loops)
    points = (points - points.mean(0)) / np.ptp(points, axis=0).max().clip(1e-300)
    indices = np.split(np.arange(len(points)), np.cumsum([len(loop) for loop in loops[:-1]]))
    front = {
        edge: None
        for i in indices
        for edge in zip(i.tolist(), np.roll(i, -1).tolist(), strict=True)
    }
    found: list[list[int]] = []
    tries = iter(range(TRIES * (len(points) + 100)))
    while front and len(found) < 2 * len(points):
        a, b = front.popitem()[0]
        edges = np.array([*front], dtype=int).reshape(-1, 2)
        if (c := _apex(points, a, b, edges, tries)) is not None:
            found.append([a, b, c])
            for start, end in ((b, c), (c, a)):
                if front.pop((start, end), True):
                    front[end, start] = None
    return found


def _apex(
    points: np.ndarray, a: int, b: int, edges: np.ndarray, tries: Iterator[int]
) -> int | None:
    """The best of the edges' (E, 2) starts with which a-b makes a triangle that crosses none."""
    starts, ends = points[edges.T]
    u, v = points[a] - starts, points[b] - starts
    areas = cross(u, v)
    left = np.flatnonzero(areas > 1e-10)
    cotangents = ((u * v).sum(1)[left] / areas[left]).round(6)
    order = np.lexsort((np.maximum(abs(u), abs(v)).sum(1)[left], cotangents))
    for row, _ in zip(left[order], tries, strict=False):
        sides = points[[a, b], None] - starts[row]  # (2, 1, 2)
        first, last = starts - starts[row], ends - starts[row]
        apart = cross(sides, first) * cross(sides, last) < -1e-20
        across = cross(first, last) * cross(first - sides, last - sides) < -1e-20
        within = (cross(sides[0], first) > 1e-10) & (cross(sides[1], first) < -1e-10)
        if not (apart & across).any() and not (within & (areas > 1e-10)).any():
            return int(edges[row, 0])
    return None


def convex_cells(loops: list[np.ndarray], most_corners: int) -> list[list[int]]:
    """The triangles, joined across the longest edges first while they stay convex."""
    points = np.concatenate(loops) @ np.array([1, 1j])
    cells = dict(enumerate(triangles(loops)))
    owners = {(cell[i - 1], cell[i]): key for key, cell in cells.items() for i in range(3)}
    inner = [(a, b) for a, b in owners if a < b and (b, a) in owners]
    for a, b in sorted(inner, key=lambda edge: -abs(points[edge[0]] - points[edge[1]])):
        keys = owners[a, b], owners[b, a]
        first, second = (
            starting(cells[key], start) for key, start in zip(keys, (b, a), strict=True)
        )
        cell = first[:-1] + second[:-1]
        if len(cell) > most_corners or len(set(cell)) < len(cell):
            continue
        edges = points[cell] - np.roll(points[cell], 1)
        if (np.angle(edges * np.roll(edges, 1).conj()) > -1e-6).all():
            cells[keys[0]] = cell
            del cells[keys[1]]
            owners.update({(cell[i - 1], cell[i]): keys[0] for i in range(len(cell))})
    return [*cells.values()]


def starting(cell: Indices, start: int) -> Indices:
    return cell[cell.index(start) :] + cell[: cell.index(start)]


def quads(loops: list[np.ndarray]) -> np.ndarray:
    """(F, 4). A triangle repeats its last corner."""
    cells = [(cell + cell[-1:])[:4] for cell in convex_cells(loops, 4)]
    return np.array(cells, dtype=int).reshape(-1, 4)
