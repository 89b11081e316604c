"""A source's meshes and point clouds, each with its matrix, and how they become one shape."""

from typing import NamedTuple

import numpy as np

from ..errors import AissrError
from ..meshes.triangles import areas, spread
from .outliers import sample_distinct

Shape = tuple[np.ndarray, np.ndarray | None]  # vertices (V, 3), and triangles (F, 3) or None
NO_TRIANGLES = np.zeros((0, 3), np.int32)
LEAST_CLOUD = 100  # points. Beside a mesh, fewer are markers and show no surface.
SAMPLES = 24_000  # on meshes and clouds together, as far as the clouds' density allows
PROBES = 200  # points whose neighbours are looked up


class Piece(NamedTuple):
    """One mesh or point cloud that an object shows, itself or as an instance."""

    matrix: np.ndarray  # (4, 4) to world space
    vertices: np.ndarray  # (V, 3)
    triangles: np.ndarray  # (F, 3), with no rows for a point cloud

    def placed(self) -> np.ndarray:
        """The vertices in world space. Far from its origin, they need double precision."""
        matrix = self.matrix.astype(float) if abs(self.matrix[:3, 3]).max() > 100 else self.matrix
        with np.errstate(invalid="ignore"):
            return self.vertices @ matrix[:3, :3].T + matrix[:3, 3]


# Each object's pieces by its name, and the axis that points up. A file with no names has only None.
Scene = tuple[dict[str | None, list[Piece]], str]


def merge(pieces: list[Piece]) -> Shape:
    """Pieces as one shape. Meshes beside a cloud become points too, which follow the cloud's."""
    meshes = [piece for piece in pieces if len(piece.triangles)]
    least = LEAST_CLOUD if meshes else 1
    clouds = [p.placed() for p in pieces if not len(p.triangles) and len(p.vertices) >= least]
    if not meshes:
        if not clouds:
            raise AissrError("it has no faces and no points")
        return np.concatenate(clouds), None
    vertices = np.concatenate([piece.placed() for piece in meshes])
    starts = np.cumsum([0] + [len(p.vertices) for p in meshes[:-1]], dtype=np.int32)
    outward = [p.triangles[:, :: -1 if np.linalg.det(p.matrix) < 0 else 1] for p in meshes]
    triangles = np.concatenate([t + start for t, start in zip(outward, starts, strict=True)])
    if clouds and (points := _with_cloud(vertices[triangles], np.concatenate(clouds))) is not None:
        return points, None
    return vertices, triangles


def _with_cloud(corners: np.ndarray, cloud: np.ndarray) -> np.ndarray | None:
    """The cloud and samples of the triangles (F, 3, 3), or None if the cloud adds nothing."""
    corners, sample = corners[np.isfinite(corners).all((1, 2))], sample_distinct(cloud)
    if len(sample) < LEAST_CLOUD:
        return None
    if not (area := areas(corners).sum()):
        return cloud
    probes = sample[:: max(1, len(sample) // PROBES)]
    on_mesh = _gaps(probes, spread(corners, SAMPLES)[0], 0) < 3 * np.sqrt(area / SAMPLES)
    if on_mesh.mean() > 0.99:  # it is the scan that the mesh was made of
        return None
    cloud_area = len(sample) * np.pi * np.median(_gaps(probes, sample, 4)) ** 2 / 4
    density = len(cloud) / cloud_area
    # Where one is many times denser than the other, the engine would take the other for strays.
    density = np.clip(SAMPLES / (area + cloud_area), density, 3 * density)
    count = int(np.clip(area * density, 1, max(len(cloud), 40 * SAMPLES)))
    return np.concatenate([cloud, spread(corners, count)[0]])


def _gaps(probes: np.ndarray, points: np.ndarray, rank: int) -> np.ndarray:
    """From each probe to the point that is so many places from nearest. Blender has no scipy."""
    squares = (np.square(points - probe).sum(1) for probe in probes)
    return np.sqrt([np.partition(own, rank)[rank] for own in squares])
