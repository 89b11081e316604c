"""Some of a surface, for which one part is sought. Lengths are shares of the whole's diagonal."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from ..meshes.triangles import area_vectors, areas, spread
from .clipping import Field, clipped
from .config import PREPARE
from .frame import flat_frame
from .rays import Occluder, unit
from .surface import Surface, sampled
from .topology import compact, components, distinct_faces, face_pairs, groups, wound_alike


class Samples(NamedTuple):
    points: np.ndarray  # (N, 3) spread evenly, in random order
    normals: np.ndarray  # (N, 3) outward
    seen: np.ndarray  # (N,) whether each can be seen from outside the whole shape
    sheet: bool  # whether the patch can be seen from behind too
    faces: np.ndarray | None = None  # (N,) the triangle that each lies on


class Patch(ABC):
    occluder: Occluder  # the whole shape's
    vertices: np.ndarray  # (V, 3) a mesh's, or a cloud's points
    area: float
    clearance: float  # rays start this far from the surface
    noise: float  # how far the points may lie from the true surface
    rough: bool  # whether the vertices are too many to mark its corners

    @property
    @abstractmethod
    def samples(self) -> Samples: ...

    @property
    def triangles(self) -> np.ndarray | None:
        """(T, 3) facing outward. A cloud has none."""
        return None

    @abstractmethod
    def quadrature(self) -> tuple[np.ndarray, np.ndarray]:
        """Points (Q, 3) and weights (Q,) that give the surface's moments."""

    @abstractmethod
    def probes(self) -> np.ndarray:
        """A few points (I, 3) all over it, which are quicker to get than the samples."""

    @abstractmethod
    def islands(self, field: Field) -> list["Patch"]:
        """The connected patches on which the field is positive."""

    def shows(self) -> bool:
        """Whether any of it can be seen from outside the whole shape."""
        return True

    def is_closed(self) -> bool:
        """Whether it has no border but where it was cut, so that any opening was modelled."""
        return False

    def geodesics(self) -> np.ndarray:
        """(N,) about how far each sample lies along the surface from one far corner, if known."""
        return np.zeros(len(self.samples.points))

    def openness(self) -> float:
        """The length of the mean normal: 0 for a closed surface, and 1 for one side of a plane."""
        return 0.0

    @cached_property
    def moments(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The centroid, the deviations (3,) from least to greatest, and their axes as columns."""
        points, weights = self.quadrature()
        centre = weights @ points / weights.sum()
        spreads, axes = np.linalg.eigh((points - centre).T * weights @ (points - centre))
        axes[:, 0] *= np.linalg.det(axes)
        return centre, np.sqrt(spreads.clip(0) / weights.sum()), axes

    @cached_property
    def frame(self) -> np.ndarray:
        """(3, 3) the axes of the flat faces, or else the principal ones, as columns."""
        frame = flat_frame(self.samples.normals[:400], self.moments[2])
        frame = frame[:, np.ptp(self.vertices @ frame, axis=0).argsort(kind="stable")]
        return frame * (np.linalg.det(frame), 1, 1)

    @cached_property
    def diagonal(self) -> float:
        return float(np.linalg.norm(np.ptp(self.vertices @ self.moments[2], axis=0)))

    @property
    def scale(self) -> float:
        """What its errors are measured against: midway between its own size and the whole's."""
        return min(self.area**0.25, self.diagonal**0.5, PREPARE.least_own_share * self.area**0.5)

    @property
    def spacing(self) -> float:
        """The usual distance between neighbouring samples."""
        return float(np.sqrt(self.area / len(self.samples.points)))

    def emphasis(self, normals: np.ndarray) -> np.ndarray:
        """(N,) weights. A plate's rim has little area, but it is the outline that one sees."""
        _, spreads, axes = self.moments
        if spreads[0] > 0.2 * spreads[1] or self.noise:
            return np.ones(len(normals))
        share = np.mean(abs(self.samples.normals @ axes[:, 0]) < 0.5)
        weight = np.clip(PREPARE.rim_share / max(share, 1e-3), 1, 6)
        return np.where(abs(normals @ axes[:, 0]) < 0.5, weight, 1) / (1 + share * (weight - 1))

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.samples.points, balanced_tree=False)

    def distances(self, queries: np.ndarray) -> np.ndarray:
        """(Q, 3) -> (Q,) to the surface, with the gaps between samples taken out."""
        gaps, nearest = self.tree.query(queries, 3)
        offsets = queries[:, None] - self.samples.points[nearest]
        heights = np.einsum("qki,qki->qk", offsets, self.samples.normals[nearest])
        return np.maximum(abs(heights), gaps - self.spacing * (1.2 + bool(self.noise))).min(1)

    @cached_property
    def _oriented(self) -> KDTree:
        return KDTree(np.hstack([self.samples.points, 2 * self.spacing * self.samples.normals]))

    def heights(self, queries: np.ndarray, normals: np.ndarray) -> np.ndarray:
        """(Q,) over the nearest surface that faces that way, or NaN where there is none."""
        gaps, nearest = self._oriented.query(np.hstack([queries, 2 * self.spacing * normals]))
        facing = self.samples.normals[nearest]
        heights = np.einsum("qi,qi->q", queries - self.samples.points[nearest], facing)
        alike = np.einsum("qi,qi->q", normals, facing) > 0.8
        return np.where(alike & (gaps < 2.5 * self.spacing), heights, np.nan)


@dataclass(eq=False)
class MeshPatch(Patch):
    vertices: np.ndarray  # welded
    faces: np.ndarray  # (T, 3) wound any way
    occluder: Occluder
    rows: np.ndarray  # (T,) among the source's triangles; none for what was cut out of them
    cut_from: Patch | None = None
    clearance: float = PREPARE.clearance
    noise: float = 0.0

    def __post_init__(self) -> None:
        self.areas = areas(self.vertices[self.faces])
        self.area = float(self.areas.sum())
        self.rough = (
            self.cut_from.rough if self.cut_from else len(self.faces) > PREPARE.rough_triangles
        )

    def only(self, rows: np.ndarray) -> "MeshPatch":
        return MeshPatch(
            *compact(self.vertices, self.faces[rows]),
            self.occluder,
            self.rows[rows] if len(self.rows) else self.rows,
        )

    @cached_property
    def _outward(self) -> tuple[np.ndarray, Samples]:
        faces = self.faces
        points, chosen, normals, front, back = self._sampled(faces)
        if min((front & ~back).mean(), (back & ~front).mean()) > PREPARE.stray_winding:
            points, chosen, normals, front, back = self._sampled(faces := wound_alike(faces))
        sheet = bool((front & back).sum() > PREPARE.sheet_share * (front | back).sum())
        lead = (
            np.einsum("ni,ni", points - points.mean(0), normals)
            if sheet
            else front.sum() - back.sum()
        )
        if lead < 0:
            faces, normals = faces[:, ::-1], -normals
        return faces, Samples(points, normals, front | back, sheet, chosen)

    def _sampled(self, faces: np.ndarray) -> tuple[np.ndarray, ...]:
        """Points, their triangles and normals, and whether each shows from the front and back."""
        rng, weights = np.random.default_rng(0), areas(self.vertices[faces])
        count = int(np.clip(PREPARE.patch_samples * self.diagonal, *PREPARE.patch_sample_range))
        points, chosen = sampled(self.vertices, faces, weights, count, rng)
        normals = unit(area_vectors(self.vertices[faces[chosen]]))
        sides = (
            self.occluder.visible(points + side * self.clearance, side, rays, rng)
            for side, rays in ((normals, 5), (-normals, 3))
        )
        return points, chosen, normals, *sides

    @property
    def samples(self) -> Samples:
        return self._outward[1]

    @property
    def triangles(self) -> np.ndarray:
        return self._outward[0]

    def quadrature(self) -> tuple[np.ndarray, np.ndarray]:
        if len(self.faces) > PREPARE.most_exact_moments:
            return spread(self.vertices[self.faces], 50_000)[0], np.ones(50_000)
        corners = self.vertices[self.faces].astype(float)
        return (corners + np.roll(corners, 1, 1)).reshape(-1, 3) / 2, self.areas.repeat(3)

    def probes(self) -> np.ndarray:
        return spread(self.vertices[self.faces], PREPARE.probes)[0]

    def shows(self) -> bool:
        points, faces = spread(self.vertices[self.faces], PREPARE.probes)
        normals = unit(area_vectors(self.vertices[self.faces[faces]]))
        starts, ways = np.vstack([points, points]), np.vstack([normals, -normals])
        rng = np.random.default_rng(0)
        return any(
            self.occluder.visible(starts + self.clearance * ways, ways, rays, rng).any()
            for rays in (1, 6)
        )

    def is_closed(self) -> bool:
        if self.cut_from:
            return self.cut_from.is_closed()
        return self._closed

    @cached_property
    def _closed(self) -> bool:
        return len(face_pairs(self.triangles)) > 1.49 * len(self.triangles)

    def geodesics(self) -> np.ndarray:
        faces, (points, *_, chosen) = self.triangles, self.samples
        if len(faces) > PREPARE.most_exact_moments:
            return super().geodesics()
        edges = np.unique(np.sort([faces.ravel(), np.roll(faces, 1, 1).ravel()], axis=0), axis=1)
        lengths = np.linalg.norm(self.vertices[edges[0]] - self.vertices[edges[1]], axis=1) + 1e-9
        graph = csr_array((lengths, tuple(edges)), shape=(len(self.vertices),) * 2)
        far = np.nan_to_num(dijkstra(graph, False, 0), posinf=0).argmax()
        corners = faces[chosen]
        steps = np.linalg.norm(self.vertices[corners] - points[:, None], axis=2)
        return (np.nan_to_num(dijkstra(graph, False, far), posinf=0)[corners] + steps).min(1)

    def openness(self) -> float:
        return float(np.linalg.norm(area_vectors(self.vertices[self.faces]).sum(0)) / self.area)

    def islands(self, field: Field) -> list[Patch]:
        vertices, faces = clipped(self.vertices, self.triangles, field)
        pieces = (compact(vertices, faces[rows]) for rows in groups(face_pieces(faces)))
        return [MeshPatch(*piece, self.occluder, self.rows[:0], self) for piece in pieces]

    def shells(self) -> list[Patch]:
        """Cut apart at the edges where more than two faces meet."""
        rows = distinct_faces(self.faces)
        labels = components(len(rows), *face_pairs(self.faces[rows]).T // 3)
        return [self.only(rows[some]) for some in groups(labels)]

    def segments(self) -> list[Patch]:
        """Cut apart at the concave creases too."""
        corners = self.vertices[faces := self.triangles]
        normals, (first, second) = unit(area_vectors(corners)), (face_pairs(faces) // 3).T
        apart = corners[second].mean(1) - corners[first].mean(1)
        concave = np.einsum("ni,ni->n", apart, normals[first] - normals[second]) > 0
        sharp = np.einsum("ni,ni->n", normals[first], normals[second]) < PREPARE.crease_cosine
        smooth = ~(concave & sharp)
        labels = components(len(corners), first[smooth], second[smooth])
        pieces = (compact(self.vertices, faces[rows]) for rows in groups(labels))
        return [MeshPatch(*piece, self.occluder, self.rows[:0], self) for piece in pieces]


def face_pieces(faces: np.ndarray) -> np.ndarray:
    """(T,) the loose piece of each of these welded triangles."""
    count = faces.max(initial=0) + 1
    return components(count, faces[:, :2].ravel(), faces[:, 1:].ravel())[faces[:, 0]]


@dataclass(eq=False)
class CloudPatch(Patch):
    surface: Surface

    def __post_init__(self) -> None:
        surface = self.surface
        self.vertices, self.area, self.occluder = surface.points, surface.area, surface.occluder
        self.clearance, self.rough = surface.thickness, True
        self.noise = max(
            float(np.quantile(surface.roughness, 0.3)) / 3, PREPARE.least_noise * surface.spacing
        )

    @cached_property
    def samples(self) -> Samples:
        count, rng = PREPARE.cloud_patch_samples, np.random.default_rng(0)
        points, normals = self.surface.points[:count], self.surface.normals[:count]
        behind = self.occluder.visible(
            (points - self.clearance * normals)[:200], -normals[:200], 2, rng
        )
        return Samples(points, normals, np.ones(len(points), bool), bool(behind.mean() > 0.5))

    def quadrature(self) -> tuple[np.ndarray, np.ndarray]:
        return self.vertices.astype(float), np.ones(len(self.vertices))

    def probes(self) -> np.ndarray:
        return self.vertices[: PREPARE.probes]

    def islands(self, field: Field) -> list[Patch]:
        rows = np.flatnonzero(kept := field(self.vertices) > 0)
        reach = PREPARE.cloud_reach * self.surface.spacing
        pairs = KDTree(self.vertices[rows]).query_pairs(reach, output_type="ndarray")
        found = (rows[some] for some in groups(components(len(rows), *pairs.T)))
        masks = (
            np.isin(np.arange(len(kept)), some)
            for some in found
            if len(some) > 2 * PREPARE.neighbours
        )
        return [CloudPatch(self.surface.only(mask)) for mask in masks]
