"""A plain box, as the cuboid method gives."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from ..lazy import np
from ..meshes.cube import cube_grid
from ..meshes.triangles import Mesh
from ..meshes.uvs import cube_uvs
from .base import Primitive, blocky_noun


@dataclass(frozen=True)
class Box(Primitive):
    type: ClassVar[str] = "box"
    searched: ClassVar[bool] = False

    def grid(self) -> Mesh:
        return cube_grid(1)

    def uvs(self, positions: np.ndarray) -> np.ndarray:
        return cube_uvs(positions, (1, 1, 1))

    def noun(self, upright: np.ndarray) -> str:
        return blocky_noun(self.size, upright)


PRIMITIVE = Box
