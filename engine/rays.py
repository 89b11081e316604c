"""Which rays get away from a set of triangles. It needs neither closed meshes nor true normals."""

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene


class Occluder:
    def __init__(self, vertices: np.ndarray, triangles: np.ndarray) -> None:
        self._scene = EmbreeScene(robust=True)
        TriangleMesh(self._scene, vertices.astype(np.float32), triangles.astype(np.int32))

    def escapes(self, origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """(N, 3), (N, 3) -> (N,) bool"""
        rays = (np.ascontiguousarray(array, dtype=np.float32) for array in (origins, directions))
        return self._scene.run(*rays, query="OCCLUDED") == -1


def random_directions(rng: np.random.Generator, count: int) -> np.ndarray:
    return unit(rng.standard_normal((count, 3), dtype=np.float32))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None].clip(1e-30)
