"""Check a caller's arrays, and make triangles of them. It needs numpy alone."""

from collections.abc import Sized
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from ..errors import AissrError
from ..meshes.polygons import check_indices, triangulate_faces
from ..meshes.triangles import areas as triangle_areas
from ..meshes.triangles import triangulate
from .config import PREPARE
from .origin import coarse_step
from .outliers import without_outliers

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
    kept: np.ndarray  # for each input face or point, whether it was finite and no outlier
    notes: tuple[str, ...] = ()  # for the user
    order: np.ndarray | slice = field(default_factory=lambda: slice(None))  # the input's rows here
    original: "Source | None" = None  # the denser one that it stands for

    def sites(self) -> np.ndarray:
        """Where each kept face or point lies: (K, 3)."""
        if self.original:
            return self.original.sites()
        if self.triangles is None:
            return self.vertices[self.order]
        fans = self.triangles[self.order].reshape(self.kept.sum(), -1)
        return reduce(np.add, (self.vertices[corner] for corner in fans.T)) / fans.shape[1]

    def sorted(self) -> "Source":
        """In an order that follows from the shape alone, so that the file's has no effect."""
        if len(self.vertices) > PREPARE.most_sorted:
            return self
        ranked = np.lexsort(self.vertices.T)
        if self.triangles is None or self.areas is None:
            return replace(self, vertices=self.vertices[ranked], order=ranked.argsort())
        first = np.append(True, np.diff(self.vertices[ranked], axis=0).any(1))
        triangles = (first.cumsum(dtype=np.int32) - 1)[ranked.argsort()][self.triangles]
        triangles = np.take_along_axis(triangles, (triangles.argmin(1)[:, None] + range(3)) % 3, 1)
        rows, vertices = np.lexsort(triangles.T), self.vertices[ranked[first]]
        areas = triangle_areas(vertices[triangles[rows]]) * (self.areas[rows] > 0)
        return replace(
            self, vertices=vertices, triangles=triangles[rows], areas=areas, order=rows.argsort()
        )


def check_count(count: int, name: str, limit: int) -> None:
    if count > limit:
        raise AissrError(f"{count:,} {name} are over the limit of {limit:,}")


def clean(vertices: ArrayLike, faces: ArrayLike | None) -> Source:
    """Outliers are left out, and so are non-finite vertices. No faces at all make a cloud."""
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
    check_count(len(points), "points", MAX_POINTS)
    points, outliers = without_outliers(points, None)
    kept = np.isfinite(points).all(1)
    if kept.sum() < LEAST_POINTS:
        raise AissrError(
            f"there are no faces and only {kept.sum()} finite points: a cloud needs {LEAST_POINTS}"
        )
    points = points[kept]
    unit, centre, scale = _normalise(points, slice(None))
    return Source(unit, None, None, centre, scale, kept, _notes(points, outliers, centre, scale))


def _clean_mesh(points: np.ndarray, faces: np.ndarray) -> Source:
    if faces.shape[1] < 3:
        raise AissrError(f"a face needs at least three corners, not {faces.shape[1]}")
    check_count(len(faces) * (faces.shape[1] - 2), "triangles", MAX_TRIANGLES)
    check_indices(faces, len(points))
    points, outliers = without_outliers(points, triangulate(faces) if faces.shape[1] > 3 else faces)
    kept = np.isfinite(points).all(1)[faces].all(1)
    if not kept.any():
        raise AissrError("every face has a vertex that is not finite")
    triangles = triangulate_faces(points, faces[kept].astype(np.int32))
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
    notes = _notes(points, outliers, centre, scale)
    return Source(unit, triangles, areas, centre, scale, kept, notes)


def _notes(
    points: np.ndarray, outliers: np.ndarray, centre: np.ndarray, scale: float
) -> tuple[str, ...]:
    notes = []
    if count := len(outliers):
        which = "a point" if count == 1 else f"{count:,} points"
        place = ", ".join(f"{value + 0:.8g}" for value in outliers[0].tolist())
        notes.append(f"left out {which} far from the rest, {'as ' * (count > 1)}at ({place})")
    if (step := coarse_step(centre, scale)) and (points.astype(np.float32) == points).all():
        notes.append(
            f"its coordinates come rounded to steps of {step:g}, "
            "as they are in single precision and far from the origin"
        )
    return tuple(notes)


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
