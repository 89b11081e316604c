"""Where two parts are apart, though the source has material between them."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, identity

from ..prepare.rays import Occluder
from ..result.flaws import DISCONNECTED, Flaw
from .config import FLAWS
from .probes import Probes, points_on
from .rays import around, inside


class Gap(NamedTuple):
    parts: tuple[int, int]
    ends: np.ndarray  # (2, 3) on each of them
    width: float

    def flaw(self) -> Flaw:
        return Flaw(DISCONNECTED, tuple(self.ends.mean(0).tolist()), self.width)


def find_gaps(
    probes: Probes, parts: Occluder, vertices: np.ndarray, triangles: np.ndarray, counts: np.ndarray
) -> list[Gap]:
    """`counts` (P,) says how many of the triangles each part has."""
    total, ends = len(counts), np.cumsum(counts)
    each = max(FLAWS.joint_probes // total, FLAWS.least_joint_probes)
    # Evenly over the triangles and not the area, which would pass over a rod's ends.
    steps = np.arange(each) * (5**0.5 - 1) / 2 % 1
    rows = ((ends - counts)[:, None] + steps * counts[:, None]).astype(int).ravel()
    points, normals = points_on(vertices[triangles[rows]])
    hits = parts.cast(points + FLAWS.clearance * normals, normals)
    own, other = np.arange(total).repeat(each), np.searchsorted(ends, hits.triangle, "right")
    met = (hits.triangle >= 0) & (own != other)
    touch = met & ((hits.cosine > 0) | (hits.distance < FLAWS.touch))
    near = np.flatnonzero(met & ~touch & (hits.distance < FLAWS.widest_gap))
    if not len(near):
        return []
    contacts = coo_array((np.ones(touch.sum()), (own[touch], other[touch])), (total, total))
    contacts = contacts + contacts.T + identity(total)
    held = (contacts @ contacts).toarray() > 0  # directly, or by a part that touches both
    near = near[~held[own[near], other[near]]]

    gaps = hits.distance[:, None]
    for share in (0.5, 0.1, 0.9):
        places = points[near] + share * gaps[near] * normals[near]
        near = near[_in_source(probes, places) & ~inside(parts, places)]
    near = near[hits.distance[near].argsort()]
    pairs = np.sort([own[near], other[near]], axis=0)
    narrowest = near[np.unique(pairs[0] * total + pairs[1], return_index=True)[1]]
    across = np.stack([points, points + gaps.clip(max=1) * normals], 1)
    return [
        Gap((int(own[row]), int(other[row])), across[row], float(hits.distance[row]))
        for row in narrowest
        if hits.distance[row] > probes.noise + probes.clearance
    ]


def _in_source(probes: Probes, points: np.ndarray) -> np.ndarray:
    """(N,) whether the source closes each point in, and most of it with its back."""
    closed = ~probes.occluder.escapes(points, np.broadcast_to((0.36, 0.48, 0.8), points.shape))
    hits = around(probes.occluder, points[closed])
    backs = (hits.cosine > 0).mean(1) if probes.winding else 1.0
    closed[closed] = np.isfinite(hits.distance).all(1) & (backs > 0.5)
    return closed
