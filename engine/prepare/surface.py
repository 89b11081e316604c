"""Even samples of the surface that can be seen from outside, for a mesh or a cloud."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ..meshes.triangles import area_vectors, triangulate
from ..meshes.triangles import areas as triangle_areas
from .config import PREPARE
from .density import evened
from .rays import Occluder, random_directions, unit
from .shells import Shells
from .source import Source


@dataclass(frozen=True)
class Surface:
    points: np.ndarray  # (N, 3) in random order
    normals: np.ndarray  # (N, 3) toward the side that is open
    triangles: np.ndarray | None  # (N,) the triangle that each lies on; None for a cloud
    roughness: np.ndarray  # (N,) how far the surface nearby may lie from the sample's plane
    area: float
    thickness: float  # rays start this far from a sample, to clear the surface itself
    occluder: Occluder
    modelled: bool = False  # whether its openings are to be kept, however deep or small
    shells: Shells | None = None  # if some of it lines a space that is hidden from outside

    @property
    def spacing(self) -> float:
        """The usual distance between neighbouring samples."""
        return float(np.sqrt(self.area / len(self.points)))

    @property
    def holes(self) -> float:
        """How far a point of the surface may lie from every sample. A cloud is less even."""
        return self.spacing * (1.15 if self.triangles is None else 0.7)

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.points, balanced_tree=False)

    @cached_property
    def two_sided(self) -> np.ndarray:
        """(N,) whether each sample lies on a sheet, which is open from behind too."""
        backs, rng = self.points - self.thickness * self.normals, np.random.default_rng(0)
        return self.occluder.visible(backs, -self.normals, 2, rng)

    def transformed(self, frame: np.ndarray, scale: float) -> "Surface":
        """In the axes that are `frame`'s columns, with `scale` as the unit of length."""
        return replace(
            self,
            points=(self.points @ frame / scale).astype(np.float32),
            normals=(self.normals @ frame).astype(np.float32),
            roughness=self.roughness / scale,
            area=self.area / scale**2,
            thickness=self.thickness / scale,
            occluder=self.occluder.transformed(frame, scale),
        )

    def only(self, kept: np.ndarray) -> "Surface":
        """The samples marked in `kept` (N,)."""
        if kept.all() or not kept.any():
            return self
        return replace(
            self,
            points=self.points[kept],
            normals=self.normals[kept],
            triangles=None if self.triangles is None else self.triangles[kept],
            roughness=self.roughness[kept],
            area=self.area * kept.mean(),
        )

    def spread(self, count: int) -> np.ndarray:
        """The indices of up to `count` samples, spread more evenly than a random choice is."""
        total = len(self.points)
        return self.tree.indices[np.linspace(0, total - 1, min(count, total)).astype(int)]

    def distances(self, queries: np.ndarray) -> np.ndarray:
        """From each of (Q, 3) to the surface, with the gaps between samples taken out."""
        gap, nearest = self.tree.query(queries)
        height = np.einsum("qi,qi->q", queries - self.points[nearest], self.normals[nearest])
        return np.maximum(abs(height) - self.roughness[nearest], gap - 1.4 * self.holes)


def outer_surface(source: Source, count: int) -> Surface:
    """At most `count` samples. The same source always gives the same ones."""
    if source.triangles is None:
        return cloud_surface(source.vertices, count)
    return mesh_surface(source.vertices, source.triangles, count, source.areas)


def mesh_surface(
    vertices: np.ndarray,
    triangles: np.ndarray,
    count: int,
    areas: np.ndarray | None = None,
    occluder: Occluder | None = None,
) -> Surface:
    rng = np.random.default_rng(0)
    if areas is None:
        areas = triangle_areas(vertices[triangles])
    points, chosen = sampled(vertices, triangles, areas, count, rng)
    corners = vertices[triangles[chosen]]
    normals = unit(area_vectors(corners))
    occluder = occluder or Occluder(vertices, triangles)
    side = open_side(occluder, points, normals, PREPARE.clearance, 1, rng)
    seen = side != 0
    area = areas.sum(dtype=float) * seen.mean()
    normals *= side[:, None]
    smooth = np.zeros(seen.sum(), dtype=np.float32)
    return Surface(
        points[seen], normals[seen], chosen[seen], smooth, area, PREPARE.clearance, occluder
    )


def sampled(
    vertices: np.ndarray,
    triangles: np.ndarray,
    areas: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Points (count, 3) in random order, and the triangle of each."""
    total = np.cumsum(areas, dtype=float)
    ranks = rng.permutation(count)
    marks = (ranks + 0.5) / count * total[-1]
    chosen = np.searchsorted(total, marks)
    # A lattice within each triangle: the rank's place in it, and the golden ratio across.
    root = np.sqrt((1 - (total[chosen] - marks) / areas[chosen]).clip(0))
    across = ranks * (np.sqrt(5) - 1) / 2 % 1
    weights = np.stack([1 - root, root * (1 - across), root * across], 1).astype(np.float32)
    return np.einsum("nk,nki->ni", weights, vertices[triangles[chosen]]), chosen


def cloud_surface(cloud: np.ndarray, count: int) -> Surface:
    """Each point stands for a small square in the plane of its neighbours."""
    rng = np.random.default_rng(0)
    points = cloud[rng.choice(len(cloud), min(count, len(cloud)), replace=False)]
    points = points[np.sort(np.unique(points, axis=0, return_index=True)[1])]
    points = _without_strays(evened(points)[:count])
    neighbours = min(PREPARE.neighbours, len(points) - 1)
    gaps, index = KDTree(points).query(points, [*range(1, neighbours + 2)])
    around = points[index] - points[index].mean(1, keepdims=True)
    axes = np.linalg.eigh(np.einsum("nki,nkj->nij", around, around))[1]  # normal first
    roughness = np.ptp(np.einsum("nki,ni->nk", around, axes[..., 0]), axis=1)
    radii = np.minimum(gaps[:, -1], 2 * np.median(gaps[:, -1])).astype(np.float32)

    square = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) * 0.75
    corners = points[:, None] + radii[:, None, None] * (square @ axes[..., 1:].swapaxes(1, 2))
    quads = np.arange(4 * len(points)).reshape(-1, 4)
    occluder = Occluder(corners.reshape(-1, 3), triangulate(quads))
    thickness = 0.5 * float(np.median(radii))
    side = open_side(occluder, points, axes[..., 0], thickness, 4, rng)
    seen = side != 0
    area = max(np.pi * np.square(radii[seen]).sum() / max(neighbours, 1), 1e-6)
    normals = axes[..., 0] * side[:, None]
    return Surface(points[seen], normals[seen], None, roughness[seen], area, thickness, occluder)


def _without_strays(points: np.ndarray) -> np.ndarray:
    """A scan's stray points lie far from all the others."""
    gaps = KDTree(points).query(points, [min(4, len(points))])[0][:, 0]
    return points[gaps <= PREPARE.outlier_gap * np.quantile(gaps, 0.9)]


def open_side(
    occluder: Occluder,
    points: np.ndarray,
    normals: np.ndarray,
    offset: float,
    lead: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """1 or -1 for the side of each normal from which more rays escape, and 0 if none does.

    A point is settled once `lead` of its rays have escaped.
    """
    escaped = np.zeros((2, len(points)), dtype=np.int8)
    rest = np.arange(len(points))
    for attempt in range(PREPARE.rays):
        normal = normals[rest]
        rays = normal + 0.99 * random_directions(rng, len(rest)) if attempt else normal
        escaped[0, rest] += occluder.escapes(points[rest] + offset * normal, rays)
        again = escaped[0, rest] < lead  # the others are open in front, whatever lies behind
        rest, normal, rays = rest[again], normal[again], rays[again]
        escaped[1, rest] += occluder.escapes(points[rest] - offset * normal, -rays)
        rest = rest[escaped[:, rest].sum(0) < lead]
        if not len(rest):
            break
    return np.where(escaped[0] >= escaped[1], 1, -1).astype(np.float32) * escaped.any(0)
