"""Meshes with UVs, sewn together from islands of quads."""

from __future__ import annotations

from typing import NamedTuple

from ..lazy import np
from .uvs import packed


class Island(NamedTuple):
    corners: np.ndarray  # (F, 4, 3) a quad may repeat a corner
    uvs: np.ndarray  # (F, 4, 2) as large as the quads are

    def flipped(self) -> Island:
        return Island(self.corners[:, ::-1], self.uvs[:, ::-1] * (-1, 1))


class Skin(NamedTuple):
    vertices: np.ndarray  # (V, 3)
    faces: np.ndarray  # (F, 4) a triangle's last corner is -1
    uvs: np.ndarray  # (F, 4, 2) in the unit square


def loft(rings: np.ndarray) -> Island:
    """Between closed rings (R, N, 3). It faces outward if they run anticlockwise and rise."""
    rings = np.concatenate([rings, rings[:, :1]], 1)
    around = np.linalg.norm(np.diff(rings, axis=1), axis=2).mean(0)
    along = np.linalg.norm(np.diff(rings, axis=0), axis=2).mean(1)
    uvs = np.stack(np.meshgrid(np.append(0, around.cumsum()), np.append(0, along.cumsum())), 2)
    return Island(_cells(rings), _cells(uvs))


def _cells(grid: np.ndarray) -> np.ndarray:
    corners = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    return np.stack(corners, 2).reshape(-1, 4, grid.shape[2])


def convex_quads(count: int) -> np.ndarray:
    """(F, 4) strips across a convex loop of so many points."""
    first = np.arange((count - 1) // 2)
    return np.stack([first, first + 1, count - 2 - first, count - 1 - first], 1)


def sewn(islands: list[Island]) -> Skin:
    """Corners in one place become one vertex, and faces of no area go."""
    islands = [island for island in islands if len(island.corners)]
    corners = np.concatenate([island.corners for island in islands]).reshape(-1, 3)
    uvs = np.concatenate(packed([island.uvs for island in islands]))
    places = np.round(corners / abs(corners).max().clip(1e-300) * 0.99e9 + 0.123).astype(np.int64)
    _, first, ids = np.unique(places, axis=0, return_index=True, return_inverse=True)
    order = first.argsort()  # so that a vertex keeps its number while the shape changes
    faces = order.argsort()[ids].reshape(-1, 4)
    repeated = faces == np.roll(faces, 1, 1)
    kept = (np.diff(np.sort(faces)) == 0).sum(1) == repeated.sum(1).clip(max=1)
    slots = repeated.argsort(axis=1, kind="stable")
    faces = np.take_along_axis(np.where(repeated, -1, faces), slots, 1)[kept]
    used = np.unique(faces[faces >= 0])
    faces = np.where(faces < 0, -1, np.searchsorted(used, faces))
    return Skin(
        corners[first[order][used]], faces, np.take_along_axis(uvs, slots[..., None], 1)[kept]
    )
