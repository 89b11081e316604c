"""Measure and sample triangles, given as their corners (F, 3, 3). It needs numpy alone."""

import numpy as np


def area_vectors(corners: np.ndarray) -> np.ndarray:
    """(F, 3): along each triangle's normal, and as long as its area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def areas(corners: np.ndarray) -> np.ndarray:
    return np.linalg.norm(area_vectors(corners), axis=1)


def normals(corners: np.ndarray) -> np.ndarray:
    return area_vectors(corners) / areas(corners)[:, None]


def spread(corners: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Points (count, 3) that cover the area evenly, and the triangle of each. Always the same."""
    totals = areas(corners).cumsum()
    faces = np.searchsorted(totals, (np.arange(count) + 0.5) / count * totals[-1])
    shares = np.random.default_rng(0).dirichlet(np.ones(3), count)
    return np.einsum("nk,nkx->nx", shares, corners[faces]), faces
