"""A box is fitted as a crisp superquadric with no taper or bend."""

from typing import ClassVar

import numpy as np

from ...primitives.box import Box
from ...primitives.superquadric import SIZE
from ..optimise.points import CRISP
from .superquadric import OptimisedKernel


class BoxKernel(OptimisedKernel[Box]):
    held: ClassVar = dict(enumerate((CRISP, CRISP, 0.0, 0.0, 0.0, 0.0), SIZE.stop))

    def shape(self, kind: Box) -> np.ndarray:
        return np.array([*kind.size, *self.held.values()])

    def kind(self, shape: np.ndarray) -> Box:
        return Box(tuple(shape[SIZE].tolist()))


KERNEL = BoxKernel()
