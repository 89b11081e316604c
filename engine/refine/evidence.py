"""The least-squares problem of each part: which points pull on it, and how hard.

A system is (P, 16, 16): the Hessian of the 15 parameters, with the pull as its last column.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..superquadric import SIZE
from . import cost
from .distance import Probe, Straightened, chunks
from .parts import Parts
from .target import Target


def draw(chances: Tensor, count: int) -> Tensor:
    """(P, N) -> (P, count) indices, evenly spread in proportion to the chances."""
    total = chances.cumsum(1)
    marks = (torch.arange(count, device=chances.device) + 0.5) / count * total[:, -1:]
    return torch.searchsorted(total, marks).clamp_(max=chances.shape[1] - 1)


class Evidence:
    """For each part, a sample of the target's points that matter to it."""

    def __init__(self, parts: Parts, target: Target, rivals: Tensor, count: int) -> None:
        """`rivals` (P, N) is what each point pays without the part."""
        batches = chunks(parts, target.points)
        chances = torch.cat([_chances(parts[some], target, rivals[some]) for some in batches])
        index = draw(chances, count)
        stands_for = chances.sum(1, keepdim=True) / chances.gather(1, index) / count
        self.target = target
        self.points = target.points[:, index].transpose(0, 1)  # (P, 3, count)
        self.weights = target.weights[index] * stands_for
        self.rivals = rivals.gather(1, index)
        self.on_surface = index < target.on_surface

    def systems(self, parts: Parts, blur: float) -> Tensor:
        """The cost, reweighted as squares. Distances under `blur` count as true squares."""
        return torch.cat([self._systems(parts, some, blur) for some in chunks(parts, self.points)])

    def _systems(self, parts: Parts, some: slice, blur: float) -> Tensor:
        parts, target, tariff = parts[some], self.target, self.target.tariff
        count = self.points.shape[2]
        skin, areas = cost.skin(parts)
        protrusion, away = target.field.protrusion(skin)
        areas = (areas + cost.overhang(parts, protrusion)) * (protrusion > 0) / target.area
        probe = Probe(parts, torch.cat([self.points[some], skin], 2))
        normals = probe.normals()
        directions = torch.cat([normals[..., :count], parts.axes.mT @ away], 2)

        distance = probe.distance[:, :count]
        wanted = tariff.penalty(distance.relu()) < self.rivals[some]
        buried = self.on_surface[some] * probe.trust()[:, :count]
        weights = torch.cat(
            [self.weights[some] * torch.where(distance > 0, wanted, buried), areas], 1
        )
        residual = torch.cat([distance, -protrusion], 1)
        error = residual.abs()
        weights = weights * tariff.slope(error) / error.clamp(min=blur)
        weights = weights.where(residual > 0, weights * tariff.severity(error))

        velocity = probe.velocity(directions, (directions * normals).sum(1))
        systems = _least_squares(velocity, residual, weights)
        girths = parts.sizes.sum(1, keepdim=True) - parts.sizes
        systems[:, SIZE, -1] -= 8 * girths * tariff.upkeep / target.area  # the area's gradient
        return systems


def _chances(parts: Parts, target: Target, rivals: Tensor) -> Tensor:
    """(P, N) for near points that the part could win. Each pair of its faces gets an equal
    share, as do the points outside it, or the few at a rod's ends would be missed."""
    near, tariff = Straightened(parts, target.points), target.tariff
    distances = near.box.relu()
    chances = tariff.slope(distances) * (tariff.penalty(distances) < rivals + 0.004)
    chances *= distances < 2 * tariff.reach
    chances[:, target.on_surface :] *= near.box[:, target.on_surface :] > -0.03
    groups = [beyond > near.box - 0.008 for beyond in near.beyond] + [distances > 0.002]
    total = torch.full_like(chances, 1e-10)
    for group in groups:
        members = chances * group
        total.addcdiv_(members, members.sum(1, keepdim=True) + 10)
    return total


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


def _least_squares(velocity: Tensor, residual: Tensor, weights: Tensor) -> Tensor:
    """The systems that move the surface by `residual` (P, N), given `velocity` (P, 15, N)."""
    rows = torch.cat([velocity, residual[:, None]], 1)
    return (rows * weights[:, None]) @ rows.mT
