"""The search for structure: propose parts, fit them, choose the best, and fit those together."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from . import orbits, proposals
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
SEGMENT_ROUNDS = (0, 3)  # in which the segments are proposed
TWIN = 0.6  # the price of each further twin, as a share of the first's
CROSSWISE = 0.3  # more for a rod whose z runs across it, since sliders would bend it sideways
SEEDS = 24
CONTENDERS = 8
ROUGHLY, WHOLLY = 0.7, 0.93  # the share of a part's surroundings that is symmetric
STARVED = 0.02  # the share of the surface that may be left bare at the cap


def search(
    target: Target,
    symmetry: Symmetry,
    segments: Tensor,
    most_parts: int,
    progress: Callable[[float], None],
) -> Assembly:
    """`segments` (K, S) are sets of surface points that may each be a part."""
    rng = np.random.default_rng(0)
    bare = torch.full_like(target.weights, target.tariff.reach)
    found = [proposals.seeded(target, bare, 2 * SEEDS, rng)]
    assembly = Assembly.of(found[0].parts[:1], target)[:0]  # no parts yet
    for done, discount in enumerate(DISCOUNTS):
        if done in SEGMENT_ROUNDS:
            found.append(proposals.around(segments, target))
        parts, offers = _fitted(Proposals.join(found), target, symmetry)
        progress((done + 0.5) / len(DISCOUNTS))
        offered = Assembly.of(parts, target)
        assembly = _chosen(assembly, offered, offers, discount, most_parts).settled((0.004, 0.002))
        progress((done + 1) / len(DISCOUNTS))
        if done + 1 == len(DISCOUNTS):
            break
        if done and target.tariff != target.tariff.lenient() and _starved(assembly, most_parts):
            target = replace(target, tariff=target.tariff.lenient())
            assembly, offered = (Assembly.of(a.parts, target) for a in (assembly, offered))
        found = [
            *proposals.changes(assembly, rng),
            proposals.contenders(offered, assembly, CONTENDERS),
            proposals.seeded(target, assembly.paid.amin(0), SEEDS, rng),
        ]
    return assembly


def pruned(assembly: Assembly) -> Assembly:
    """Without the orbits that add next to nothing."""
    table = _offers(assembly, dense(assembly.parts.orbits), min(DISCOUNTS))
    everything = list(range(len(table.prices)))
    return _only(
        assembly, dense(assembly.parts.orbits), select(table, everything, len(assembly.parts))
    )


def _starved(assembly: Assembly, most_parts: int) -> bool:
    """Whether the cap leaves no room for one more orbit, while much of the surface is bare."""
    bare = assembly.paid[:, : assembly.target.on_surface].amin(0) > 0.015
    return len(assembly.parts) + 4 > most_parts and bool(bare.float().mean() > STARVED)


def _fitted(found: Proposals, target: Target, symmetry: Symmetry) -> tuple[Parts, Tensor]:
    """The proposals fitted and made symmetric, and the offer that each part belongs to."""
    rivals = found.rivals.clamp(max=target.tariff.sight)
    parts = fit(found.parts, target, rivals, (0.008, 0.005, 0.003), draws=128)
    # Where the source is only roughly symmetric, a part is offered both with and without.
    shares = orbits.symmetric_shares(parts, symmetry, target)
    again = torch.isin(found.offers, found.offers[((shares > ROUGHLY) & (shares < WHOLLY)).any(1)])
    valid = torch.cat([shares > ROUGHLY, shares[again] > WHOLLY])
    offers = torch.cat([found.offers, found.offers[again] + len(parts)])
    rivals = torch.cat([rivals, rivals[again]]).clamp(max=target.tariff.sight / 2)
    parts = orbits.centred(Parts.join(parts, parts[again]), symmetry, valid)
    parts = fit(parts, target, rivals, [0.003], draws=192)
    parts, origin = orbits.with_images(parts, symmetry, valid)
    return parts, dense(offers[origin])


def _chosen(
    present: Assembly, offered: Assembly, offers: Tensor, discount: float, most_parts: int
) -> Assembly:
    """The best mix of the offers and the present orbits."""
    pool, start = present + offered, len(present.parts.orbits.unique())
    offers = torch.cat([dense(present.parts.orbits), offers + start])
    return _only(pool, offers, select(_offers(pool, offers, discount), [*range(start)], most_parts))


def _offers(pool: Assembly, offers: Tensor, discount: float) -> Offers:
    weights, tariff, members = pool.target.weights, pool.target.tariff, membership(offers).float()
    twins = (pool.parts.orbits[:, None] == pool.parts.orbits).sum(1)
    sizes, order = pool.parts.sizes.sort()
    crosswise = (sizes[:, 2] > 3 * sizes[:, 1]) & (order[:, 2] != 2)
    shares = TWIN + (1 - TWIN) / twins + CROSSWISE * crosswise
    prices = pool.own + discount * tariff.price * shares
    paid = group_min(pool.paid, offers) * weights
    return Offers(paid, members @ prices, members.sum(1), tariff.reach * weights)


def _only(pool: Assembly, offers: Tensor, chosen: list[int]) -> Assembly:
    return pool[torch.isin(offers, offers.new_tensor(chosen))]
