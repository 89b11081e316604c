"""Fill in the stretches of a scan that are far sparser than the rest, as distant legs are."""

import numpy as np
from scipy.spatial import Delaunay, KDTree

from ..meshes.triangles import areas, spread
from .config import PREPARE
from .topology import components

FACES = [(1, 2, 3), (0, 2, 3), (0, 1, 3), (0, 1, 2)]  # of a tetrahedron


def evened(points: np.ndarray) -> np.ndarray:
    """The points (N, 3) and more of them, on a skin over the sparse ones, in random order."""
    count = PREPARE.neighbours
    if len(points) < 4 * PREPARE.least_sparse:
        return points
    gaps, nearest = KDTree(points).query(points, count + 1)
    reach, usual = gaps[:, -1], float(np.median(gaps[:, -1]))
    sparse = reach > PREPARE.sparse_gap * usual
    rows = np.flatnonzero(sparse & (sparse[nearest].mean(1) > 0.5))
    if len(rows) < PREPARE.least_sparse or not len(rows := rows[_coherent(points[rows])]):
        return points
    # With the lone points at its border and their neighbours, so that the skin reaches the rest.
    tree = KDTree(points[rows])
    limits = PREPARE.skin_reach * tree.query(points[rows], [count + 1])[0][:, 0]
    apart, owners = tree.query(points)
    lone = (gaps[:, 1] > usual) & (apart < limits[owners] / 2)
    near = np.union1d(rows, nearest[lone])
    skin = near[_skin(points[near], limits[owners[near]])]
    skin = skin[lone[skin].any(1)]
    added = min(int(areas(points[skin]).sum() * count / np.pi / usual**2), 2 * len(points))
    if not added:
        return points
    more = spread(points[skin], added)[0].astype(points.dtype)
    return np.random.default_rng(0).permutation(np.vstack([points, more]))


def _coherent(points: np.ndarray) -> np.ndarray:
    """(N,) whether each is in a cluster that lies along a line or a surface. Strays do not."""
    gaps, nearest = KDTree(points).query(points, min(3 * PREPARE.neighbours, len(points)))
    around = points[nearest] - points[nearest].mean(1, keepdims=True)
    spreads = np.linalg.eigvalsh(np.einsum("nki,nkj->nij", around, around))
    thin = spreads[:, 0] < PREPARE.sparse_flatness**2 * spreads[:, 2]
    kept = thin[nearest].mean(1) > 0.6
    kept &= gaps[:, 3] < np.minimum(2 * np.median(gaps[nearest, 3], axis=1), PREPARE.widest_sparse)
    first, second = np.arange(len(points)).repeat(6), nearest[:, 1:7].ravel()
    linked = kept[first] & kept[second]
    labels = components(len(points), first[linked], second[linked])
    return np.bincount(labels)[labels] >= PREPARE.least_sparse


def _skin(points: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """(T, 3) the outer triangles of an alpha shape, whose edges are under their ends' limits."""

    def short(cells: np.ndarray) -> np.ndarray:
        edges = np.linalg.norm(points[cells][:, None] - points[cells][:, :, None], axis=3)
        return edges.max((1, 2)) < limits[cells].min(1)

    cells = Delaunay(points, qhull_options="QJ").simplices
    faces = np.sort(cells[:, FACES].reshape(-1, 3))
    faces, ids = np.unique(faces, axis=0, return_inverse=True)
    return faces[short(faces) & (np.bincount(ids.ravel(), short(cells).repeat(4)) < 2)]
