"""Part features to shapes and poses (section III-E2), within the ranges of Table I."""

import math
from enum import IntEnum

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...ops.rotations import rotation_matrix

SIZE = (0.02, 0.82)
EXPONENT = (0.2, 1.0)
TAPER = (-0.9, 0.9)
CURVATURE = (0.01, 0.75)
BEND_DIRECTION = (-math.pi / 2, math.pi / 2)
MIRRORS = ((1, 1, 1), (-1, 1, 1), (1, -1, 1), (1, 1, -1))  # none, yz, xz and xy


class Stage(IntEnum):
    """How much of the geometry decoder the cascade has unfrozen."""

    CUBOIDS = 0
    SUPERQUADRICS = 1
    DEFORMABLE = 2


class RangedLinear(nn.Linear):
    """A linear map squashed into a range. It starts at the share `start` of that range."""

    def __init__(self, features: int, count: int, limits: tuple[float, float], start: float):
        super().__init__(features, count)
        self.low, self.high = limits
        nn.init.zeros_(self.weight)
        nn.init.constant_(self.bias, math.log(start / (1 - start)))

    def forward(self, input: Tensor) -> Tensor:
        return self.low + (self.high - self.low) * super().forward(input).sigmoid()


class GeometryDecoder(nn.Module):
    """One linear map for each type of parameter. Untrained, they give a straight cuboid."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.size = RangedLinear(features, 3, SIZE, 0.05)
        self.exponents = RangedLinear(features, 2, EXPONENT, 0.1)
        self.taper = RangedLinear(features, 2, TAPER, 0.5)
        self.curvature = RangedLinear(features, 1, CURVATURE, 0.05)
        self.direction = RangedLinear(features, 1, BEND_DIRECTION, 0.5)

    def forward(self, features: Tensor, stage: Stage) -> Tensor:
        """(..., D) -> shapes (..., 9). Maps that are frozen at this stage get no gradient."""
        size, exponents, direction = (
            self.size(features),
            self.exponents(features),
            self.direction(features),
        )
        toward = torch.cat([direction.cos(), direction.sin()], -1)
        bend = 2 * size[..., 2:] * self.curvature(features) * toward
        deformation = torch.cat([self.taper(features), bend], -1)
        if stage < Stage.SUPERQUADRICS:
            exponents = exponents.detach()
        if stage < Stage.DEFORMABLE:
            deformation = deformation.detach()
        return torch.cat([size, exponents, deformation], -1)


class PoseDecoder(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.hidden = nn.Sequential(nn.Linear(features, features), nn.LeakyReLU(0.2))
        self.offset = RangedLinear(features, 3, (-1, 1), 0.5)
        self.quaternion = nn.Linear(features, 4)
        self.mirror = nn.Linear(features, len(MIRRORS))
        nn.init.zeros_(self.quaternion.weight)
        self.quaternion.bias.data = torch.tensor([1.0, 0, 0, 0])

    def forward(self, features: Tensor, centres: Tensor) -> tuple[Tensor, Tensor]:
        """(B, M, D) and the translation bias (B, M, 3) -> axes (B, M, 3, 3) and translations."""
        hidden = self.hidden(features)
        logits = self.mirror(hidden)
        if self.training:
            choice = functional.gumbel_softmax(logits, hard=True)
        else:
            choice = functional.one_hot(logits.argmax(-1), len(MIRRORS)).to(logits.dtype)
        # No product of quaternions reflects, so the mirror is applied to the matrix.
        signs = choice @ choice.new_tensor(MIRRORS)
        axes = signs[..., None] * rotation_matrix(self.quaternion(hidden))
        return axes, (centres + self.offset(hidden)).clamp(-1, 1)
