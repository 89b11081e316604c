"""Vertices and triangles once each, as Blender imports them: a batch and the button must agree."""

import numpy as np


def weld(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(3 * F, 3) -> vertices, and triangles"""
    first, indices = _distinct(corners + 0.0)  # which makes -0 into 0
    return corners[first], valid_triangles(indices.reshape(-1, 3))


def valid_triangles(triangles: np.ndarray) -> np.ndarray:
    """Each counts once, and only if it has three corners."""
    ordered = np.sort(triangles, axis=1)
    once = np.sort(_distinct(ordered)[0])
    return triangles[once[np.diff(ordered[once], axis=1).all(1)]]


def _distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first of each distinct row, and each row's place among those.

    It sorts a 64-bit hash, which is several times quicker than sorting rows.
    """
    keys = np.zeros(len(rows), np.uint64)
    for column in rows.view(f"u{rows.itemsize}").T:
        keys ^= column
        for _ in range(2):
            keys *= np.uint64(0x9E3779B97F4A7C15)
            keys ^= keys >> np.uint64(32)
    order = keys.argsort().astype(np.int32)
    keys = keys[order]
    starts = np.ones(len(keys), bool)
    starts[1:] = keys[1:] != keys[:-1]
    places = np.empty_like(order)
    places[order] = starts.cumsum(dtype=np.int32) - 1
    return np.minimum.reduceat(order, np.flatnonzero(starts)), places
