"""From the probes that show something wrong to a list of flaws."""

from math import dist

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from ..prepare.source import Source
from ..prepare.surface import Surface
from ..result.flaws import ADDED, FILLED, MISSING, Flaw, worst_first
from .config import FLAWS
from .disconnected import find_gaps
from .filled import added, covered, filled
from .missing import missing, missing_points
from .probes import source_probes


def find_flaws(
    source: Source,
    surface: Surface,
    parts: Surface,
    mesh: tuple[np.ndarray, np.ndarray],
    counts: np.ndarray,
    cavities: bool,
) -> list[Flaw]:
    """`parts` is the surface of `mesh`, in which each part has `counts` (P,) triangles."""
    probes = source_probes(source, surface, cavities)
    lost, least = missing(probes, parts), FLAWS.least_probes
    if source.triangles is None:
        rows = np.random.default_rng(0).permutation(len(source.vertices))[: 4 * FLAWS.probes]
        lost = np.vstack([lost, missing_points(source.vertices[rows], probes.noise, parts)])
        lost, least = np.unique(lost, axis=0), FLAWS.least_points
    middles, halves = filled(probes, parts)
    closed: list[Flaw] = []
    for flaw in worst_first(_gathered(FILLED, middles, least, halves)):
        closed += _outside([flaw], closed)  # one space has many pairs of walls
    far, framed = added(surface, probes.noise, parts)
    covers = far[framed]
    if source.triangles is not None:  # a cloud's narrow gaps need not be openings
        covers = np.vstack([covers, covered(surface, parts)])
    closed += _outside(_gathered(FILLED, covers, least), closed)
    gone = _gathered(MISSING, lost, least)
    # The face of a filled door is not added as well, nor is a missing stem a gap as well.
    extra = _gathered(ADDED, far[~framed], least)
    gaps = [gap.flaw() for gap in find_gaps(probes, parts.occluder, *mesh, counts)]
    flaws = closed + gone + _outside(extra, closed) + _outside(gaps, gone)
    return worst_first(flaws)[: FLAWS.most_flaws]


def _gathered(
    sort: str, points: np.ndarray, least: int, halves: np.ndarray | None = None
) -> list[Flaw]:
    """One for each cluster of the points (N, 3), which reach `halves` (N, 3) both ways."""
    if len(points) < least:
        return []
    halves = np.zeros_like(points) if halves is None else halves
    cells = np.round(points / (FLAWS.link / 3)).astype(int) @ (2**40, 2**20, 1)
    _, first, cell = np.unique(cells, return_index=True, return_inverse=True)
    # The probes of a wide opening lie further apart, and so do those of a sparse cloud.
    apart, reach = cdist(points[first], points[first]), np.linalg.norm(halves[first], axis=1)
    sparse = np.partition(apart, min(2, len(first) - 1))[:, min(2, len(first) - 1)] * 2.5
    reach = np.maximum(FLAWS.link_share * 2 * reach, sparse.clip(FLAWS.link, FLAWS.widest_link))
    labels = connected_components(apart < np.minimum.outer(reach, reach), directed=False)[1][cell]
    flaws = []
    for label in np.flatnonzero(np.bincount(labels) >= least):
        own, half = points[labels == label], halves[labels == label]
        ends = np.vstack([own - half, own + half]).astype(float)
        middle = (ends.min(0) + ends.max(0)) / 2
        size = 2 * float(np.linalg.norm(ends - middle, axis=1).max())
        if size > FLAWS.least_size:
            flaws.append(Flaw(sort, tuple(middle.tolist()), size))
    return flaws


def _outside(flaws: list[Flaw], others: list[Flaw]) -> list[Flaw]:
    return [
        flaw
        for flaw in flaws
        if all(
            dist(flaw.position, other.position) > other.size / 2 + FLAWS.link for other in others
        )
    ]
