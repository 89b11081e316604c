"""What parts must explain: points on the source's surface, points inside it, and free space."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..surface import Surface
from .field import Field
from .tariff import Tariff

LEAST_AREA = 0.02  # a hair is costed as if it had this much, since no part can be as thin
SOLID_DEPTH = 0.06  # a layer this thick under the surface weighs as much as the surface


@dataclass(frozen=True)
class Target:
    points: Tensor  # (3, N): the S on the surface first
    weights: Tensor  # (N,) the surface's sum to 1
    normals: Tensor  # (3, S)
    samples: np.ndarray  # (S,) which of the surface's samples these are
    area: float
    field: Field
    tariff: Tariff

    @classmethod
    def of(cls, surface: Surface, field: Field, count: int, tariff: Tariff) -> "Target":
        def tensor(array: np.ndarray) -> Tensor:
            return torch.tensor(array, dtype=torch.float32, device=field.device).contiguous()

        samples = surface.spread(count)
        centres = np.random.default_rng(0).permutation(field.solid.centres)
        solidity = min(1.0, len(centres) * field.solid.cell**3 / surface.area / SOLID_DEPTH)
        inner = centres[: round(solidity * count / 3)]
        shares = [1 / len(samples), solidity / max(len(inner), 1)]
        return cls(
            points=tensor(np.vstack([surface.points[samples], inner]).T),
            weights=tensor(np.repeat(shares, [len(samples), len(inner)])),
            normals=tensor(surface.normals[samples].T),
            samples=samples,
            area=max(surface.area, LEAST_AREA),
            field=field,
            tariff=tariff,
        )

    @property
    def bare(self) -> Tensor:
        """(N,) what each point pays with no part near."""
        return torch.full_like(self.weights, self.tariff.reach)

    @property
    def on_surface(self) -> int:
        """S: how many of the points are."""
        return len(self.samples)
