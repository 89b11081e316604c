"""Check a caller's arrays, and make triangles of them. It needs numpy alone."""

from collections.abc import Sized
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from ..errors import AissrError
from ..meshes.triangles import areas as triangle_areas
from ..meshes.triangles import triangulate

MAX_TRIANGLES = 50_000_000
MAX_POINTS = 50_000_000
LEAST_POINTS = 16


@dataclass(frozen=True)
class Source:
    vertices: np.ndarray  # (V, 3) float32, all finite and in use, centred, with a diagonal of 1
    triangles: np.ndarray | None  # (T, 3), or None for a cloud
    areas: np.ndarray | None  # (T,)
    centre: np.ndarray  # (3,) the input is `vertices * scale + centre`
    scale: float
    kept: np.ndarray  # for each input face or point, whether it was finite

    def sites(self) -> np.ndarray:
        """Where each kept face or point lies: (K, 3)."""
        if self.triangles is None:
            return self.vertices
        fans = self.triangles.reshape(self.kept.sum(), -1)
        return reduce(np.add, (self.vertices[corner] for corner in fans.T)) / fans.shape[1]


def clean(vertices: ArrayLike, faces: ArrayLike | None) -> Source:
    """Non-finite vertices are dropped with their faces. No faces at all make a cloud."""
    points = _table("vertices", vertices, "fiu")
    if points.shape[1] != 3:
        raise AissrError(f"vertices must have three coordinates, not {points.shape[1]}")
    if faces is None or (isinstance(faces, Sized) and len(faces) == 0):
        return _clean_cloud(points)
    return _clean_mesh(points, _table("faces", faces, "iu"))


def _table(name: str, values: ArrayLike, kinds: str) -> np.ndarray:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise AissrError(f"{name} must be rows of equal length") from error
    if not array.size:
        raise AissrError(f"there are no {name}")
    if array.ndim != 2 or array.dtype.kind not in kinds:
        numbers = "numbers" if "f" in kinds else "whole numbers"
        raise AissrError(f"{name} must be rows of {numbers}, not {array.dtype} of {array.shape}")
    return array


def _clean_cloud(points: np.ndarray) -> Source:
    if len(points) > MAX_POINTS:
        raise AissrError(f"{len(points):,} points are over the limit of {MAX_POINTS:,}")
    kept = np.isfinite(points).all(1)
    if kept.sum() < LEAST_POINTS:
        raise AissrError(
            f"there are no faces and only {kept.sum()} finite points: a cloud needs {LEAST_POINTS}"
        )
    unit, centre, scale = _normalise(points[kept], slice(None))
    return Source(unit, None, None, centre, scale, kept)


def _clean_mesh(points: np.ndarray, faces: np.ndarray) -> Source:
    if faces.shape[1] < 3:
        raise AissrError(f"a face needs at least three corners, not {faces.shape[1]}")
    if (count := len(faces) * (faces.shape[1] - 2)) > MAX_TRIANGLES:
        raise AissrError(f"{count:,} triangles are over the limit of {MAX_TRIANGLES:,}")
    if faces.min() < 0 or faces.max() >= len(points):
        raise AissrError(f"a face refers to a vertex that is not among the {len(points)} given")
    kept = np.isfinite(points).all(1)[faces].all(1)
    if not kept.any():
        raise AissrError("every face has a vertex that is not finite")
    triangles = triangulate(faces[kept].astype(np.int32))
    used = np.zeros(len(points), dtype=bool)
    used[triangles] = True
    triangles = (np.cumsum(used, dtype=np.int32) - 1)[triangles]
    points = points[used]
    unit, centre, scale = _normalise(points, slice(None))
    areas = triangle_areas(unit[triangles])
    spanned = np.zeros(len(points), dtype=bool)
    spanned[triangles[areas > 0]] = True
    if spanned.any() and not spanned.all():  # a far-off face of no area must not set the scale
        unit, centre, scale = _normalise(points, spanned)
        areas = triangle_areas(unit[triangles]) * (areas > 0)
    if areas.sum() < 1e-7:
        raise AissrError("the faces have zero area")
    return Source(unit, triangles, areas, centre, scale, kept)


def _normalise(
    points: np.ndarray, bounded: np.ndarray | slice
) -> tuple[np.ndarray, np.ndarray, float]:
    """Fit the box around `points[bounded]` to a diagonal of 1."""
    low, high = points[bounded].min(0).astype(float), points[bounded].max(0).astype(float)
    if max(-low.min(), high.max()) > 1e24:
        raise AissrError("a coordinate is over the limit of 1e24")
    centre, scale = (low + high) / 2, float(np.linalg.norm(high - low))
    if scale < 1e-24:
        raise AissrError("all the vertices lie at one point, so the shape has zero area")
    return ((points - centre) / scale).astype(np.float32), centre, scale
