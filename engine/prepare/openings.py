"""Points in the middle of a surface's openings: doors, bores, slots and narrow gaps."""

from typing import NamedTuple

import numpy as np

from .config import PREPARE
from .rays import fan
from .surface import Surface


class Openings(NamedTuple):
    points: np.ndarray  # (V, 3) about one for each width of an opening, in random order
    margins: np.ndarray  # (V,) a part that comes nearer fills it; negative in a mere groove
    sights: np.ndarray  # (V, 3) the direction in which one sees through it, or zero


def find_openings(surface: Surface) -> Openings:
    if not surface.modelled or surface.triangles is None:
        return Openings(np.zeros((0, 3)), np.zeros(0), np.zeros((0, 3)))
    between, slots = _between_walls(surface), _in_sheets(surface)
    points, widths, sights = map(np.concatenate, zip(between, slots, strict=True))
    cell = np.exp2(np.log2(widths.clip(PREPARE.least_opening_cell)).round())[:, None]
    rows = np.unique(np.hstack([points // cell, cell]), axis=0, return_index=True)[1]
    rows = np.random.default_rng(0).permutation(rows)
    margins = np.minimum(PREPARE.opening_margin * widths, 2 * PREPARE.crack)
    return Openings(
        points[rows], np.where(sights.any(1), margins, -PREPARE.groove)[rows], sights[rows]
    )


def _between_walls(surface: Surface) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Middles (N, 3), widths (N,), and sights (N, 3)."""
    points, normals = surface.points, surface.normals
    hits = surface.occluder.cast(points + surface.thickness * normals, normals)
    facing = abs(hits.cosine) > PREPARE.facing
    rows = np.flatnonzero(
        facing & (hits.distance > PREPARE.crack) & (hits.distance < PREPARE.widest_opening)
    )
    rows = rows[: PREPARE.opening_samples]
    widths = hits.distance[rows]
    middles = points[rows] + widths[:, None] / 2 * normals[rows]
    ways = fan(normals[rows], 6)
    across = surface.occluder.cast(middles[:, None, None], ways).distance
    free = (across > widths[:, None, None] + PREPARE.see_through).all(1)  # (N, 6)
    between = sum(np.roll(free, turn, 1).astype(int) for turn in range(-2, 3)) * free
    sights = ways[np.arange(len(rows)), 0, between.argmax(1)]
    return middles, widths, sights * free.any(1, keepdims=True)


def _in_sheets(surface: Surface) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same for slots with no walls: the surface stops, and goes on as far again beyond."""
    rows = np.flatnonzero(surface.two_sided)[: PREPARE.opening_samples]
    rng, normals = np.random.default_rng(0), surface.normals[rows]
    widths = rng.permutation(np.geomspace(2 * PREPARE.crack, PREPARE.see_through, len(rows)))
    ways = fan(normals, 8)[np.arange(len(rows)), 0, rng.integers(8, size=len(rows))]
    middles = surface.points[rows] + widths[:, None] / 2 * ways

    def free(shift: np.ndarray) -> np.ndarray:
        starts = middles + shift + PREPARE.see_through * normals
        return surface.occluder.cast(starts, -normals).distance > 2 * PREPARE.see_through

    beyond = surface.tree.query(middles + widths[:, None] / 2 * ways)[0] < surface.holes
    step = widths[:, None] / 4 * ways
    kept = beyond & free(step) & free(-step) & free(0 * step)
    return middles[kept], widths[kept], normals[kept]
