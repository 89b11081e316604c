"""What rays tell about the space around some points."""

from typing import NamedTuple

import numpy as np

from ..prepare.rays import Occluder, unit

_GOLDEN = (1 + 5**0.5) / 2
_AXES = np.array([np.roll((0, sign, _GOLDEN), turn) for sign in (1, -1) for turn in range(3)])
_SKEW = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]  # off any model's axes
AROUND = unit(np.vstack([_AXES, -_AXES]) @ _SKEW).astype(np.float32)  # (12, 3) evenly spread


class Hits(NamedTuple):
    distance: np.ndarray  # infinite for a ray that escapes
    cosine: np.ndarray  # between the ray and the face's normal: positive from behind, 0 for none
    triangle: np.ndarray  # -1 for none


def cast(occluder: Occluder, origins: np.ndarray, directions: np.ndarray) -> Hits:
    """The first hit of each ray. The two arrays (..., 3) are broadcast."""
    origins, directions = np.broadcast_arrays(origins, directions)
    shape = origins.shape[:-1]
    rays = [np.ascontiguousarray(a.reshape(-1, 3), np.float32) for a in (origins, directions)]
    found = occluder._scene.run(*rays, output=1)
    hit = found["geomID"] >= 0
    normals = unit(np.where(hit[:, None], found["Ng"], 0))
    return Hits(
        np.where(hit, found["tfar"], np.inf).reshape(shape),
        np.einsum("ni,ni->n", normals, rays[1]).reshape(shape),
        np.where(hit, found["primID"], -1).reshape(shape),
    )


def around(occluder: Occluder, points: np.ndarray, count: int = len(AROUND)) -> Hits:
    """(N, count) in all directions."""
    return cast(occluder, points[:, None], AROUND[:: len(AROUND) // count])


def inside(parts: Occluder, points: np.ndarray) -> np.ndarray:
    """(N,) for closed meshes that face outward. They may overlap, so one ray is not enough."""
    first = cast(parts, points, AROUND[0]).cosine
    found, unsure = first > 0, first < 0
    found[unsure] = (cast(parts, points[unsure, None], AROUND[3::3]).cosine > 0).any(1)
    return found


def fan(normals: np.ndarray, lines: int) -> np.ndarray:
    """(N, 2, lines, 3) directions across each normal: both ways along each line."""
    first = unit(np.cross(normals, np.eye(3, dtype=np.float32)[abs(normals).argmin(1)]))
    angles = np.arange(lines, dtype=np.float32)[:, None] * np.pi / lines
    ways = np.cos(angles) * first[:, None] + np.sin(angles) * np.cross(normals, first)[:, None]
    return np.stack([ways, -ways], 1)
