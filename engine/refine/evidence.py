"""The least-squares problem of each part: which points pull on it, and how hard.

A system is (P, 16, 16): the Hessian of the 15 parameters, with the pull as its last column.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from ..superquadric import SIZE
from . import cost
from .distance import Probe, Straightened, chunks
from .masks import above, below
from .parts import Parts
from .target import Target

CANDIDATES = 14  # surface points that are considered for each one drawn, at least


def draw(chances: Tensor, count: int) -> Tensor:
    """(P, N) -> (P, count) indices, evenly spread in proportion to the chances."""
    total = chances.cumsum(1)
    marks = (torch.arange(count, device=chances.device) + 0.5) / count * total[:, -1:]
    return torch.searchsorted(total, marks).clamp_(max=chances.shape[1] - 1)


class Evidence:
    """For each part, a sample of the target's points that matter to it."""

    def __init__(self, parts: Parts, target: Target, rivals: Tensor, count: int) -> None:
        """`rivals` (P, N) is what each point pays without the part."""
        step = max(1, target.on_surface // (CANDIDATES * count))
        batches = chunks(parts, target.points[..., ::step].contiguous())
        chances = torch.cat(
            [_chances(some, own, rivals[rows, ::step], target, step) for rows, some, own in batches]
        )
        index = draw(chances, count)
        stands_for = chances.sum(1, keepdim=True) / chances.gather(1, index) * (step / count)
        index *= step
        self.target = target
        self.points = target.points.expand(len(parts), 3, -1).gather(
            2, index[:, None].expand(-1, 3, -1)
        )
        self.weights = target.weights.expand_as(rivals).gather(1, index) * stands_for
        self.rivals = rivals.gather(1, index)
        self.on_surface = (index < target.on_surface).float()

    def systems(self, parts: Parts, blur: float) -> Tensor:
        """The cost, reweighted as squares. Distances under `blur` count as true squares."""
        target, tariff, count = self.target, self.target.tariff, self.points.shape[2]
        skin, areas = cost.skin(parts, cost.ROUGH if count < 100 else cost.FINE)
        seen = target.field.see(skin)
        areas += cost.overhang(parts, seen.protrusion)
        areas.mul_(seen.protrusion.sign()).div_(target.area)
        probe = Probe(parts, torch.cat([self.points, skin], 2))
        normals = probe.normals()
        directions = torch.cat([normals[..., :count], parts.axes.mT.bmm(seen.away())], 2)

        distance = probe.distance[:, :count]
        wanted = below(tariff.penalty(distance.relu()), self.rivals)
        buried = probe.trust()[:, :count] * self.on_surface
        weights = torch.cat([buried.lerp_(wanted, above(distance, 0)).mul_(self.weights), areas], 1)
        residual = torch.cat([distance, -seen.protrusion], 1)
        error = residual.abs()
        weights.mul_(tariff.slope(error)).div_(error.clamp(min=blur))
        weights = tariff.severity(error).mul_(weights).lerp_(weights, above(residual, 0))

        velocity = probe.velocity(directions, normals.mul_(directions).sum(1))
        systems = _least_squares(velocity, residual, weights)
        sizes = parts.sizes
        girths = sizes.sum(1, keepdim=True) - sizes
        systems[:, SIZE, -1].addcdiv_(
            girths, target.area, value=-8 * tariff.upkeep
        )  # area's gradient
        return systems


def _chances(parts: Parts, points: Tensor, rivals: Tensor, target: Target, step: int) -> Tensor:
    """(P, N) for near points that the part could win, among each `step`th of the target's. Each
    pair of its faces gets an equal share, as do the points outside it, or the few at a rod's ends
    would be missed."""
    near, tariff = Straightened(parts, points), target.tariff
    distances = near.box.relu()
    chances = below(tariff.penalty(distances) - 0.004, rivals[:, None])
    chances.mul_(tariff.slope(distances)).mul_(below(distances, 2 * tariff.reach))
    inner = slice(math.ceil(target.on_surface / step), None)
    chances[..., inner] *= above(near.box[..., inner], -0.03)
    faces = torch.cat([near.sides, near.ends], 1).gt_(near.box - 0.008)
    members = torch.cat([faces, distances.gt_(0.002)], 1).mul_(chances)
    return members.div_(members.sum(2, keepdim=True) + 10 / step).sum(1).add_(1e-10)


@dataclass(frozen=True)
class Pins:
    """Points that parts must hold, some way under their surfaces."""

    points: Tensor  # (3, J)
    strengths: Tensor  # (P, J)
    depths: Tensor  # (P,)

    def systems(self, parts: Parts) -> Tensor:
        probe = Probe(parts, self.points)
        residual = (probe.distance + self.depths[:, None]).relu()
        velocity = probe.velocity(probe.normals(), torch.ones_like(residual))
        return _least_squares(velocity, residual, self.strengths * (residual > 0))


def _least_squares(velocity: list[Tensor], residual: Tensor, weights: Tensor) -> Tensor:
    """The systems that move the surface by `residual` (P, N), given a probe's `velocity`."""
    rows = torch.cat([*velocity, residual[:, None]], 1)
    return (rows * weights[:, None]) @ rows.mT
