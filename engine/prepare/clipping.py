"""Cut a mesh along a level of a function, so that what is left has a clean border."""

from collections.abc import Callable

import numpy as np

from .config import PREPARE

Field = Callable[[np.ndarray], np.ndarray]  # points (N, 3) -> values (N,)


def clipped(
    vertices: np.ndarray, triangles: np.ndarray, field: Field
) -> tuple[np.ndarray, np.ndarray]:
    """Where the field is positive."""
    values, size = _values(field, vertices), np.linalg.norm(np.ptp(vertices, axis=0))
    for _ in range(PREPARE.clip_rounds * (len(triangles) < PREPARE.most_clipped)):
        # The field is only looked at in some places, so divide large triangles, and more so where
        # its sign changes.
        signs = np.column_stack([values[triangles], field(vertices[triangles].mean(1))]) > 0
        longest = np.where(signs.any(1) & ~signs.all(1), *PREPARE.clip_edges)[:, None] * size
        lengths = np.linalg.norm(vertices[triangles] - vertices[np.roll(triangles, -1, 1)], axis=2)
        marked = (lengths > longest) & (lengths > 0.7 * lengths.max(1, keepdims=True))
        if not marked.any():
            break
        vertices, triangles = _divided(vertices, triangles, marked)
        values = np.append(values, field(vertices[len(values) :]))
    kept = (positive := values > 0)[triangles]
    whole, crossed = triangles[kept.all(1)], kept.any(1) & ~kept.all(1)
    pairs = kept[crossed].sum(1) == 2
    first = (kept[crossed] != pairs[:, None]).argmax(1)  # the corner that is alone on its side
    a, b, c = np.take_along_axis(triangles[crossed], (first[:, None] + np.arange(3)) % 3, 1).T
    edges, ids = _edges(np.append(a, a), np.append(b, c))
    inner, outer = vertices[np.where(positive[edges[0]], edges, edges[::-1])]
    for _ in range(6):
        middle = (inner + outer) / 2
        beyond = field(middle)[:, None] > 0
        inner, outer = np.where(beyond, middle, inner), np.where(beyond, outer, middle)
    ab, ac = ids.reshape(2, -1) + len(vertices)
    cut = np.c_[a, ab, ac][~pairs], np.c_[ab, b, c][pairs], np.c_[ab, c, ac][pairs]
    return np.vstack([vertices, outer]), np.vstack([whole, *cut])


def _values(field: Field, points: np.ndarray) -> np.ndarray:
    """A dense mesh's points share one value in each small cell."""
    if len(points) < PREPARE.most_clipped:
        return field(points)
    cells = (points / (np.ptp(points, axis=0).max() / 150) + 2**19).astype(np.int64)
    _, first, ids = np.unique(
        cells @ np.array([2**40, 2**20, 1]), return_index=True, return_inverse=True
    )
    return field(points[first])[ids]


def _edges(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each edge once (2, E), and which of them each given one is."""
    keys = np.minimum(starts, ends).astype(np.int64) << 32 | np.maximum(starts, ends)
    keys, ids = np.unique(keys, return_inverse=True)
    return np.array([keys >> 32, keys & 0xFFFFFFFF]), ids


def _divided(
    vertices: np.ndarray, triangles: np.ndarray, marked: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """With a vertex in the middle of each edge that is marked (T, 3), in all its triangles."""
    edges, ids = _edges(triangles.ravel(), np.roll(triangles, -1, 1).ravel())
    halved = np.unique(ids[marked.ravel()])
    middles = np.full(edges.shape[1], -1)
    middles[halved] = len(vertices) + np.arange(len(halved))
    rows = np.hstack([triangles, middles[ids].reshape(-1, 3)])  # corners, and the edges' middles
    for _ in range(3):
        a, b, c, ab, bc, ca = rows[rows[:, 3] >= 0].T
        none = np.full_like(a, -1)
        rows = np.vstack(
            [rows[rows[:, 3] < 0], np.c_[a, ab, c, none, none, ca], np.c_[ab, b, c, none, bc, none]]
        )
        rows = rows[:, [1, 2, 0, 4, 5, 3]]
    return np.vstack([vertices, vertices[edges[:, halved]].mean(0)]), rows[:, :3]
