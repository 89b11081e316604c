"""A part that was fitted to what sticks out of another is extended to touch that."""

import numpy as np

from ...meshes.poses import pose, to_world
from ...meshes.triangles import spread
from ..mixed.twins import Twins
from .config import DIRECT
from .judging import Fit

STEP = 1e-4  # of finite differences


def reaching(twins: Twins, host: Fit) -> Twins:
    """Each side of its box that faces the host across a small gap moves out, for all the twins."""
    local = np.vstack([spread(twins.corners, DIRECT.own_points)[0], twins.corners[:, 0]])
    matrix, size = twins.matrices[0], np.array(twins.kind.size)
    gaps = host.distances(to_world(matrix, local))
    if not (near := abs(gaps) < host.far).any():
        return twins
    local, gaps = local[near], gaps[near]
    moved = [host.distances(to_world(matrix, local + STEP * axis)) for axis in np.eye(3)]
    slopes = (np.column_stack(moved) - gaps[:, None]) / STEP
    growth = np.zeros((2, 3))
    for (row, sign), axis in ((side, axis) for side in enumerate((1, -1)) for axis in range(3)):
        facing = (sign * slopes[:, axis] < -0.6) & (sign * local[:, axis] > 0.7 * size[axis])
        if (
            facing.sum() > 0.25 * len(gaps)
            and gaps[facing].min() > -DIRECT.near * host.patch.scale / 3
        ):
            growth[row, axis] = np.quantile(gaps[facing] / abs(slopes[facing, axis]), 0.2)
    growth = np.where(growth > STEP, growth + DIRECT.near * host.patch.scale / 3, 0).clip(max=size)
    shift = pose(np.eye(3), (growth[0] - growth[1]) / 2)
    return Twins(twins.kind.resized(tuple(1 + growth.mean(0) / size)), twins.matrices @ shift)
