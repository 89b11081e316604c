"""What a set of parts costs, as a mean distance in shares of the diagonal.

A target point's cost is its robust distance to the nearest part. A part's own cost has terms for
the surface points that it buries, the free space that it takes, and its area.
"""

from collections.abc import Callable, Hashable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...ops.batching import submit
from ...primitives.superquadric import deform
from ..config import SOLVER
from .distance import PNorm, signed_distances
from .parts import Parts, are_boxes
from .target import Target

FINE, ROUGH = 20, 10  # samples on each face of a part
LATTICES = {FINE: 9, ROUGH: 3}  # the step across a face for each step along it


@cache
def _cube_samples(count: int, device: torch.device) -> Tensor:
    """(3, 6 * count), face by face, with a different value of each coordinate."""
    steps = np.arange(count)
    lattice = np.stack([steps + 0.5, steps * LATTICES[count] % count + 0.5]) / count * 2 - 1
    top, bottom = np.insert(lattice, 0, 1, 0), np.insert(lattice * [[1], [-1]], 0, -1, 0)
    faces = [np.roll(face, axis, 0) for axis in range(3) for face in (top, bottom)]
    return torch.tensor(np.hstack(faces), dtype=torch.float32, device=device)


def sample_surfaces(parts: Parts, count: int = FINE) -> tuple[Tensor, Tensor]:
    """Points (P, 3, I) on each part, and the area (P, I) that each would stand for, undeformed."""
    cube = _cube_samples(count, parts.shapes.device)
    sizes, profile_exponent, section_exponent, _ = parts.shapes[..., None].split((3, 1, 1, 4), 1)
    x, y, z = cube.abs()
    section = PNorm(x, y, section_exponent)
    profile = PNorm(section.norm, z, profile_exponent)
    unit = cube / profile.norm  # the cube's points, drawn in to the unit shape
    local = torch.stack(deform(torch, parts.shapes, *unit.unbind(1)), 1)

    share_x = profile.share * section.share
    shares = torch.cat([share_x, profile.share - share_x, 1 - profile.share], 1)
    gradient = shares.div_(unit).div_(sizes).square_().sum(1).sqrt_()
    patch = sizes.prod(1) * (4 / count)
    return parts.to_world(local), gradient.mul_(patch).div_(profile.norm[:, 0] ** 3)


def overhang(parts: Parts, protrusion: Tensor) -> Tensor:
    """(P, I) the area that hangs out with each surface sample. A thin plate's rim has next
    to no area itself, but drags the plate's faces along."""
    pairs = protrusion.unflatten(1, (3, -1))  # of opposite faces
    longest = parts.sizes.roll(1, 1).maximum(parts.sizes.roll(2, 1)) * (4 / pairs.shape[2])
    return (pairs * longest[..., None]).flatten(1)


def costs(parts: Parts, target: Target) -> tuple[Tensor, Tensor]:
    """Each point's cost for each part (P, N), and each part's own cost (P,)."""
    if not len(parts):
        return target.weights.new_zeros(0, len(target.weights)), target.weights.new_zeros(0)
    return submit(Costing(parts, target))


class Costing(NamedTuple):
    parts: Parts
    target: Target

    def key(self) -> Hashable:
        return self.target.key()

    def run(self) -> tuple[Tensor, Tensor]:
        return _costs(*self)

    @staticmethod
    def run_all(calls: list["Costing"]) -> list[tuple[Tensor, Tensor]]:
        counts = [len(call.parts) for call in calls]
        target = Target.stack([call.target for call in calls], counts)
        point_costs, own = _costs(Parts.stack([call.parts for call in calls]), target)
        results = zip(calls, point_costs.split(counts), own.split(counts), strict=True)
        return [
            (point_costs[:, : len(call.target.weights)], own) for call, point_costs, own in results
        ]


def _costs(parts: Parts, target: Target) -> tuple[Tensor, Tensor]:
    distances = signed_distances(parts, target.points)
    surfaces, core = sample_surfaces(parts), _core(parts)
    costs = part_costs(target, distances, *surfaces, *core, partial(overhang, parts))
    if target.openings.shape[-1]:
        plates = parts.sizes.amin(1) < SOLVER.plate
        filled = opening_costs(target, signed_distances(parts, target.openings[..., :3, :]), plates)
        filled = filled.where(~plates, SOLVER.plate_factor * filled)
        costs += filled * ~are_boxes(parts.shapes)  # a box is carved afterwards
    return target.cost_weights.underfill_cost(distances), costs


def opening_costs(target: Target, distances: Tensor, plates: Tensor | None = None) -> Tensor:
    """(P,) for filling the source's openings, from their points' distances (P, V). An opening
    matters however little area it has. `plates` (P,) are so thin that they fill it from beside."""
    margins, counts = target.openings[..., 3, :], target.openings[..., 7, :]
    held = margins.clamp(max=0)
    margins = held if plates is None else margins.where(plates[:, None], held)
    filled = ((margins - distances) / SOLVER.opening_ramp).clamp_(0, 1)
    return (filled * counts).sum(1) * (target.cost_weights.opening * target.cost_weights.part)


def part_costs(
    target: Target,
    distances: Tensor,
    samples: Tensor,
    areas: Tensor,
    core: Tensor,
    volumes: Tensor,
    overhang: Callable[[Tensor], Tensor] = torch.zeros_like,
) -> Tensor:
    """(P,) for parts of any type, from the target's points' distances (P, N), samples on their
    surfaces (P, 3, I) with areas (P, I), and points inside them (P, 3, C) with volumes (P,)."""
    weights, count = target.cost_weights, areas.shape[1]
    surface = slice(target.on_surface)
    buried = (weights.overfill_cost(-distances[:, surface]) * target.weights[..., surface]).sum(1)
    found = target.field.query(torch.cat([samples, core], 2))
    protrusion, bulk = found.protrusion[:, :count], found.protrusion[:, count:]
    protruding = weights.overfill_cost(protrusion) * (areas + overhang(protrusion))
    area = areas * (weights.area + weights.hidden_area * (1 - found.outside[:, :count]))
    filling = weights.overfill_cost(bulk).mean(1) * volumes / SOLVER.solid_depth
    return buried + ((protruding + area).sum(1) + filling) / target.area[:, 0]


def _core(parts: Parts) -> tuple[Tensor, Tensor]:
    """Points (P, 3, I) well inside each part, and roughly its volume (P,)."""
    cube = _cube_samples(FINE, parts.shapes.device)[:, ::4]
    ball = cube / cube.norm(dim=0) * torch.linspace(0.9, 0.3, 5, device=cube.device).repeat(6)
    local = torch.stack(deform(torch, parts.shapes, *ball[:, None]), 1)
    return parts.to_world(local), 6 * parts.sizes.prod(1)


def two_best(point_costs: Tensor, bare: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each point's least and second-least cost (N,), and a 1 in the rows of `point_costs` (P, N)
    that have the least. `bare` (N,) is a point's cost with no part."""
    point_costs = torch.cat([point_costs, bare[None]])
    best = point_costs.amin(0)
    wins = point_costs.clone().eq_(best)
    second = point_costs.add_(wins).amin(0).clamp_(max=bare)  # no cost comes near 1
    return best, second.lerp_(best, wins.sum(0).gt_(1)), wins[:-1]
