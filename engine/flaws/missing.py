"""Where the source has material and the parts have none. Each function gives points (N, 3)."""

import numpy as np

from ..prepare.rays import fan
from ..prepare.surface import Surface
from .config import FLAWS
from .probes import Probes
from .rays import around, inside


def missing(probes: Probes, parts: Surface) -> np.ndarray:
    depth = _depth(probes)
    off = _along_normal(probes, parts, probes.points)
    suspects = probes.only(off > probes.noise + np.minimum(FLAWS.relief, depth / 8), None)
    suspects = suspects.only(~inside(parts.occluder, suspects.points), None)
    # Those furthest off come first, so that a rough fit elsewhere does not crowd them out.
    far = _along_normal(suspects, parts, suspects.points) > probes.noise + FLAWS.relief
    found = []
    for some in (suspects.only(far).exposed(), suspects.only(~far).exposed()):
        depth = np.minimum(_depth(some), 4 * FLAWS.tolerance / FLAWS.flat)
        middles, ways = some.moved(-depth / 2), fan(some.normals, 4)
        chords = some.occluder.cast(middles[:, None, None], ways).distance.sum(1)  # (N, 4)
        width = np.median([depth, chords.min(1), chords.max(1)], axis=0)
        flawed = _dropped(some, parts, width) | _holed(some, parts, width)
        if probes.winding:
            flawed |= _thinned(some, parts, depth, chords)
        found.append(some.points[flawed])
    return np.concatenate(found)


def missing_points(cloud: np.ndarray, noise: float, parts: Surface) -> np.ndarray:
    """For those of a cloud's points that are too sparse to have a normal."""
    limit = FLAWS.tolerance + noise
    cloud = cloud[np.isinf(parts.tree.query(cloud, distance_upper_bound=limit)[0])]
    cloud = cloud[: FLAWS.most_suspects]
    return cloud[(distances(parts, cloud) > limit) & ~inside(parts.occluder, cloud)]


def distances(surface: Surface, points: np.ndarray) -> np.ndarray:
    """(N,) at most. Rays find a wide surface nearby, and samples find a thin one."""
    sampled = surface.tree.query(points, distance_upper_bound=2 * FLAWS.tolerance)[0]
    return np.minimum(around(surface.occluder, points).distance.min(1), sampled)


def _depth(probes: Probes) -> np.ndarray:
    """(N,) how thick the source is behind each."""
    hits = probes.occluder.cast(probes.moved(-probes.clearance), -probes.normals)
    return hits.distance + probes.clearance


def _along_normal(probes: Probes, parts: Surface, points: np.ndarray) -> np.ndarray:
    """How far the parts are from points (..., N, 3), either way along the probes' normals."""
    ways = (probes.normals, -probes.normals)
    hits = (parts.occluder.cast(points - FLAWS.clearance * way, way) for way in ways)
    return np.minimum(*(each.distance for each in hits))


def _dropped(probes: Probes, parts: Surface, width: np.ndarray) -> np.ndarray:
    limit = np.clip(FLAWS.flat * width, FLAWS.relief, FLAWS.tolerance)
    if probes.winding:
        limit = np.minimum(limit, np.maximum(FLAWS.clear * width, FLAWS.touch))
    off = np.minimum(distances(parts, probes.points), _along_normal(probes, parts, probes.points))
    return off > limit + probes.noise


def _holed(probes: Probes, parts: Surface, width: np.ndarray) -> np.ndarray:
    """One can see through a wide surface, and not just past its rim."""
    reach = 2 * FLAWS.tolerance + probes.noise
    through = (_along_normal(probes, parts, probes.points) > reach) & (width > reach)
    if not probes.winding:  # a cloud's normals are unsure at its edges
        through[through] = distances(parts, probes.points[through]) > probes.noise
    some = probes.only(through, None)
    beside = some.points + FLAWS.tolerance * fan(some.normals, 4).transpose(1, 2, 0, 3)
    through[through] = (_along_normal(some, parts, beside) < reach / 2).all(0).any(0)
    return through


def _thinned(probes: Probes, parts: Surface, depth: np.ndarray, chords: np.ndarray) -> np.ndarray:
    """A rod is thinner on both sides, and in both directions across it."""
    rods = (chords.min(1) < 1.5 * depth) & (chords.min(1) > depth / 1.5)
    some, depth, chords = probes.only(rods, None), depth[rods], chords[rods]
    across = fan(some.normals, 4)[np.arange(len(depth)), 0, chords.argmin(1)]
    ways = np.stack([some.normals, across], 1)  # (N, 2, 3)
    middles = some.moved(-depth / 2)[:, None]
    one, other = parts.occluder.cast(middles, ways), parts.occluder.cast(middles, -ways)
    kept = (one.distance + other.distance) / np.stack([depth, chords.min(1)], 1)
    thin = ((one.cosine > 0) & (other.cosine > 0) & (kept < FLAWS.thin)).all(1)
    rods[rods] = thin & ~inside(parts.occluder, some.moved(-0.9 * depth))
    return rods
