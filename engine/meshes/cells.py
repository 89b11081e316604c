"""Divide plane figures and polylines into few pieces that are nearly convex."""

from __future__ import annotations

import heapq
from functools import cache

from ..lazy import np
from . import caps, curves

Cell = tuple[int, ...]  # anticlockwise indices into all the loops' points in a row
SAMPLES = 50  # along a figure's longer side


class Figure:
    """Loops with the material on their left. Each has an *allowance*: how far the hull of a cell
    may lie off it. With `turned`, it is a lathe's profile, whose edges on x = 0 are no surface."""

    def __init__(
        self, loops: list[np.ndarray], allowances: list[float], turned: bool = False
    ) -> None:
        self.points = np.concatenate(loops)
        self.triangles = [tuple(cell) for cell in caps.triangles(loops)]
        edges = np.concatenate([np.roll(loop, -1, 0) - loop for loop in loops])
        lengths, self._size = np.hypot(*edges.T), np.ptp(self.points, axis=0).max()
        counts = 2 + (SAMPLES * lengths / self._size).astype(int)
        on_axis = turned & (self.points[:, 0] == 0) & (edges[:, 0] == 0)
        counts[on_axis] = 0
        self._spans = np.sort([self.points[on_axis, 1], (self.points + edges)[on_axis, 1]], 0)
        rows = np.repeat(np.arange(len(edges)), counts)
        shares = np.concatenate([np.linspace(0.01, 0.99, count) for count in counts])
        self._samples = self.points[rows] + shares[:, None] * edges[rows]
        self._normals = (edges[:, ::-1] * (1, -1) / lengths[:, None].clip(1e-300))[rows]
        self._allowances = np.repeat(allowances, [len(loop) for loop in loops])[rows]
        self.dent = cache(self._dent)

    def _dent(self, cell: Cell, inward: float) -> float:
        """The deepest that the cell's hull covers, in allowances. The hull also takes in the cell
        with its x multiplied by `inward`, as a wedge of a lathe does at its middle."""
        own = self.points[list(cell)]
        outline = hull(np.vstack([own, own * (inward, 1)]) if inward < 1 else own)
        lid = self._lid(own[:, 1]) if inward == 0 else 0.0
        sides = (np.roll(outline, -1, 0) - outline)[:, ::-1] * (1, -1)
        sides /= np.hypot(*sides.T)[:, None].clip(1e-300)
        gaps = (sides * outline).sum(1) - self._samples @ sides.T
        inside = gaps.min(1) > -1e-9 * self._size
        if len(outline) < 3 or not inside.any():
            return lid
        slopes = self._normals[inside] @ sides.T
        depths = np.where(slopes > 1e-6, gaps[inside] / slopes.clip(1e-6), self._size).min(1)
        return max(lid, float((depths / self._allowances[inside]).max()))

    def _lid(self, heights: np.ndarray) -> float:
        """How far a whole ring's axis leaves the material, in allowances. A thin lid over an
        opening has no depth along any normal."""
        ends = np.array([heights.min(), heights.max()])[:, None]
        solid = ((self._spans[0] <= ends) & (ends <= self._spans[1])).any(1)
        gaps = np.hypot(self._samples[:, 0], self._samples[:, 1] - ends) / self._allowances
        return float((gaps.min(1) * ~solid).max())

    def merged(self, cells: list[Cell], limit: float, inward: float = 1) -> list[Cell]:
        """Neighbours are joined, the shallowest dent and longest edge first, up to the limit."""
        owners: dict[tuple[int, int], Cell] = {}
        queue: list[tuple[float, float, Cell, Cell, Cell]] = []
        alive: dict[Cell, None] = {}

        def add(cell: Cell) -> None:
            alive[cell] = None
            for a, b in zip(cell, cell[1:] + cell[:1], strict=True):
                owners[a, b] = cell
                if (other := owners.get((b, a), ())) in alive:
                    both = caps.starting(cell, b)[:-1] + caps.starting(other, a)[:-1]
                    if len(set(both)) == len(both) and (dent := self.dent(both, inward)) <= limit:
                        length = np.hypot(*(self.points[a] - self.points[b]))
                        heapq.heappush(queue, (round(dent, 2), -length, both, cell, other))

        for cell in cells:
            add(cell)
        while queue:
            _, _, both, first, second = heapq.heappop(queue)
            if first in alive and second in alive:
                del alive[first], alive[second]
                add(both)
        return [*alive]


def hull(points: np.ndarray) -> np.ndarray:
    """(N, 2) -> (H, 2) anticlockwise."""
    ordered, found = sorted(set(map(tuple, points.tolist()))), []
    for run in (ordered, ordered[::-1]):
        chain: list[tuple[float, ...]] = []
        for x, y in run:
            while len(chain) > 1:
                (ax, ay), (bx, by) = chain[-2:]
                if (bx - ax) * (y - ay) > (by - ay) * (x - ax):
                    break
                chain.pop()
            chain.append((x, y))
        found += chain[:-1]
    return np.array(found or ordered)


def stretches(rails: np.ndarray, tolerance: float) -> list[slice]:
    """Of polylines (N, M, D) that run side by side. In each, all stay this near their chords."""

    def straight(run: np.ndarray) -> bool:
        offsets, chords = run - run[0], run[-1] - run[0]
        shares = ((offsets * chords).sum(2) / (chords**2).sum(1).clip(1e-300)).clip(0, 1)
        return bool(((offsets - shares[..., None] * chords) ** 2).sum(2).max() <= tolerance**2)

    found, start = [], 0
    for end in range(2, len(rails)):
        if not straight(rails[start : end + 1]):
            found.append(slice(start, end))
            start = end - 1
    return [*found, slice(start, len(rails))]


def halved(loop: np.ndarray) -> np.ndarray:
    """(N, D) -> (2 N + 1, D), with each edge's middle, and its start again."""
    places = np.arange(len(loop) + 1)
    return curves.interpolated(
        np.vstack([loop, loop[:1]]), places, np.arange(2 * len(loop) + 1) / 2
    )
