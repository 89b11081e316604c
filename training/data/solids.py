"""A cloud as a solid: normals on its surface, and points that are labelled inside or outside."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import torch

from ...engine.fit.optimise.distance import signed_distances
from ...engine.fit.optimise.parts import Parts
from ...engine.prepare.surface import Surface, cloud_surface, mesh_surface
from ...engine.primitives.superquadric import Superquadric
from ...engine.result.abstraction import Abstraction
from ..denormals import flushing
from .cloud import POINTS, Cloud
from .procedural import triangles_of

NEAR = 0.02  # the spread of the queries that are drawn around the surface, which are half of all
MARGIN = 0.05  # around the box that the others fill
RAYS = 4  # from a point behind a cloud's surface. It is inside if at most one escapes


@dataclass(frozen=True)
class Solid:
    """In the cloud's frame. The arrays are float16, since thousands are kept."""

    points: np.ndarray  # (N, 3) on the outer surface
    normals: np.ndarray  # (N, 3)
    queries: np.ndarray  # (Q, 3)
    inside: np.ndarray  # (Q,) bool


@flushing(False)
def solid_of(cloud: Cloud, queries: int) -> Solid:
    """Exact for a generated shape, and estimated from the points for any other."""
    if cloud.parts:
        surface = mesh_surface(*triangles_of(cloud.parts)[:2], max(POINTS, len(cloud.points)))
    else:
        surface = cloud_surface(cloud.points, len(cloud.points))
    rng, points = np.random.default_rng(0), surface.points
    near = rng.normal(rng.choice(points, queries // 2), NEAR)
    far = rng.uniform(points.min(0) - MARGIN, points.max(0) + MARGIN, (queries - len(near), 3))
    asked = np.vstack([near, far]).astype(np.float16)
    if not queries:
        inside = np.zeros(0, dtype=bool)
    elif cloud.parts:
        inside = _in_parts(cloud.parts, asked)
    else:
        inside = _in_cloud(surface, asked.astype(np.float32), rng)
    return Solid(points.astype(np.float16), surface.normals.astype(np.float16), asked, inside)


def _in_parts(shape: Abstraction, queries: np.ndarray) -> np.ndarray:
    shapes = np.array([cast(Superquadric, shape.kinds[part.kind]).shape for part in shape.parts])
    poses = np.array([part.matrix for part in shape.parts])
    *parts, points = (
        torch.tensor(array, dtype=torch.float32).contiguous()
        for array in (shapes, poses[:, :3, :3], poses[:, :3, 3], queries.T)
    )
    return (signed_distances(Parts.untied(*parts), points).amin(0) < 0).numpy()


def _in_cloud(surface: Surface, queries: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    nearest = surface.tree.query(queries, eps=0.2)[1]
    inside = ((queries - surface.points[nearest]) * surface.normals[nearest]).sum(1) < 0
    if inside.any():
        inside[inside] = surface.occluder.openness(queries[inside], RAYS, rng) <= 1 / RAYS
    return inside
