"""Plane polylines with the material on their left: a mesh's slices, and the outlines of points."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.spatial import Delaunay

from ...meshes import curves
from ...meshes.triangles import area_vectors
from ...prepare.rays import unit
from ...prepare.topology import components


class Chain(NamedTuple):
    points: np.ndarray  # (N, 2)
    closed: bool

    @property
    def path(self) -> np.ndarray:
        """With a closed one's start at its end too."""
        return np.vstack([self.points, self.points[:1]]) if self.closed else self.points

    @property
    def length(self) -> float:
        return float(curves.arc_lengths(self.path)[-1])

    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        """Their middles and their outward normals, each (E, 2)."""
        path = self.path
        return (path[1:] + path[:-1]) / 2, unit(np.diff(path, axis=0)[:, ::-1] * (1, -1))

    def divided(self, step: float) -> "Chain":
        """With no edge longer than this."""
        path = self.path
        counts = np.ceil(np.linalg.norm(np.diff(path, axis=0), axis=1) / step).astype(int).clip(1)
        places = np.append(0, np.repeat(1 / counts, counts).cumsum())
        points = curves.interpolated(path, np.arange(len(path)), places)
        return Chain(points[:-1] if self.closed else points, self.closed)

    def crossings(self) -> np.ndarray:
        """(K, 2) the pairs of edges that cross, with the earlier first."""
        starts, ends = self.path[:-1], self.path[1:]
        edges = (ends - starts)[:, None]
        sides = (curves.cross(edges, points - starts[:, None]) for points in (starts, ends))
        apart = np.multiply(*sides) < -1e-18
        return np.argwhere(np.triu(apart & apart.T))

    def untangled(self, longest: int) -> "Chain":
        """Without the curls that are shorter than so many edges."""
        kept = np.ones(len(self.points), dtype=bool)
        for first, last in self.crossings():
            kept[first + 1 : last + 1] &= last - first >= longest
        return Chain(self.points[kept], self.closed)

    def runs(self, kept: np.ndarray) -> list["Chain"]:
        """The stretches of edges that are kept (E,)."""
        if kept.all():
            return [self]
        shift = int(kept.argmin()) if self.closed else 0
        path = Chain(np.roll(self.points, -shift, 0), self.closed).path
        ends = np.flatnonzero(np.diff(np.pad(np.roll(kept, -shift), 1))).reshape(-1, 2)
        return [Chain(path[first : last + 1], False) for first, last in ends]


def sliced(vertices: np.ndarray, triangles: np.ndarray, level: float) -> list[Chain]:
    """Where outward triangles cross a level of z."""
    heights = vertices[:, 2] - level
    above = (heights > 0)[triangles]
    crossing = above.any(1) & ~above.all(1)
    starts, above = triangles[crossing], above[crossing]
    ends, next_above = np.roll(starts, -1, 1), np.roll(above, -1, 1)
    falling, rising = above & ~next_above, ~above & next_above
    edges = np.array([[starts[falling], ends[falling]], [ends[rising], starts[rising]]], np.int64)
    keys, ids = np.unique(edges[:, 0] << 32 | edges[:, 1], return_inverse=True)
    high, low = keys >> 32, keys & 0xFFFFFFFF
    shares = (heights[high] / (heights[high] - heights[low]))[:, None]
    points = (vertices[high] * (1 - shares) + vertices[low] * shares)[:, :2]
    return _chained(points, *ids.reshape(2, -1))


def outlines(points: np.ndarray, longest: np.ndarray | float, holes: bool = True) -> list[Chain]:
    """Round the Delaunay triangles of points (N, 2) with no edge over `longest`: an alpha shape."""
    cells = np.floor(points / (np.min(longest) / 10)).astype(np.int64) @ np.array([1 << 32, 1])
    rows = np.unique(cells, return_index=True)[1]
    points, longest = points[rows].astype(float), np.broadcast_to(longest, len(points))[rows]
    if len(points) < 8:
        return []
    mesh = Delaunay(points, qhull_options="QJ")
    corners = mesh.simplices
    lengths = np.linalg.norm(points[corners] - points[np.roll(corners, 1, 1)], axis=2)
    kept = np.append(lengths.max(1) < longest[corners].max(1), False)
    if not holes:  # keep all that cannot be reached from beyond the hull, which is the last row
        rows, others = np.arange(len(corners)).repeat(3), mesh.neighbors.ravel() % len(kept)
        free = ~kept[rows] & ~kept[others]
        spaces = components(len(kept), rows[free], others[free])
        kept = spaces != spaces[-1]
    border = kept[:-1, None] & ~kept[mesh.neighbors]  # each edge is opposite its corner
    return _chained(points, np.roll(corners, -1, 1)[border], np.roll(corners, 1, 1)[border])


def borders(vertices: np.ndarray, triangles: np.ndarray) -> list[Chain]:
    """Round the triangles that face along z, or those that face the other way if most do."""
    normals = area_vectors(vertices[triangles])
    areas, sizes = normals[:, 2], np.linalg.norm(normals, axis=1)
    if areas.sum() < -0.5 * abs(areas).sum():
        triangles, areas = triangles[:, ::-1], -areas
    starts = triangles[areas >= 0.02 * sizes].astype(np.int64)
    ends = np.roll(starts, -1, 1)
    lone = ~np.isin(starts << 32 | ends, ends << 32 | starts)
    return _chained(vertices[:, :2], starts[lone], ends[lone])


def _chained(points: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> list[Chain]:
    onward = defaultdict(list)
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        onward[start].append(end)
    chains = []
    for first in [*np.setdiff1d(starts, ends).tolist(), *starts.tolist()]:
        nodes = [first]
        while onward[nodes[-1]]:
            nodes.append(onward[nodes[-1]].pop())
        if len(nodes) > 1:
            closed = nodes[-1] == first
            chains.append(Chain(curves.distinct(points[nodes[closed:]], closed), closed))
    return [chain for chain in chains if len(chain.points) > 1 + chain.closed]


def joined(chains: list[Chain], reach: float) -> list[Chain]:
    """Open ones are joined end to start across gaps within reach, the narrowest first."""
    closed, paths = [c for c in chains if c.closed], [c.points for c in chains if not c.closed]
    while paths:
        starts, ends = (np.array([path[end] for path in paths]) for end in (0, -1))
        gaps = np.linalg.norm(ends[:, None] - starts, axis=2)
        short = np.array([curves.arc_lengths(path)[-1] for path in paths]) < 4 * gaps.diagonal()
        gaps[short, short] = np.inf
        first, second = np.unravel_index(gaps.argmin(), gaps.shape)
        if gaps[first, second] > reach:
            break
        if first == second:
            closed.append(Chain(curves.distinct(paths.pop(first), True), True))
        else:
            paths[first] = curves.distinct(np.vstack([paths[first], paths[second]]), False)
            del paths[second]
    return closed + [Chain(path, False) for path in paths]


def plane_distances(points: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """From points (N, 2) to the edges (E, 2) of loops: (N,), negative inside.

    Inside is where a ray along the first axis crosses an odd number of them.
    """
    (ax, ay), (bx, by) = (
        starts.T.astype(np.float32)[..., None],
        ends.T.astype(np.float32)[..., None],
    )
    dx, dy = bx - ax, by - ay
    inverse, found = 1 / (dx * dx + dy * dy).clip(1e-20), []
    for some in np.array_split(points.astype(np.float32), 1 + len(points) * len(starts) // 40_000):
        x, y = some.T
        u, v = x - ax, y - ay  # (E, N)
        inside = ((ay > y) != (by > y)) & ((u * dy < v * dx) == (dy > 0))
        along = ((u * dx + v * dy) * inverse).clip(0, 1)
        squares = np.square(u - along * dx) + np.square(v - along * dy)
        found.append(np.sqrt(squares.min(0)) * (1 - 2 * np.logical_xor.reduce(inside)))
    return np.concatenate(found)


def encloses(loop: np.ndarray, point: np.ndarray) -> bool:
    return bool(plane_distances(point[None], loop, np.roll(loop, -1, 0))[0] < 0)
