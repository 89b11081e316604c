"""Measure and sample triangles, given as their corners (F, 3, 3)."""

from __future__ import annotations

from ..lazy import np

Mesh = tuple["np.ndarray", "np.ndarray"]  # vertices (V, 3), and outward faces (F, 3) or (F, 4)


def triangulate(faces: np.ndarray) -> np.ndarray:
    """Fan polygons (F, K) into triangles (T, 3), each polygon's in a row. -1 is no corner."""
    fan = [(0, i, i + 1) for i in range(1, faces.shape[1] - 1)]
    triangles = faces[:, fan].reshape(-1, 3)
    return triangles[triangles[:, 2] >= 0] if faces.min(initial=0) < 0 else triangles


def is_closed(faces: np.ndarray) -> bool:
    """Whether each edge of the polygons (F, K) is run along equally often in both directions."""
    starts = triangulate(faces).astype(np.int64)
    ends, count = np.roll(starts, 1, 1), starts.max(initial=0) + 1
    forth, back = starts * count + ends, ends * count + starts
    return np.array_equal(np.sort(forth, None), np.sort(back, None))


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
