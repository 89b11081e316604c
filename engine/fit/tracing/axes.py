"""The axes that a surface may have been turned round.

On a surface of revolution every normal's line meets the axis (Pottmann and Randrup 1998).
"""

from itertools import islice

import numpy as np
from scipy.ndimage import maximum_filter
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from ...meshes.poses import pose
from ...prepare.patch import Patch
from ...prepare.rays import unit
from .config import TRACING

SECTORS, CELLS = 8, 14


def frame_along(direction: np.ndarray) -> np.ndarray:
    """(3, 3) a rotation whose last column this is."""
    x = unit(np.cross(np.eye(3)[abs(direction).argmin()], direction))
    return np.column_stack([x, np.cross(direction, x), direction])


def turning_axes(patch: Patch) -> list[np.ndarray]:
    """Poses (4, 4) whose z is an axis, the likeliest first."""
    centre, spreads, principal = patch.moments
    points, normals = patch.samples.points - centre, patch.samples.normals
    # A whole lathe's axis is the principal one whose two fellows are most alike.
    own = pose(
        frame_along(principal[:, 2 * np.argmin(np.diff(np.log(spreads + 1e-9))[::-1])]), np.zeros(3)
    )
    poses = [own]
    if patch.rough or all_round(*_local(own, points, normals)).mean() < 0.98:
        poses += _guesses(
            points[: TRACING.axis_points], normals[: TRACING.axis_points], patch.scale
        )
        poses = [_centred(each, points[:1200], normals[:1200], patch.scale) for each in poses]
    shares = np.array([all_round(*_local(matrix, points, normals)).mean() for matrix in poses])
    first, *others = np.argsort(-shares, kind="stable")
    apart = (row for row in others if abs(poses[row][:3, 2] @ poses[first][:3, 2]) < 0.99)
    rows = [
        row
        for row in (first, *islice(apart, 1))
        if shares[row] > max(TRACING.least_cover, 0.8 * shares[first])
    ]
    return [pose(poses[row][:3, :3], poses[row][:3, 3] + centre) for row in rows]


def _guesses(points: np.ndarray, normals: np.ndarray, scale: float) -> list[np.ndarray]:
    """The two different axes that most normals meet."""
    directions, origins = _fitted(points, normals)
    order = np.argsort(
        -(1 / (1 + (_misses(points, normals, directions, origins) / 0.2) ** 2)).mean(1)
    )
    directions, origins = directions[order], origins[order]
    apart = np.linalg.norm(np.cross(origins[:, None] - origins, directions), axis=2)
    same = (abs(directions @ directions.T) > 0.99) & (apart < 0.02 * scale)
    rows = np.flatnonzero(~np.tril(same, -1).any(1))[:2]
    return [pose(frame_along(directions[row]), origins[row]) for row in rows]


def _local(matrix: np.ndarray, points: np.ndarray, normals: np.ndarray) -> tuple[np.ndarray, ...]:
    return (points - matrix[:3, 3]) @ matrix[:3, :3], normals @ matrix[:3, :3]


def _fitted(points: np.ndarray, normals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Directions and origins (H, 3), from neighbourhoods of many sizes, by reweighting."""
    size = points.std(0).max()
    lines = np.hstack([np.cross(points / size, normals), normals])  # (N, 6)
    products = (lines[:, :, None] * lines[:, None]).reshape(-1, 36)
    gaps = np.linalg.norm(points[: TRACING.axis_starts, None] - points, axis=2)
    weights = np.exp(-np.square(gaps / size / np.geomspace(5, 0.5, len(gaps))[:, None]))
    for scale in (0.4, 0.3, 0.2, 0.15, 0.12, 0.1):
        sums = (weights @ products / weights.sum(1, keepdims=True)).reshape(-1, 6, 6)
        moments = -np.linalg.solve(sums[:, 3:, 3:] + 1e-4 * np.eye(3), sums[:, 3:, :3])
        directions = np.linalg.eigh(sums[:, :3, :3] + sums[:, :3, 3:] @ moments)[1][..., 0]
        origins = size * np.cross(directions, (moments @ directions[..., None])[..., 0])
        weights = 1 / (1 + (_misses(points, normals, directions, origins) / scale) ** 2) ** 2
        reach = np.linalg.norm(np.cross(directions[:, None], points - origins[:, None]), axis=2)
        weights /= reach**2 + (reach**2).mean(1, keepdims=True) / 4
    return directions, origins


def _centred(
    matrix: np.ndarray, points: np.ndarray, normals: np.ndarray, scale: float
) -> np.ndarray:
    """A scan's normals give the axis only roughly. Move it until the profile is thinnest: each
    point is compared with the next one in the profile's plane, wherever round the axis that is."""
    for step, robust in enumerate((0.02, 0.01, 0.005, 0.003)):
        local, facing = _local(matrix, points, normals)
        outward = unit(local[:, :2])
        profile = np.column_stack([np.hypot(*local[:, :2].T), local[:, 2]])
        across = np.column_stack([(facing[:, :2] * outward).sum(1), facing[:, 2]])
        rows = np.flatnonzero(np.linalg.norm(across, axis=1) > 0.9)
        if len(rows) < 50:
            break
        places = np.hstack([profile, 0.05 * scale * across])[rows]
        others = rows[KDTree(places).query(places, [(16 >> step) + 1])[1][:, 0]]
        turned = np.column_stack([outward * across[:, :1], across[:, 1]])
        moves = np.hstack([turned[:, :2], np.cross(local, turned)[:, :2]])
        jacobian = moves[rows] - moves[others]
        residuals = ((profile[rows] - profile[others]) * (across[rows] + across[others])).sum(1) / 2
        weighted = jacobian.T / (1 + (residuals / (robust * scale)) ** 2) ** 2
        x, y, *tilt = 1.5 * np.linalg.solve(
            weighted @ jacobian + 1e-4 * len(rows) * np.eye(4), weighted @ residuals
        )
        matrix = matrix @ pose(Rotation.from_rotvec([*tilt, 0]).as_matrix(), np.array([x, y, 0]))
    return matrix


def _misses(
    points: np.ndarray, normals: np.ndarray, directions: np.ndarray, origins: np.ndarray
) -> np.ndarray:
    """(H, N) the sine by which each normal points past each axis."""
    return (unit(np.cross(directions[:, None], points - origins[:, None])) * normals).sum(2)


def all_round(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """(N,) whether each point faces the z axis, and has others like it all the way round."""
    x, y, z = points.T
    radii = np.hypot(x, y)
    facing = abs(x * normals[:, 1] - y * normals[:, 0]) < 0.45 * radii
    if not facing.any():
        return facing
    count = int(np.clip(np.sqrt(len(points)) / 3, 4, 2 * CELLS))
    profile = np.column_stack([radii, z - z.min()])
    cells = (profile / (profile[facing].max(0) + 1e-9) * count).clip(0, count).astype(int).T
    sectors = ((np.arctan2(y, x) / (2 * np.pi) + 0.5) * SECTORS).astype(int) % SECTORS
    filled = np.zeros((count + 1, count + 1, SECTORS), dtype=bool)
    filled[(*cells[:, facing], sectors[facing])] = True
    return facing & (maximum_filter(filled, (3, 3, 1)).sum(2) >= SECTORS - 1)[*cells]


def facets(normals: np.ndarray) -> tuple[int, float] | None:
    """The number of sides that these normals (N, 3) round z show, and the angle of one of them."""
    flat = normals[:, 0] + 1j * normals[:, 1]
    flat = flat[abs(flat) > 0.3][:600]
    if len(flat) < 20:
        return None
    sides = np.arange(3, TRACING.most_sides + 1)
    waves = np.exp(1j * sides[:, None] * np.angle(flat)).mean(1)
    if abs(waves).max() < 0.6:
        return None
    best = int((abs(waves) >= TRACING.least_facet_strength * abs(waves).max()).argmax())
    return int(sides[best]), float(np.angle(waves[best]) / sides[best])
