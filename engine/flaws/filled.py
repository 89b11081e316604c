"""Where the parts take up space that the source leaves free."""

import numpy as np

from ..prepare.rays import fan
from ..prepare.surface import Surface
from .config import FLAWS
from .missing import distances
from .probes import Probes
from .rays import AROUND, around, inside


def filled(probes: Probes, parts: Surface) -> tuple[np.ndarray, np.ndarray]:
    """Lines across the openings that are filled: their middles (N, 3), and halves (N, 3)."""
    probes = probes.only(_blocked(probes, parts)[0]).exposed()
    blocked, gap = _blocked(probes, parts)
    probes, gap = probes.only(blocked), gap[blocked]
    places, ways = probes.moved(FLAWS.narrowed * gap)[:, None, None], fan(probes.normals, 6)
    to_parts = parts.occluder.cast(places, ways).distance  # (N, 2, 6)
    to_source = probes.occluder.cast(places, ways).distance
    # It goes through if the shortest way out of the parts, on both sides, meets no source.
    rows, shortest = np.arange(len(gap)), to_parts.sum(1).argmin(1)
    clear = to_source > 2 * to_parts + gap[:, None, None] / 2
    through = clear[rows, :, shortest].all(1)
    limit = np.clip(FLAWS.deep * gap, FLAWS.relief, FLAWS.tolerance) + probes.noise
    deep = to_parts.min((1, 2)) > limit
    # A wide space is not filled by a part that crosses it, so it must reach back to the wall.
    flawed = (through | deep) & inside(parts.occluder, probes.moved(FLAWS.narrowed * gap / 2))
    return probes.moved(gap / 2)[flawed], (gap[:, None] / 2 * probes.normals)[flawed]


def covered(source: Surface, parts: Surface) -> np.ndarray:
    """(N, 3) points on the parts that cover a slot in a sheet, which has no walls to probe."""
    points, normals = parts.points, parts.normals
    chord = parts.occluder.cast(points - FLAWS.clearance * normals, -normals).distance
    starts, length = points + FLAWS.tolerance * normals, chord + 2 * FLAWS.tolerance
    free = (source.occluder.cast(starts, -normals).distance > length) & (chord < FLAWS.link)
    rows = np.flatnonzero(free)[: FLAWS.most_suspects // 4]
    # Parallel lines beside each, as (steps, N, 2, 4): the slot is no crack, and is covered across.
    steps = np.reshape([FLAWS.crack / 2, FLAWS.tolerance / 2, FLAWS.tolerance], (3, 1, 1, 1, 1))
    beside = starts[rows, None, None] + steps * fan(normals[rows], 4)
    in_source, in_parts = (
        each.occluder.cast(beside, -normals[rows, None, None]).distance < length[rows, None, None]
        for each in (source, parts)
    )
    across = (in_source.any(0) & in_parts.all(0)).all(1).any(1)
    return points[rows[across & ~in_source[0].any((1, 2))]]


def added(source: Surface, noise: float, parts: Surface) -> tuple[np.ndarray, np.ndarray]:
    """Points (N, 3) on the parts far outside the source, and whether each is in an opening."""
    points, normals = parts.points, parts.normals
    limit = FLAWS.tolerance + noise + (source.holes if source.triangles is None else 0)
    far = np.isinf(source.tree.query(points, distance_upper_bound=limit)[0])
    points, normals = (each[far][: FLAWS.most_suspects] for each in (points, normals))
    far = distances(source, points) > limit
    points, normals = points[far], normals[far]
    # A part may close a hole in the source's skin: the source's inside then lies behind it.
    starts = points - FLAWS.clearance * normals
    chord = parts.occluder.cast(starts, -normals).distance
    apart = source.occluder.cast(starts, -normals).distance > chord + limit
    behind = points - np.minimum(chord / 2, limit)[:, None] * normals
    escaped = np.isinf(around(source.occluder, behind).distance).sum(1) / len(AROUND)
    outside = (escaped > FLAWS.open_share) | (apart & (escaped > 0))
    beside = source.occluder.cast(behind[:, None, None], fan(normals, 4)).distance
    framed = apart & (np.isfinite(beside).mean((1, 2)) > FLAWS.open_share)
    return points[outside], framed[outside]


def _blocked(probes: Probes, parts: Surface) -> tuple[np.ndarray, np.ndarray]:
    """Whether the gap between each probe and a wall that faces it is narrowed, and its width."""
    hits = probes.occluder.cast(probes.moved(probes.clearance), probes.normals)
    gap = hits.distance + probes.clearance
    crack = FLAWS.crack + 4 * probes.clearance + probes.noise
    blocked = (abs(hits.cosine) > FLAWS.facing) & (gap > crack)
    places = probes.only(blocked, None).moved(FLAWS.narrowed * gap[blocked])
    blocked[blocked] = inside(parts.occluder, places)
    return blocked, gap
