"""What the refiner needs of a part type."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Generic, TypeVar

import numpy as np
from scipy.spatial import KDTree

from ...meshes import triangles
from ...prepare.patch import Patch
from ...primitives.base import Primitive

Kind = TypeVar("Kind", bound=Primitive)
Placed = tuple[Primitive, np.ndarray]  # a kind and its rigid pose (4, 4)
MESH_SAMPLES = 4000


class Kernel(Generic[Kind]):
    """It proposes parts straight from points. The search then takes or leaves each as it is."""

    least_price = 1.0  # of any of its parts. It is not asked while a cheaper part fits.

    def propose(self, patch: Patch, price: float) -> Iterable[Placed]:
        """Parts that may explain the patch or much of it, the likeliest first.

        A plain superquadric must lower the mean distance by `price` to be worth having.
        """
        return ()

    def distances(self, kind: Kind, points: np.ndarray) -> np.ndarray:
        """(N, 3) in the part's own frame -> (N,), negative inside.

        This works for any mesh. A formula is quicker and more exact.
        """
        tree, normals, spacing = _sampled(kind)
        gaps, nearest = tree.query(points, 3)  # near an edge, the nearest may be on another face
        heights = np.einsum("nki,nki->nk", points[:, None] - tree.data[nearest], normals[nearest])
        return np.copysign(np.maximum(abs(heights), gaps - 1.5 * spacing).min(1), heights.sum(1))

    def price(self, kind: Kind) -> float:
        """Of the kind's first part, where a plain superquadric's is 1."""
        return 1.0


@lru_cache(maxsize=64)
def _sampled(kind: Primitive) -> tuple[KDTree, np.ndarray, float]:
    vertices, faces = kind.mesh()
    corners = vertices[triangles.triangulate(faces)]
    points, chosen = triangles.spread(corners, MESH_SAMPLES)
    spacing = np.sqrt(triangles.areas(corners).sum() / MESH_SAMPLES)
    return KDTree(points), triangles.normals(corners[chosen]), spacing
