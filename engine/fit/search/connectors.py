"""The stretches of the source that would hold a result together, and that it left out."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from ...prepare.surface import Surface
from ...prepare.topology import components
from ..config import SEARCH
from ..mixed.layout import Layout


def connectors(layout: Layout, surface: Surface, points: np.ndarray) -> np.ndarray:
    """(K, N) which of the points (N, 3) lie on each of the shortest ways along the surface between
    groups of parts that do not touch. The shortest come first."""
    count = len(surface.points)
    owners, distances = layout.nearest(surface.points, signed=True)
    covered = distances < SEARCH.uncovered
    a, b = surface.tree.query_pairs(2.5 * surface.spacing, output_type="ndarray").T
    joined = covered[a] & covered[b]
    groups = components(len(layout), owners[a[joined]], owners[b[joined]])
    if len(np.unique(groups[owners[covered]])) < 2:
        return np.zeros((0, len(points)), dtype=bool)

    a, b = a[~joined], b[~joined]
    lengths = np.linalg.norm(surface.points[a] - surface.points[b], axis=1) + 1e-9
    graph = coo_array((lengths, (a, b)), (count, count))
    reach, before, starts = dijkstra(graph, False, np.flatnonzero(covered), True, min_only=True)
    sides = groups[owners[starts.clip(0)]]
    borders = np.flatnonzero((sides[a] != sides[b]) & np.isfinite(reach[a]))
    borders = borders[(reach[a] + reach[b])[borders].argsort(kind="stable")]
    firsts = np.unique(
        np.sort([sides[a[borders]], sides[b[borders]]], 0), axis=1, return_index=True
    )[1]

    merged, found = np.arange(len(layout)), []
    for ends in np.column_stack([a, b])[borders[np.sort(firsts)]]:
        one, other = merged[sides[ends]]
        if one != other:
            merged[merged == other] = one
            way = surface.points[[row for end in ends for row in _way_back(before, end)]]
            found.append(KDTree(way).query(points)[0] < SEARCH.connector_radius)
    sets = np.reshape(found, (-1, len(points))).astype(bool)
    sets &= layout.nearest(points, signed=True)[1] > SEARCH.uncovered / 2
    return sets[sets.any(1)]


def _way_back(before: np.ndarray, row: int) -> list[int]:
    way = [row]
    while before[way[-1]] >= 0:
        way.append(before[way[-1]])
    return way
