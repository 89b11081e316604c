"""Superquadrics, and the types that are special cases of them, are fitted by `optimise`."""

from typing import ClassVar

import numpy as np
import torch

from ...primitives.superquadric import Superquadric
from ..optimise.distance import signed_distances
from ..optimise.parts import Parts
from .base import Kernel, Kind


class OptimisedKernel(Kernel[Kind]):
    """Its parts are superquadrics while they are fitted, with some of the nine numbers held."""

    held: ClassVar[dict[int, float]] = {}  # by their place in a shape

    def shape(self, kind: Kind) -> np.ndarray:
        """(9,)"""
        raise NotImplementedError

    def kind(self, shape: np.ndarray) -> Kind:
        raise NotImplementedError

    def distances(self, kind: Kind, points: np.ndarray) -> np.ndarray:
        shapes = torch.tensor(self.shape(kind)[None], dtype=torch.float32)
        part = Parts.untied(shapes, torch.eye(3)[None], torch.zeros(1, 3))
        return signed_distances(part, shapes.new_tensor(points.T.copy()))[0].numpy()


class SuperquadricKernel(OptimisedKernel[Superquadric]):
    def shape(self, kind: Superquadric) -> np.ndarray:
        return kind.shape

    def kind(self, shape: np.ndarray) -> Superquadric:
        return Superquadric.from_shape(shape)


KERNEL = SuperquadricKernel()
