"""A kind in a place."""

from dataclasses import dataclass

import numpy as np

from ..meshes.poses import pose


@dataclass(frozen=True, eq=False)
class Part:
    kind: int  # an index into the abstraction's kinds
    matrix: np.ndarray  # (4, 4) rigid pose; a mirror twin's has determinant -1
    semantic: int = 0  # the semantic class

    @property
    def mirrored(self) -> bool:
        return bool(np.linalg.det(self.matrix) < 0)


def parts_from(
    kinds: np.ndarray, axes: np.ndarray, origins: np.ndarray, classes: np.ndarray
) -> list[Part]:
    """(P,), (P, 3, 3), (P, 3), (P,)"""
    return [*map(Part, kinds.tolist(), pose(axes, origins), classes.tolist())]
