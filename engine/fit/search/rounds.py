"""The search for structure: propose parts, fit them, choose the best, and fit those together."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..config import SEARCH, SYMMETRY, CostWeights
from ..mixed.layout import Layout
from ..mixed.twins import Offer, Twins
from ..mixed.typed import conformed, type_numbers
from ..optimise.assembly import Assembly
from ..optimise.parts import Parts, dense, leaders
from ..optimise.solver import fit
from ..optimise.target import Target
from . import orbits, proposals
from .choice import Choice, chosen
from .problem import Problem
from .proposals import Proposals


class Found(NamedTuple):
    parts: Parts
    fixed: list[Twins]
    cost_weights: CostWeights  # lenient ones, if the cap was too low

    def is_capped(self, max_parts: int) -> bool:
        """Whether the cap leaves no room for one more orbit."""
        return max_parts > 1 and len(self.parts) + sum(map(len, self.fixed)) + 4 > max_parts


def search(
    target: Target, problem: Problem, start: Layout, progress: Callable[[float], None]
) -> Found:
    others = [Offer.of(twins, target) for twins in (*start.fixed, *problem.offers)]
    choice = Choice(start.assembly(target), others[: len(start.fixed)])
    if not type_numbers(problem.types):
        none = choice.assembly[:0]
        return _found(chosen(choice, none, none.parts.orbits, others, target, 1.0, problem))

    whole = problem.pieces.new_ones(1, target.on_surface)
    segments = torch.cat([whole, problem.pieces, problem.guesses])
    rng, rounds = np.random.default_rng(0), len(SEARCH.discounts)
    found = [proposals.seeded(target, choice.assembly.least_costs(), SEARCH.most_seeds, rng)]
    total, stalled = math.inf, False
    for done, discount in enumerate(SEARCH.discounts):
        discount = 1.0 if stalled else discount
        if done in SEARCH.segment_rounds:
            found.append(proposals.around(segments, target))
        parts, groups = _fitted(Proposals.join(found), target, problem)
        progress((done + 0.5) / rounds)
        offered, groups = _wanted(Assembly.of(parts, target), groups)
        choice = chosen(choice, offered, groups, others, target, discount, problem)
        assembly = choice.assembly.settled(SEARCH.settle_scales)
        if problem.symmetry.rough and done < SEARCH.realigned_rounds and len(assembly.parts):
            askew, assembly = assembly.parts, assembly.realigned()
            problem = replace(problem, symmetry=problem.symmetry.following(askew, assembly.parts))
        choice = replace(choice, assembly=assembly)
        progress((done + 1) / rounds)

        before, total = total, choice.total()
        stalled = before - total < SEARCH.least_gain * target.cost_weights.part
        if done + 1 == rounds or (stalled and discount == 1):
            break
        lenient = target.cost_weights.lenient()
        if done and target.cost_weights != lenient and _starved(choice, problem.max_parts):
            target, total, stalled = replace(target, cost_weights=lenient), math.inf, False
            taken = [others.index(offer) for offer in choice.others]
            others = [Offer.of(offer.twins, target) for offer in others]
            left = target.beside([others[row].point_costs for row in taken])
            choice = Choice(Assembly.of(assembly.parts, left), [others[row] for row in taken])
            offered = Assembly.of(offered.parts, target)
        found = _next_proposals(choice.assembly, offered, rng)
    return _found(choice)


def _wanted(offered: Assembly, groups: Tensor) -> tuple[Assembly, Tensor]:
    """Without the images that land on a locked part or outside the region."""
    target, orbits = offered.target, offered.parts.orbits
    if target.ceiling is None:
        return offered, groups
    savings = (target.uncovered - offered.point_costs).relu() @ target.weights
    best = (savings * (orbits[:, None] == orbits)).amax(1)
    kept = savings >= SEARCH.image_share * best
    return offered[kept], dense(groups[kept])


def _found(choice: Choice) -> Found:
    assembly = choice.assembly
    return Found(assembly.parts, [o.twins for o in choice.others], assembly.target.cost_weights)


def _next_proposals(
    present: Assembly, offered: Assembly, rng: np.random.Generator
) -> list[Proposals]:
    costs, target, found = present.least_costs(), present.target, []
    if len(present.parts):
        found += proposals.changes(present, rng)
        found.append(proposals.contenders(offered, present, SEARCH.contenders))
    seeds = SEARCH.least_seeds + int(costs @ target.weights / SEARCH.seed_cost)
    return [*found, proposals.seeded(target, costs, min(seeds, SEARCH.most_seeds), rng)]


def _starved(choice: Choice, max_parts: int) -> bool:
    """Whether the cap leaves no room for one more orbit, while much of the surface is uncovered."""
    costs = choice.assembly.least_costs()[: choice.assembly.target.on_surface]
    share = (costs > SEARCH.uncovered).float().mean()
    return len(choice) + 4 > max_parts and bool(share > SEARCH.most_uncovered)


def _fitted(found: Proposals, target: Target, problem: Problem) -> tuple[Parts, Tensor]:
    """The proposals fitted and made symmetric, and the offer that each part belongs to."""
    symmetry, capture = problem.symmetry, target.cost_weights.capture
    types = found.offers.new_tensor(type_numbers(problem.types))  # which take turns
    parts = conformed(found.parts, types[found.offers % len(types)])
    cost_without = found.cost_without.clamp(max=capture)
    parts = fit(parts, target, cost_without, SEARCH.rough_scales, SEARCH.rough_samples)

    # Where the source is only roughly symmetric, a part is offered both with and without.
    shares = orbits.symmetric_shares(parts, symmetry, target)
    roughly, wholly = shares > SYMMETRY.rough_share, shares > symmetry.wholly
    again = torch.isin(found.offers, found.offers[(roughly & ~wholly).any(1)])
    valid = torch.cat([roughly, wholly[again]])
    offers = torch.cat([found.offers, found.offers[again] + len(parts)])
    cost_without = torch.cat([cost_without, cost_without[again]]).clamp(max=capture / 2)
    parts = orbits.centred(Parts.join(parts, parts[again]), symmetry, valid)
    parts = fit(parts, target, cost_without, SEARCH.close_scales, SEARCH.close_samples)

    parts, origin = orbits.with_images(parts, symmetry, valid)
    kept = origin.bincount()[origin] < problem.max_parts
    kept[leaders(origin)] = True  # of an orbit that would fill the cap, one part is offered
    return parts[kept], dense(offers[origin[kept]])
