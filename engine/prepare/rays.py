"""Which rays get away from a set of triangles. It needs neither closed meshes nor true normals."""

from copy import copy

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene


class Occluder:
    def __init__(self, vertices: np.ndarray, triangles: np.ndarray) -> None:
        self._scene = EmbreeScene(robust=True)
        TriangleMesh(self._scene, vertices.astype(np.float32), triangles.astype(np.int32))
        self._to_scene = np.eye(3, dtype=np.float32)

    def transformed(self, frame: np.ndarray, scale: float) -> "Occluder":
        """For rays given in the axes that are `frame`'s columns, and in units of `scale`."""
        occluder = copy(self)
        occluder._to_scene = (scale * frame.T @ self._to_scene).astype(np.float32)
        return occluder

    def escapes(self, origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """(N, 3), (N, 3) -> (N,) bool"""
        if not len(origins):
            return np.zeros(0, dtype=bool)
        rays = (array.astype(np.float32) @ self._to_scene for array in (origins, directions))
        return self._scene.run(*rays, query="OCCLUDED") == -1

    def depths(self, origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """(N,) how far each ray goes, in lengths of its direction. Huge if it escapes."""
        if not len(origins):
            return np.zeros(0)
        rays = (array.astype(np.float32) @ self._to_scene for array in (origins, directions))
        return self._scene.run(*rays, query="DISTANCE")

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
