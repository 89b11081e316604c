"""What rays tell about the space around some points."""

import numpy as np

from ..prepare.rays import Hits, Occluder, unit

_GOLDEN = (1 + 5**0.5) / 2
_AXES = np.array([np.roll((0, sign, _GOLDEN), turn) for sign in (1, -1) for turn in range(3)])
_SKEW = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]  # off any model's axes
AROUND = unit(np.vstack([_AXES, -_AXES]) @ _SKEW).astype(np.float32)  # (12, 3) evenly spread


def around(occluder: Occluder, points: np.ndarray, count: int = len(AROUND)) -> Hits:
    """(N, count) in all directions."""
    return occluder.cast(points[:, None], AROUND[:: len(AROUND) // count])


def inside(parts: Occluder, points: np.ndarray) -> np.ndarray:
    """(N,) for closed meshes that face outward. They may overlap, so one ray is not enough."""
    first = parts.cast(points, AROUND[0]).cosine
    found, unsure = first > 0, first < 0
    found[unsure] = (parts.cast(points[unsure, None], AROUND[3::3]).cosine > 0).any(1)
    return found
