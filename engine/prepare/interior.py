"""The surface of spaces that cannot be seen from outside: cavities, rooms and deep bores."""

from dataclasses import replace

import numpy as np

from ..meshes.triangles import area_vectors
from .config import PREPARE
from .rays import random_directions, unit
from .shells import find_shells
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
    normals = (normals * shells.facing[rows, None])[:, None]
    scatter = random_directions(rng, len(rows) * PREPARE.rays).reshape(-1, PREPARE.rays, 3)
    starts = points[:, None] + PREPARE.clearance * normals
    hits = outer.occluder.cast(starts, unit(normals + 0.99 * scatter))
    fronts = hits.cosine * shells.facing[hits.triangle] <= 0
    wide = np.median(hits.distance, axis=1) > 2 * PREPARE.crack
    lining = fronts.all(1) & wide
    met = hits.triangle[lining]
    counts = np.bincount(shells.labels[met[met >= 0]], minlength=shells.labels.max() + 1)
    walls = (counts >= PREPARE.least_lining * PREPARE.rays)[shells.labels]
    if not walls.any():
        return replace(outer, modelled=True)
    occluder, count = outer.occluder.lined(shells.facing, walls), round(len(outer.points) / shown)
    surface = mesh_surface(vertices, triangles, count, areas, occluder)
    return replace(surface, modelled=True, shells=shells)
