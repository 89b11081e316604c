"""The invertible warp from a sphere to a part: coupling layers, then a scale and a pose."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...meshes.cube import cube_grid
from ...primitives import superquadric

RADIUS = 0.25
MOST_LOG_SCALE = 2.0  # of one coupling layer


@dataclass
class Warps:
    """A warp for each of M parts. Any axes may stand before M, and they broadcast.

    Coupling layer `i` of L scales and shifts coordinate `i % 3` by a perceptron of the other two.
    """

    weights: list[Tensor]  # the perceptron's layers: (L, in, out), or (L, M, in, out)
    biases: list[Tensor]  # (L, M, 1, out), through which a part's code acts
    log_scales: Tensor  # (M, 3)
    axes: Tensor  # (M, 3, 3) orthogonal
    centres: Tensor  # (M, 3)

    def forward(self, points: Tensor) -> Tensor:
        """From the sphere's space to the shape's: (N, 3) or (M, N, 3) -> (M, N, 3)."""
        xyz = list(points.expand(*self.centres.shape[:-1], -1, 3).unbind(-1))
        for layer in range(len(self.biases[0])):
            log_scale, shift = self._coupling(layer, xyz)
            xyz[layer % 3] = xyz[layer % 3] * log_scale.exp() + shift
        scaled = torch.stack(xyz, -1) * self.log_scales.exp()[..., None, :]
        return scaled @ self.axes.mT + self.centres[..., None, :]

    def inverse(self, points: Tensor) -> Tensor:
        """(N, 3) or (M, N, 3) -> (M, N, 3)"""
        local = (points - self.centres[..., None, :]) @ self.axes
        xyz = list((local / self.log_scales.exp()[..., None, :]).unbind(-1))
        for layer in reversed(range(len(self.biases[0]))):
            log_scale, shift = self._coupling(layer, xyz)
            xyz[layer % 3] = (xyz[layer % 3] - shift) / log_scale.exp()
        return torch.stack(xyz, -1)

    def levels(self, points: Tensor) -> Tensor:
        """(N, 3) -> (M, N), negative inside a part.

        Near the sphere it is the inverse image's distance from it. Far off it grows only as a
        logarithm, or a thin part would give far points huge gradients.
        """
        squared = self.inverse(points[..., None, :, :]).square().sum(-1)
        return RADIUS / 2 * (squared / RADIUS**2 + 1e-6).log()

    def _coupling(self, layer: int, xyz: list[Tensor]) -> tuple[Tensor, Tensor]:
        values = torch.stack([xyz[(layer + 1) % 3], xyz[(layer + 2) % 3]], -1) / RADIUS
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            values = (functional.silu(values) if depth else values) @ weight[layer] + bias[layer]
        log_scale, shift = values.unbind(-1)
        return MOST_LOG_SCALE * (log_scale / MOST_LOG_SCALE).tanh(), RADIUS * shift


@cache
def sphere_mesh(resolution: int) -> tuple[np.ndarray, np.ndarray]:
    """Vertices (V, 3) on the sphere, and the quads of `cube_grid`. Do not write to them."""
    cube, quads = cube_grid(resolution)
    ball = np.array([RADIUS, RADIUS, RADIUS, 1, 1, 0, 0, 0, 0])
    return superquadric.surface(np, ball, cube), quads
