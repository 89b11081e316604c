"""Tell whether a part is a box, a sphere, a capsule or a cylinder, and give each a small mesh."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..meshes.cube import cube_grid
from ..meshes.hulls import MOST_VERTICES, hull
from ..meshes.triangles import Mesh, areas, spread
from .config import COLLIDER

_CUBE = cube_grid(4)[0]
_DIRECTIONS = _CUBE / np.linalg.norm(_CUBE, axis=1, keepdims=True)


class Native(NamedTuple):
    """Centred on its origin, with its axis along Z. A capsule's size includes its caps."""

    shape: str  # "box", "sphere", "capsule" or "cylinder"
    size: np.ndarray  # (3,) half-sizes

    def distance(self, points: np.ndarray) -> np.ndarray:
        """(N, 3) -> (N,): signed, and a little short beyond an edge."""
        if self.shape == "box":
            return (abs(points) - self.size).max(axis=1)
        radius, _, half = self.size
        across, along = np.hypot(points[:, 0], points[:, 1]), abs(points[:, 2])
        if self.shape == "cylinder":
            return np.maximum(across - radius, along - half)
        return np.hypot(across, (along - half + radius).clip(0)) - radius

    def reach(self, directions: np.ndarray) -> np.ndarray:
        """How far it extends along unit directions (N, 3)."""
        if self.shape == "box":
            return abs(directions) @ self.size
        radius, _, half = self.size
        across, along = np.hypot(directions[:, 0], directions[:, 1]), abs(directions[:, 2])
        if self.shape == "cylinder":
            return radius * across + half * along
        return radius + (half - radius) * along

    def mesh(self, tolerance: float) -> Mesh:
        """Round shapes have a vertex at each pole, by which Unreal finds a capsule's axis."""
        radius, _, half = self.size
        if self.shape == "box":
            return hull(cube_grid(1)[0] * self.size, 0)
        if self.shape == "cylinder":
            quarter = np.pi / 4 / np.arccos(max(0, 1 - tolerance / radius))
            sides, rings = (
                4 * int(np.clip(np.ceil(quarter), 3, MOST_VERTICES / 8)),
                [(radius, half)],
            )
        else:
            sides, angles = 12 if self.shape == "sphere" else 10, np.radians([0, 30, 60, 90])
            rings = [(radius * np.cos(a), half - radius + radius * np.sin(a)) for a in angles]
        turns = np.arange(sides) * 2 * np.pi / sides
        upper = np.array([(r * np.cos(t), r * np.sin(t), z) for r, z in rings for t in turns])
        return hull(np.concatenate([upper, upper * (1, 1, -1)]), 0)


def recognise(corners: np.ndarray) -> tuple[Native, np.ndarray] | None:
    """The native shape that triangles (F, 3, 3) form along their own axes, and its pose (4, 4)."""
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    corners = corners - (low + high) / 2
    volume = np.linalg.det(corners).sum() / 6
    if volume <= 0 or (high - low).min() <= 0:
        return None
    area = areas(corners).sum()
    points, vertices = spread(corners, 2000)[0], corners.reshape(-1, 3)
    outline = np.array([(vertices @ direction).max() for direction in _DIRECTIONS])
    found = []
    for native, turn in _candidates((high - low) / 2):
        miss = abs(native.distance(points @ turn)).mean() * area / volume
        overhang = abs(native.reach(_DIRECTIONS @ turn) - outline).max()
        if miss < COLLIDER.volume_miss and overhang < COLLIDER.outline_miss * np.linalg.norm(
            high - low
        ):
            found.append((miss, native, turn))
    if not found:
        return None
    pose = np.eye(4)
    _, native, pose[:3, :3] = min(found, key=lambda candidate: candidate[0])
    pose[:3, 3] = (low + high) / 2
    return native, pose


def _candidates(size: np.ndarray) -> Iterator[tuple[Native, np.ndarray]]:
    """Each with the turn (3, 3) that lays it in a box of these half-sizes."""
    yield Native("box", size), np.eye(3)
    yield Native("sphere", np.full(3, size.mean())), np.eye(3)
    for shift in range(3):
        turn = np.roll(np.eye(3), shift, axis=1)
        x, y, half = size @ turn
        radius = (x + y) / 2
        yield Native("cylinder", np.array([radius, radius, half])), turn
        if half > 1.1 * radius:
            yield Native("capsule", np.array([radius, radius, half])), turn
