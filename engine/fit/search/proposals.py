"""Parts to try: in place of the present ones, and where these fit badly."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from ...ops.masks import below
from ...primitives.superquadric import EXPONENTS
from ..config import SEARCH
from ..optimise.assembly import Assembly
from ..optimise.distance import box_distances
from ..optimise.normal_equations import draw
from ..optimise.parts import Parts, dense, group_min, leaders, membership
from ..optimise.target import Target
from .boxes import boxes_around, grown, shaped


@dataclass(frozen=True)
class Proposals:
    parts: Parts
    cost_without: Tensor  # (P, N) each point's cost without the part, and without what it replaces
    offers: Tensor  # (P,) parts of one offer are taken together or not at all

    @classmethod
    def single(cls, parts: Parts, cost_without: Tensor) -> "Proposals":
        offers = torch.arange(len(parts), device=cost_without.device)
        return cls(parts, cost_without.expand(len(parts), -1), offers)

    @classmethod
    def join(cls, batches: list["Proposals"]) -> "Proposals":
        firsts = np.cumsum([0, *(len(batch.parts) for batch in batches[:-1])])
        return cls(
            Parts.join(*(batch.parts for batch in batches)),
            torch.cat([batch.cost_without for batch in batches]),
            torch.cat([dense(b.offers) + first for b, first in zip(batches, firsts, strict=True)]),
        )


def around(sets: Tensor, target: Target) -> Proposals:
    """For each set of surface points (P, S), a rod and a disc: z the longest and the shortest."""
    boxes = boxes_around(sets, target)
    discs = _rounded(boxes.rolled(torch.ones_like(boxes.kinds)))
    wanted = box_distances(boxes, target.points) < 0
    wanted[:, : target.on_surface] = sets
    return Proposals.single(
        shaped(Parts.join(boxes, discs), sets.repeat(2, 1), target),
        target.uncovered * wanted.repeat(2, 1),
    )


def seeded(target: Target, point_costs: Tensor, count: int, rng: np.random.Generator) -> Proposals:
    """Boxes grown from balls of many sizes, where the points' costs (N,) are highest."""
    points, surface_costs = target.points[:, : target.on_surface], point_costs[: target.on_surface]
    chances = surface_costs**1.5 * point_costs.new_tensor(rng.random(target.on_surface)) + 1e-12
    seeds = draw(chances[None], count)[0]
    radii = point_costs.new_tensor(
        np.exp(
            rng.uniform(
                np.log(SEARCH.least_seed_radius), np.log(SEARCH.greatest_seed_radius), count
            )
        )
    )[:, None]
    middles = points.T[seeds] - target.normals.T[seeds] * radii * 0.3
    offsets = points - middles[..., None]  # (P, 3, S)
    sets = offsets.square().sum(1) < radii**2
    # Leave out what faces the seed across a gap, and what is explained far better.
    sets &= (offsets * target.normals).sum(1) > -0.1 * radii
    sets &= surface_costs > SEARCH.seed_contrast * surface_costs[seeds, None]
    sets[torch.arange(count), seeds] = True
    boxes = grown(boxes_around(sets, target), target)
    return Proposals.single(_varied(boxes, rng), point_costs)


def changes(present: Assembly, rng: np.random.Generator) -> list[Proposals]:
    """For each orbit: a fresh start, a split, growth, a merge, and its neighbours in its place."""
    parts, point_costs, target = present.parts, present.point_costs, present.target
    heads, orbits = leaders(parts.orbits), membership(parts.orbits)
    surface_costs = point_costs[:, : target.on_surface]
    least = present.least_costs()[: target.on_surface]
    owned = (surface_costs == least) & (
        surface_costs < SEARCH.owned * target.cost_weights.truncation
    )
    cost_without = present.without(orbits)

    whole = torch.tensor(rng.random((len(heads), 1)) < 0.5, device=point_costs.device)
    sets = (orbits.float() @ owned.float() > 0).where(whole, owned[heads])
    # Only the parts that fit worst are split.
    misfit = owned[heads].float() @ least / target.on_surface + present.part_costs[heads]
    misfit *= misfit.new_tensor(rng.random(len(heads)))
    worst = misfit.topk(math.ceil(SEARCH.split_share * len(heads))).indices
    found = [
        Proposals.single(_varied(parts[heads].alone(), rng, (0, 0.5, 0.5)), cost_without),
        Proposals.single(_guesses(sets, target, rng), cost_without),
        _splits(parts[heads[worst]], owned[heads[worst]], cost_without[worst], target, rng),
    ]
    larger = grown(parts[heads].alone(), target)
    larger = larger[larger.sizes.prod(1) > SEARCH.least_growth * parts.sizes[heads].prod(1)]
    if len(larger):
        wanted = below(box_distances(larger, target.points), SEARCH.covered)
        found.append(Proposals.single(larger, target.uncovered * wanted))

    near = box_distances(parts[heads], target.points[:, : target.on_surface]) < SEARCH.merge_gap
    contact = near.float() @ owned.float().T  # (O, P)
    contact[torch.arange(len(heads)), heads] = 0
    girths = (parts.sizes.sort().values[:, :2] + 0.003).log()
    alike = (girths[heads, None] - girths).abs().sum(2).neg().exp()
    luck = contact.sqrt() * alike * contact.new_tensor(rng.random(contact.shape))
    touching, others = luck.topk(min(SEARCH.merges, len(parts)), 1)
    orbit, rank = (touching > 0).nonzero().T
    if len(orbit):
        other = others[orbit, rank]
        cost_without = present.without(orbits[orbit] | (parts.orbits[other, None] == parts.orbits))
        merged = _guesses(owned[heads[orbit]] | owned[other], target, rng)
        found += [
            Proposals.single(merged, cost_without),
            Proposals(parts[other].alone(), cost_without, orbit),
        ]
    return found


def contenders(offered: Assembly, present: Assembly, count: int) -> Proposals:
    """Parts that lost, but nearly replace several present ones. They deserve more fitting."""
    surface = slice(present.target.on_surface)
    orbits = membership(present.parts.orbits)
    point_costs = group_min(present.point_costs, dense(present.parts.orbits))[:, surface]
    owned = (point_costs == point_costs.amin(0)).float()
    covering = (
        group_min(offered.point_costs, dense(offered.parts.orbits))[:, surface]
        < point_costs.amin(0) + SEARCH.covered
    )
    replaces = covering.float() @ owned.T > SEARCH.replaced_share * owned.sum(
        1
    )  # (offered orbits, present orbits)
    removed = replaces.float() @ orbits.float() > 0
    members = membership(offered.parts.orbits).float()
    fewer = removed.sum(1) - members.sum(1)
    excess = (members @ offered.part_costs - removed.float() @ present.part_costs).clamp(min=0)
    best = (fewer / (excess + 1e-4)).topk(min(count, len(fewer))).indices
    heads = offered.parts[leaders(offered.parts.orbits)[best]]
    return Proposals.single(heads.alone(), present.without(removed[best]))


def _guesses(sets: Tensor, target: Target, rng: np.random.Generator) -> Parts:
    return shaped(_varied(boxes_around(sets, target), rng), sets, target)


def _varied(
    parts: Parts, rng: np.random.Generator, chances: tuple[float, ...] = (0.55, 0.3, 0.15)
) -> Parts:
    """With z kept, or x or y in its place, by these chances. Some get a round section."""
    parts = parts.rolled(parts.kinds.new_tensor(rng.choice(3, len(parts), p=chances)))
    return _rounded(parts).where(parts.free.new_tensor(rng.random(len(parts)) < 0.5), parts)


def _rounded(parts: Parts) -> Parts:
    shapes = parts.shapes.clone()
    shapes[:, EXPONENTS] = shapes.new_tensor([0.2, 0.9])
    return replace(parts, shapes=shapes)


def _splits(
    parts: Parts, owned: Tensor, cost_without: Tensor, target: Target, rng: np.random.Generator
) -> Proposals:
    """Cut each part's points in two across one of its axes, most often a long one."""
    rows = torch.arange(len(parts), device=owned.device)
    axis = (parts.sizes * cost_without.new_tensor(rng.random((len(parts), 3)))).argmax(1)
    cut = parts.sizes[rows, axis] * cost_without.new_tensor(rng.uniform(-0.6, 0.6, len(parts)))
    above = parts.to_local(target.points)[rows, axis] > cut[:, None]
    sides = torch.cat([above, ~above])
    halves = _guesses(owned.repeat(2, 1) & sides[:, : target.on_surface], target, rng)
    return Proposals(halves, cost_without.repeat(2, 1) * sides, rows.repeat(2))
