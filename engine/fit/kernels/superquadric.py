"""Superquadrics, and the types that are special cases of them, are fitted by `optimise`."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
import torch

from ...meshes.poses import pose, to_local
from ...prepare.patch import Patch
from ...primitives.superquadric import Superquadric
from ..config import SOLVER
from ..optimise.distance import signed_distances
from ..optimise.parts import Parts
from ..optimise.points import CRISP, fitted_alone
from .base import Kernel, Kind, Placed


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

    def price(self, kind: Superquadric) -> float:
        soft = sum(exponent not in (CRISP, 1) for exponent in kind.exponents)
        return 1 + SOLVER.plain_price * (soft + any(kind.taper) + any(kind.bend))

    def propose(self, patch: Patch, price: float) -> Iterator[Placed]:
        """The box round the patch, and then fits that start from it."""
        local = patch.vertices @ patch.frame
        low, high = local.min(0), local.max(0)
        size = ((high - low) / 2).clip(SOLVER.least_half_size * patch.scale)
        matrix = pose(patch.frame, patch.frame @ (low + high) / 2)
        yield Superquadric(tuple(size), (CRISP, CRISP)), matrix

        unit = patch.diagonal
        points = to_local(matrix, patch.samples.points[: SOLVER.alone_points]) / unit
        for shape, axes, centre in fitted_alone(
            size / unit, points, patch.noise / unit, price / unit
        ):
            yield self.kind(shape).scaled(unit), matrix @ pose(axes, centre * unit)


KERNEL = SuperquadricKernel()
