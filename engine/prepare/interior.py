"""The surface of spaces that cannot be seen from outside: cavities, rooms and deep bores."""

from dataclasses import replace

import numpy as np

from ..meshes.triangles import area_vectors
from .config import PREPARE
from .rays import Hits, Occluder, random_directions, unit
from .shells import Shells, find_shells
from .source import Source
from .surface import Surface, mesh_surface, open_side, sampled


def with_interior(source: Source, outer: Surface, interior: str) -> Surface:
    """The outer surface and the walls of modelled spaces, which its rays take for the open air.

    A space is modelled if it is wider than a crack, and the faces all round it face it.
    """
    vertices, triangles, areas = source.vertices, source.triangles, source.areas
    if interior == "fill" or triangles is None or areas is None:
        return outer
    rng, shown = np.random.default_rng(0), outer.area / areas.sum(dtype=float)
    if (1 - shown) * PREPARE.interior_samples < PREPARE.least_lining:
        return replace(outer, modelled=True)
    points, rows = sampled(vertices, triangles, areas, PREPARE.interior_samples, rng)
    normals = unit(area_vectors(vertices[triangles[rows]]))
    sides = open_side(outer.occluder, points, normals, PREPARE.clearance, 1, rng)
    shells = find_shells(vertices, triangles, rows, sides, interior == "keep")

    points, rows, normals = (each[sides == 0] for each in (points, rows, normals))
    hits, faced = _looked(
        outer.occluder, shells, points, normals * shells.facing[rows, None], PREPARE.rays
    )
    met = hits.triangle[faced & (np.median(hits.distance, axis=1) > 2 * PREPARE.crack)]
    met = met[met >= 0]
    counts = np.bincount(shells.labels[met], minlength=shells.labels.max() + 1)
    rows = np.flatnonzero((counts >= PREPARE.least_lining * PREPARE.rays)[shells.labels])
    if not len(rows):
        return replace(outer, modelled=True)

    # Of those shells, what is buried in other pieces is no wall.
    corners, walls = vertices[triangles[rows]], np.zeros(len(triangles), dtype=bool)
    normals = unit(area_vectors(corners)) * shells.facing[rows, None]
    walls[rows] = _looked(outer.occluder, shells, corners.mean(1), normals, PREPARE.wall_rays)[1]
    walls[met] = True
    occluder, count = outer.occluder.lined(shells.facing, walls), round(len(outer.points) / shown)
    surface = mesh_surface(vertices, triangles, count, areas, occluder)
    return replace(surface, modelled=True, shells=shells)


def _looked(
    occluder: Occluder, shells: Shells, points: np.ndarray, normals: np.ndarray, rays: int
) -> tuple[Hits, np.ndarray]:
    """What so many rays from each point (N, 3) meet, and whether none meets a face's back (N,)."""
    scatter = random_directions(np.random.default_rng(0), len(points) * rays).reshape(-1, rays, 3)
    starts = points + PREPARE.clearance * normals
    hits = occluder.cast(starts[:, None], unit(normals[:, None] + 0.99 * scatter))
    return hits, (hits.cosine * shells.facing[hits.triangle] <= 0).all(1)
