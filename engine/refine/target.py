"""What the parts must explain: points on the source's surface, points inside it, and free space."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..surface import Surface
from .field import Field

SOLID_DEPTH = 0.06  # a layer this thick under the surface weighs as much as the surface


@dataclass(frozen=True)
class Target:
    points: Tensor  # (3, N): those on the surface first
    weights: Tensor  # (N,) the surface's sum to 1
    normals: Tensor  # (3, S)
    samples: np.ndarray  # (S,) which of the surface's samples these are
    area: float
    tolerance: float  # distances under it are free
    field: Field

    @classmethod
    def of(
        cls, surface: Surface, field: Field, count: int, tolerance: float, device: torch.device
    ) -> "Target":
        rng = np.random.default_rng(0)
        samples = surface.spread(count)
        volume = field.solid.filled.sum() * field.solid.cell**3
        solidity = min(1.0, volume / surface.area / SOLID_DEPTH)
        inner = rng.permutation(field.solid.centres)[: round(solidity * count / 3)]
        weights = [
            np.full(len(samples), 1 / len(samples)),
            np.full(len(inner), solidity / max(len(inner), 1)),
        ]
        arrays = (
            np.vstack([surface.points[samples], inner]).T,
            np.concatenate(weights),
            surface.normals[samples].T,
        )
        points, weights, normals = (
            torch.tensor(np.ascontiguousarray(a), dtype=torch.float32, device=device)
            for a in arrays
        )
        return cls(points, weights, normals, samples, surface.area, tolerance, field)

    @property
    def on_surface(self) -> int:
        """How many of the points are."""
        return len(self.samples)
