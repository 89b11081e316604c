"""The least-squares problem of each part: its residuals and their weights.

A system is (P, 16, 16): the Hessian of the 15 parameters, and then the negative gradient.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from ...ops.masks import above, below
from ...primitives.superquadric import SIZE
from ..config import SOLVER
from . import cost
from .distance import DistanceQuery, Straightened, chunks
from .parts import Parts
from .target import Target


def draw(chances: Tensor, count: int) -> Tensor:
    """(P, N) -> (P, count) indices, evenly spread in proportion to the chances."""
    total = chances.cumsum(1)
    marks = (torch.arange(count, device=chances.device) + 0.5) / count * total[:, -1:]
    return torch.searchsorted(total, marks).clamp_(max=chances.shape[1] - 1)


class NormalEquations:
    """For each part, a sample of the target's points that matter to it."""

    def __init__(self, parts: Parts, target: Target, cost_without: Tensor, count: int) -> None:
        """`cost_without` (P, N) is each point's cost without the part."""
        step = max(1, target.on_surface // (SOLVER.candidates * count))
        batches = chunks(parts, target.points[..., ::step].contiguous())
        chances = torch.cat(
            [
                _chances(some, own, cost_without[rows, ::step], target, step)
                for rows, some, own in batches
            ]
        )
        index = draw(chances, count)
        stands_for = chances.sum(1, keepdim=True) / chances.gather(1, index) * (step / count)
        index *= step
        self.target = target
        self.points = target.points.expand(len(parts), 3, -1).gather(
            2, index[:, None].expand(-1, 3, -1)
        )
        self.weights = target.weights.expand_as(cost_without).gather(1, index) * stands_for
        self.cost_without = cost_without.gather(1, index)
        self.on_surface = (index < target.on_surface).float()

    def systems(self, parts: Parts, robust_scale: float) -> Tensor:
        """The cost, reweighted as squares. Distances under `robust_scale` count as true squares."""
        target, cost_weights, count = self.target, self.target.cost_weights, self.points.shape[2]
        samples, areas = cost.sample_surfaces(parts, cost.ROUGH if count < 100 else cost.FINE)
        seen = target.field.query(samples)
        areas += cost.overhang(parts, seen.protrusion)
        areas.mul_(seen.protrusion.sign()).div_(target.area)
        query = DistanceQuery(parts, torch.cat([self.points, samples], 2))
        normals = query.normals()
        directions = torch.cat([normals[..., :count], parts.axes.mT.bmm(seen.away())], 2)

        distance = query.distance[:, :count]
        wanted = below(cost_weights.penalty(distance.relu()), self.cost_without)
        buried = query.trust()[:, :count] * self.on_surface
        weights = torch.cat([buried.lerp_(wanted, above(distance, 0)).mul_(self.weights), areas], 1)
        residual = torch.cat([distance, -seen.protrusion], 1)
        error = residual.abs()
        weights.mul_(cost_weights.derivative(error)).div_(error.clamp(min=robust_scale))
        weights = (
            cost_weights.overfill_factor(error).mul_(weights).lerp_(weights, above(residual, 0))
        )

        jacobian = query.jacobian(directions, normals.mul_(directions).sum(1))
        systems = _least_squares(jacobian, residual, weights)
        sizes = parts.sizes
        girths = sizes.sum(1, keepdim=True) - sizes
        systems[:, SIZE, -1].addcdiv_(
            girths, target.area, value=-8 * cost_weights.area
        )  # area's gradient
        return systems


def _chances(
    parts: Parts, points: Tensor, cost_without: Tensor, target: Target, step: int
) -> Tensor:
    """(P, N) for near points that the part could win, among each `step`th of the target's. Each
    pair of its faces gets an equal share, as do the points outside it, or the few at a rod's ends
    would be missed."""
    near, cost_weights = Straightened(parts, points), target.cost_weights
    distances = near.box.relu()
    chances = below(cost_weights.penalty(distances) - SOLVER.contested, cost_without[:, None])
    chances.mul_(cost_weights.derivative(distances)).mul_(
        below(distances, 2 * cost_weights.truncation)
    )
    inner = slice(math.ceil(target.on_surface / step), None)
    chances[..., inner] *= above(near.box[..., inner], -SOLVER.deepest_pull)
    faces = torch.cat([near.sides, near.ends], 1).gt_(near.box - SOLVER.edge_width)
    members = torch.cat([faces, distances.gt_(SOLVER.outside_margin)], 1).mul_(chances)
    return members.div_(members.sum(2, keepdim=True) + 10 / step).sum(1).add_(1e-10)


@dataclass(frozen=True)
class PointConstraints:
    """Points that parts must hold, some way under their surfaces."""

    points: Tensor  # (3, J)
    strengths: Tensor  # (P, J)
    depths: Tensor  # (P,)

    def systems(self, parts: Parts) -> Tensor:
        query = DistanceQuery(parts, self.points)
        residual = (query.distance + self.depths[:, None]).relu()
        jacobian = query.jacobian(query.normals(), torch.ones_like(residual))
        return _least_squares(jacobian, residual, self.strengths * (residual > 0))


def _least_squares(jacobian: list[Tensor], residual: Tensor, weights: Tensor) -> Tensor:
    """The systems that move the surface by `residual` (P, N), given a query's `jacobian`."""
    rows = torch.cat([*jacobian, residual[:, None]], 1)
    return (rows * weights[:, None]) @ rows.mT
