"""The search for structure: propose parts, fit them, choose the best, and fit those together."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from . import cost, orbits, proposals
from .assembly import Assembly
from .parts import Parts, dense, group_min, membership
from .proposals import Proposals
from .selection import Offers, select
from .solver import fit
from .symmetry import Symmetry
from .target import Target

# The price of a part in each round, as a share of the full one. Cheap parts come first, because
# a part often earns its price only once its neighbours have made room for it.
DISCOUNTS = (0.7, 0.5, 0.5, 0.7, 1.0, 1.0, 1.0)
TWIN = 0.6  # the price of each further twin, as a share of the first's
ROUGHLY, WHOLLY = 0.7, 0.93
SEEDS = 24
AGAIN = (2,)
CONTENDERS = 8
STEPS = 9
SIGHT = (0.016, 0.008)
BLUR = (0.008, 0.005, 0.003)
DRAWS = 128
JOINT = (0.004, 0.002)


@dataclass(frozen=True)
class Problem:
    target: Target
    symmetry: Symmetry
    price: float  # of one part, in units of the cost
    most_parts: int


def search(problem: Problem, segments: Tensor, progress: Callable[[float], None]) -> Assembly:
    """`segments` (K, S) are sets of surface points that may each be a part."""
    target, rng = problem.target, np.random.default_rng(0)
    unpaid = torch.full_like(target.weights, cost.REACH)
    found = [
        proposals.around(segments, target, unpaid),
        proposals.seeded(target, unpaid, 2 * SEEDS, rng),
    ]
    present = None
    for done, discount in enumerate(DISCOUNTS):
        parts, offers = _fitted(Proposals.join(found), problem)
        progress((done + 0.5) / len(DISCOUNTS))
        offered = Assembly.of(parts, target)
        present = choose(present, offered, offers, problem, discount).settled(JOINT)
        progress((done + 1) / len(DISCOUNTS))
        found = [
            *proposals.changes(present, rng),
            proposals.contenders(offered, present, CONTENDERS),
            proposals.seeded(target, present.paid.amin(0), SEEDS, rng),
        ]
        if done in AGAIN:
            found.append(proposals.around(segments, target, unpaid))
    assert present is not None
    return present


def _fitted(found: Proposals, problem: Problem) -> tuple[Parts, Tensor]:
    """The proposals fitted and made symmetric, and the offer that each part belongs to."""
    target, symmetry = problem.target, problem.symmetry
    parts = fit(found.parts, target, found.rivals.clamp(max=SIGHT[0]), BLUR, DRAWS)
    # Where the source is only roughly symmetric, a part is offered both with and without.
    shares = orbits.symmetric_shares(parts, symmetry, target)
    again = ((shares > ROUGHLY) & (shares < WHOLLY)).any(1)
    again = torch.isin(found.offers, found.offers[again])
    valid = torch.cat([shares > ROUGHLY, shares[again] > WHOLLY])
    offers = torch.cat([found.offers, found.offers[again] + len(parts)])
    rivals = torch.cat([found.rivals, found.rivals[again]])
    parts = orbits.centred(Parts.join(parts, parts[again]), symmetry, valid)
    parts = fit(parts, target, rivals.clamp(max=SIGHT[1]), [0.003], 192)
    parts, origin = orbits.with_images(parts, symmetry, valid)
    return parts, dense(offers[origin])


def choose(
    present: Assembly | None, offered: Assembly, offers: Tensor, problem: Problem, discount: float
) -> Assembly:
    """The best mix of the present orbits and the offers."""
    parts, paid, own, start = offered.parts, offered.paid, offered.own, 0
    if present is not None:
        start = len(present.parts.orbits.unique())
        offers = torch.cat([dense(present.parts.orbits), offers + start])
        parts = Parts.join(present.parts, parts)
        paid, own = torch.cat([present.paid, paid]), torch.cat([present.own, own])
    weights, members = problem.target.weights, membership(offers).float()
    twins = (parts.orbits[:, None] == parts.orbits).sum(1)
    prices = own + discount * problem.price * (TWIN + (1 - TWIN) / twins)
    table = Offers(
        group_min(paid, offers) * weights, members @ prices, members.sum(1), cost.REACH * weights
    )
    kept = torch.isin(
        offers, offers.new_tensor(select(table, list(range(start)), problem.most_parts))
    )
    return Assembly(Parts.join(parts[kept]), problem.target, paid[kept], own[kept])
