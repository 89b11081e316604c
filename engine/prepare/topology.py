"""How triangles hang together."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from .config import PREPARE


def welded(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """The triangles with one vertex for each place, in a shape with a diagonal of 1."""
    places = np.round(vertices * 2**19).astype(np.int64) @ np.array([2**42, 2**21, 1])
    _, first, ids = np.unique(places, return_index=True, return_inverse=True)
    triangles = first.astype(np.int32)[ids][triangles]
    if len(triangles) > PREPARE.most_sorted:
        return triangles
    # Along a border, corners that an export rounded apart are in one place too.
    lone = np.ones(triangles.size, dtype=bool)
    lone[face_pairs(triangles)] = False
    border = np.unique(triangles.ravel()[lone])
    pairs = KDTree(vertices[border]).query_pairs(PREPARE.weld, output_type="ndarray")
    labels, names = components(len(border), *pairs.T), np.arange(len(vertices), dtype=np.int32)
    names[border] = border[np.unique(labels, return_index=True)[1]][labels]
    return names[triangles]


def components(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(count,) each node's connected component, given the two ends of each edge."""
    graph = coo_array((np.ones(len(first), dtype=bool), (first, second)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def groups(labels: np.ndarray) -> list[np.ndarray]:
    """The rows that have each label."""
    order = labels.argsort(kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(labels) else []


def compact(vertices: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With only the vertices that are in use."""
    used, ids = np.unique(triangles, return_inverse=True)
    return vertices[used], ids.reshape(-1, 3).astype(np.int32)


def face_pairs(triangles: np.ndarray) -> np.ndarray:
    """(E, 2) the corners, counted through, that start each edge which just two triangles share."""
    ends = np.sort([triangles.ravel(), np.roll(triangles, -1, 1).ravel()], axis=0).astype(np.int64)
    keys = ends[0] << 32 | ends[1]
    order = keys.argsort(kind="stable")
    same = np.pad(np.diff(keys[order]) == 0, 1)
    rows = np.flatnonzero(same[1:-1] & ~same[:-2] & ~same[2:])
    return np.column_stack([order[rows], order[rows + 1]])


def distinct_faces(triangles: np.ndarray) -> np.ndarray:
    """The rows of those that repeat no earlier one, either way round."""
    return np.sort(np.unique(np.sort(triangles), axis=0, return_index=True)[1])


def wound_alike(triangles: np.ndarray) -> np.ndarray:
    """Each triangle once, and running the way that its neighbours do."""
    triangles = triangles[distinct_faces(triangles)]
    return np.where(turns(triangles)[:, None] < 0, triangles[:, ::-1], triangles)


def turns(triangles: np.ndarray) -> np.ndarray:
    """(T,) -1 for those that run against most of their shell, and 1 for the others."""
    pairs, count = face_pairs(triangles), len(triangles)
    (first, second), starts = pairs.T // 3, triangles.ravel()[pairs]
    second = second + count * (starts[:, 0] == starts[:, 1])  # node i + count is triangle i flipped
    labels = components(
        2 * count, np.r_[first, first + count], np.r_[second, (second + count) % (2 * count)]
    )
    kept = (
        np.bincount(labels[:count], minlength=labels.max() + 1) - np.arange(labels.max() + 1) * 1e-9
    )
    return np.where(kept[labels[count:]] > kept[labels[:count]], -1, 1)
