"""Points on the source, on small features as on large, each with the side that is open."""

from dataclasses import dataclass, replace

import numpy as np

from ..meshes.triangles import area_vectors
from ..prepare.rays import Occluder, random_directions, unit
from ..prepare.source import Source
from ..prepare.surface import Surface
from .config import FLAWS


@dataclass(frozen=True)
class Probes:
    points: np.ndarray  # (N, 3) in random order
    normals: np.ndarray  # (N, 3) as a mesh is wound, until `exposed` has turned them
    occluder: Occluder  # the source's
    clearance: float  # rays start this far from the surface
    noise: float  # how far a point may lie from the true surface
    winding: int  # 1 if the faces point outward, -1 if inward, and 0 for a cloud
    cavities: bool = False  # whether sealed spaces count

    def only(self, kept: np.ndarray, most: int | None = FLAWS.most_suspects) -> "Probes":
        """The first of those marked in `kept` (N,)."""
        rows = np.flatnonzero(kept)[:most]
        return replace(self, points=self.points[rows], normals=self.normals[rows])

    def moved(self, distances: np.ndarray | float) -> np.ndarray:
        return self.points + np.reshape(distances, (-1, 1)).astype(np.float32) * self.normals

    def exposed(self) -> "Probes":
        """Those that face the open air or a modelled cavity, with their normals that way."""
        if not self.winding:
            return self
        count = len(self.points)
        scatter = random_directions(np.random.default_rng(0), count * FLAWS.side_rays)
        rays = unit(self.normals[:, None] + 0.99 * scatter.reshape(count, FLAWS.side_rays, 3))
        starts = self.moved(self.clearance)[:, None]
        front = self.occluder.cast(starts, rays)
        back = self.occluder.cast(self.moved(-self.clearance)[:, None], -rays)
        ahead, behind = (np.isinf(hits.distance).sum(1) for hits in (front, back))
        seen = ahead + behind > 0
        # A cavity's walls all face it, and have material behind them. Stray faces do not.
        walled = ~seen & (self.winding * front.cosine < 0).all(1) & self.cavities
        if self.winding < 0:  # a room's shell faces inward, and this test finds its furniture
            walled &= (back.cosine < 0).all(1)
        beyond = starts[walled] + (front.distance[walled, :, None] + self.clearance) * rays[walled]
        seen[walled] = (self.winding * self.occluder.cast(beyond, rays[walled]).cosine > 0).all(1)
        turned = (behind > ahead) | (walled & (self.winding < 0))
        normals = np.where(turned[:, None], -self.normals, self.normals)
        return replace(self, normals=normals).only(seen, None)


def source_probes(source: Source, surface: Surface, cavities: bool) -> Probes:
    if source.triangles is None or source.areas is None or surface.triangles is None:
        noise = FLAWS.noise * float(np.median(surface.roughness))
        points, normals = surface.points[: FLAWS.probes], surface.normals[: FLAWS.probes]
        return Probes(points, normals, surface.occluder, surface.thickness, noise, 0)
    wound = area_vectors(source.vertices[source.triangles[surface.triangles[:500]]])
    winding = 1 if np.sign((wound * surface.normals[:500]).sum(1)).sum() >= 0 else -1
    # Small features have small triangles, so some probes go by a low power of the area.
    weights = sum(w / w.sum() for w in (source.areas, source.areas**0.25))
    totals, rng = np.cumsum(weights, dtype=float), np.random.default_rng(0)
    marks = (rng.permutation(FLAWS.probes) + 0.5) / FLAWS.probes * totals[-1]
    points, normals = points_on(source.vertices[source.triangles[np.searchsorted(totals, marks)]])
    return Probes(
        points, winding * normals, surface.occluder, FLAWS.clearance, 0.0, winding, cavities
    )


def points_on(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A random point on each triangle (F, 3, 3), and its normal."""
    shares = np.random.default_rng(0).dirichlet(np.ones(3), len(corners))
    points = np.einsum("nk,nki->ni", shares, corners)
    return points.astype(np.float32), unit(area_vectors(corners)).astype(np.float32)
