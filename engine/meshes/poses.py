"""Points (N, 3) under affine matrices (4, 4)."""

from __future__ import annotations

from itertools import permutations, product

from ..lazy import np


def pose(axes: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """(..., 3, 3) with the axes as columns, and (..., 3) -> (..., 4, 4)"""
    matrix = np.tile(np.eye(4), (*axes.shape[:-2], 1, 1))
    matrix[..., :3, :3], matrix[..., :3, 3] = axes, origin
    return matrix


def to_world(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def to_local(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    # By cofactors, since `np.linalg.inv` wakes a pool of threads for each call in Blender.
    cofactors = np.cross(matrix[[1, 2, 0], :3], matrix[[2, 0, 1], :3])
    return (points - matrix[:3, 3]) @ (cofactors / (cofactors[0] @ matrix[0, :3]))


def axis_renamings() -> np.ndarray:
    """(48, 3, 3) the ways to rename and flip three axes. The identity is first."""
    ways = product(permutations(range(3)), product((1, -1), repeat=3))
    return np.array([np.eye(3)[:, order] * signs for order, signs in ways])
