"""Any mesh, as Neural Parts gives."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar

from ..errors import AissrError
from ..lazy import np
from ..meshes.triangles import Mesh
from .base import Primitive
from .sliders import numbers


@dataclass(frozen=True)
class FreeForm(Primitive):
    type: ClassVar[str] = "free-form"
    searched: ClassVar[bool] = False

    vertices: tuple[tuple[float, ...], ...]  # in units of `size`
    faces: tuple[tuple[int, ...], ...]  # all triangles or all quads

    def __post_init__(self) -> None:
        super().__post_init__()
        vertices, faces = numbers("vertices", self.vertices), numbers("faces", self.faces, True)
        if vertices.shape[1:] != (3,):
            raise AissrError("a free-form mesh needs finite vertices of three numbers each")
        if faces.shape[1:] not in ((3,), (4,)) or not np.isin(faces, range(len(vertices))).all():
            raise AissrError("a free-form mesh needs triangles or quads that index its vertices")
        if not np.diff(np.sort(faces)).all():
            raise AissrError("a free-form mesh has a face that uses one vertex twice")

    def grid(self) -> Mesh:
        return np.array(self.vertices, float), np.array(self.faces, int)

    @property
    def crease_angle(self) -> float:
        return math.pi

    def noun(self, upright: np.ndarray) -> str:
        return "Piece"


PRIMITIVE = FreeForm
