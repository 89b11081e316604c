"""Which rays get away from a set of triangles. It needs neither closed meshes nor true normals."""

from copy import copy
from typing import NamedTuple

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from .config import PREPARE


class Hits(NamedTuple):
    distance: np.ndarray  # in lengths of the ray's direction; infinite if it meets nothing
    cosine: np.ndarray  # between the ray and the face's normal: positive from behind, 0 for none
    triangle: np.ndarray  # -1 for none


class Occluder:
    def __init__(self, vertices: np.ndarray, triangles: np.ndarray) -> None:
        self._scene = EmbreeScene(robust=True)
        TriangleMesh(self._scene, vertices.astype(np.float32), triangles.astype(np.int32))
        self._to_scene = np.eye(3, dtype=np.float32)
        self._facing: np.ndarray | None = None
        self._walls: np.ndarray | None = None

    def lined(self, facing: np.ndarray | None, walls: np.ndarray | None) -> "Occluder":
        """For which a ray also escapes if it crosses the air to one of the `walls` (T,) of a
        modelled space. `facing` (T,) is 1 or -1 for the side of each triangle that is air."""
        occluder = copy(self)
        occluder._facing, occluder._walls = facing, walls
        return occluder

    def transformed(self, frame: np.ndarray, scale: float) -> "Occluder":
        """For rays given in the axes that are `frame`'s columns, and in units of `scale`."""
        occluder = copy(self)
        occluder._to_scene = (scale * frame.T @ self._to_scene).astype(np.float32)
        return occluder

    def escapes(self, origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """(N, 3), (N, 3) -> (N,) bool"""
        if not len(origins):
            return np.zeros(0, dtype=bool)
        if self._facing is None or self._walls is None:
            return self._scene.run(*self._rays(origins, directions), query="OCCLUDED") == -1
        distance, cosine, triangle = self.cast(origins, directions)
        free = triangle < 0
        width = -np.where(free, 0, distance) * cosine * self._facing[triangle]
        across = np.flatnonzero(self._walls[triangle] & (width > PREPARE.crack))
        behind = self.cast(origins[across], -directions[across])  # it may start inside a piece
        free[across] = behind.cosine * self._facing[behind.triangle] <= 0
        return free

    def cast(self, origins: np.ndarray, directions: np.ndarray) -> Hits:
        """The first hit of each ray. The two arrays (..., 3) are broadcast."""
        origins, directions = np.broadcast_arrays(origins, directions)
        shape, rays = origins.shape[:-1], self._rays(origins, directions)
        found = self._scene.run(*rays, output=1)
        hit = found["geomID"] >= 0
        normals = unit(np.where(hit[:, None], found["Ng"], 0))
        return Hits(
            np.where(hit, found["tfar"], np.inf).reshape(shape),
            np.einsum("ni,ni->n", normals, rays[1]).reshape(shape),
            np.where(hit, found["primID"], -1).reshape(shape),
        )

    def _rays(self, *arrays: np.ndarray) -> list[np.ndarray]:
        return [array.reshape(-1, 3).astype(np.float32) @ self._to_scene for array in arrays]

    def visible(
        self, origins: np.ndarray, toward: np.ndarray, rays: int, rng: np.random.Generator
    ) -> np.ndarray:
        """(N,) whether any of so many rays escapes, on the side of each direction (N, 3)."""
        hidden = np.flatnonzero(~self.escapes(origins, toward))
        for _ in range(rays - 1):
            hidden = hidden[self.openness(origins[hidden], 1, rng, toward[hidden]) == 0]
        return ~np.isin(np.arange(len(origins)), hidden)

    def openness(
        self,
        origins: np.ndarray,
        rays: int,
        rng: np.random.Generator,
        toward: np.ndarray | None = None,
    ) -> np.ndarray:
        """(N,) the share of random rays that escape. With `toward` (N, 3), only on that side."""
        directions = 0.99 * random_directions(rng, rays * len(origins))
        if toward is not None:
            directions += toward.repeat(rays, 0)
        return self.escapes(origins.repeat(rays, 0), directions).reshape(-1, rays).mean(1)


def random_directions(rng: np.random.Generator, count: int) -> np.ndarray:
    return unit(rng.standard_normal((count, 3), dtype=np.float32))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None].clip(1e-30)


def fan(normals: np.ndarray, lines: int) -> np.ndarray:
    """(N, 2, lines, 3) directions across each normal: both ways along each line."""
    first = unit(np.cross(normals, np.eye(3, dtype=np.float32)[abs(normals).argmin(1)]))
    angles = np.arange(lines, dtype=np.float32)[:, None] * np.pi / lines
    ways = np.cos(angles) * first[:, None] + np.sin(angles) * np.cross(normals, first)[:, None]
    return np.stack([ways, -ways], 1)
