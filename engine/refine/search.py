"""The search for structure: propose parts, fit them, choose the best, and fit those together."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from ..superquadric import BEND, TAPER
from . import orbits, proposals
from .assembly import Assembly
from .parts import Parts, dense, group_min, leaders, membership
from .proposals import Proposals
from .selection import Offers, select
from .solver import fit
from .symmetry import Symmetry
from .target import Target

# The price of a part in each round, as a share of the full one. Cheap parts come first, because
# a part often earns its price only once its neighbours have made room for it.
DISCOUNTS = (0.4, 0.3, 0.3, 0.3, 0.5, 0.7, 1.0)
STALLED = 1.0  # parts' prices: a round that gains less is followed by a last one at the full price
ROUGH, CLOSE, SETTLE = (0.005, 0.003), (0.002,), (0.003, 0.002)  # the blurs of a round's fits
REALIGNED = 3  # rounds after which rough mirror planes follow the parts
SEGMENT_ROUNDS = (0, 2)  # in which the segments are proposed
TWIN = 0.6  # the price of each further twin, as a share of the first's
CROSSWISE = 0.3  # more for a rod whose z runs across it, since sliders would bend it sideways
DEFORMED = 0.5  # more for each unit of taper and each radian of bend, up to a half of either
CUTTING = 6e-3  # for the area of a small loose piece that a part takes without the rest
SMALL_PIECE = 0.15  # of the surface
LEAST_SEEDS, MOST_SEEDS = 3, 32
SEED_COST = 3e-5  # a round has one more seed for each so much that the points pay
CONTENDERS = 12
STARVED = 0.02  # the share of the surface that may be left bare at the cap


@dataclass(frozen=True)
class Problem:
    symmetry: Symmetry
    pieces: Tensor  # (K, S) the target's surface points in each of the source's loose pieces
    guesses: Tensor  # (K, S) other sets that may each be a part
    most_parts: int
    boxes: bool  # whether every part must be a plain box


def search(target: Target, problem: Problem, progress: Callable[[float], None]) -> Assembly:
    whole = problem.pieces.new_ones(1, target.on_surface)
    segments = torch.cat([whole, problem.pieces, problem.guesses])
    rng = np.random.default_rng(0)
    found = [proposals.seeded(target, target.bare, MOST_SEEDS, rng)]
    assembly = Assembly.of(found[0].parts[:1], target)[:0]  # no parts yet
    total, stalled = math.inf, False
    for done, discount in enumerate(DISCOUNTS):
        discount = 1.0 if stalled else discount
        if done in SEGMENT_ROUNDS:
            found.append(proposals.around(segments, target))
        parts, offers = _fitted(Proposals.join(found), target, problem)
        progress((done + 0.5) / len(DISCOUNTS))
        offered = Assembly.of(parts, target)
        assembly = _chosen(assembly, offered, offers, discount, problem).settled(SETTLE)
        if problem.symmetry.rough and done < REALIGNED:
            askew, assembly = assembly.parts, assembly.realigned()
            problem = replace(problem, symmetry=problem.symmetry.following(askew, assembly.parts))
        progress((done + 1) / len(DISCOUNTS))
        before, total = total, assembly.total() + float(_prices(assembly).sum())
        stalled = before - total < STALLED * target.tariff.price
        if done + 1 == len(DISCOUNTS) or (stalled and discount == 1):
            break
        if (
            done
            and target.tariff != target.tariff.lenient()
            and _starved(assembly, problem.most_parts)
        ):
            target = replace(target, tariff=target.tariff.lenient())
            assembly, offered = (Assembly.of(a.parts, target) for a in (assembly, offered))
            total, stalled = math.inf, False
        paid = assembly.paid.amin(0)
        seeds = min(MOST_SEEDS, LEAST_SEEDS + int(paid @ target.weights / SEED_COST))
        found = [
            *proposals.changes(assembly, rng),
            proposals.contenders(offered, assembly, CONTENDERS),
            proposals.seeded(target, paid, seeds, rng),
        ]
    return assembly


def pruned(assembly: Assembly) -> Assembly:
    """Without the orbits that add next to nothing."""
    ids = dense(assembly.parts.orbits)
    table = _offers(assembly, ids, 0.5 * _prices(assembly))
    return _only(assembly, ids, select(table, ids.unique().tolist(), len(ids)))


def _starved(assembly: Assembly, most_parts: int) -> bool:
    """Whether the cap leaves no room for one more orbit, while much of the surface is bare."""
    bare = assembly.paid[:, : assembly.target.on_surface].amin(0) > 0.015
    return len(assembly.parts) + 4 > most_parts and bool(bare.float().mean() > STARVED)


def _fitted(found: Proposals, target: Target, problem: Problem) -> tuple[Parts, Tensor]:
    """The proposals fitted and made symmetric, and the offer that each part belongs to."""
    symmetry, rivals = problem.symmetry, found.rivals.clamp(max=target.tariff.sight)
    parts = found.parts.boxed() if problem.boxes else found.parts
    parts = fit(parts, target, rivals, ROUGH, draws=96)
    # Where the source is only roughly symmetric, a part is offered both with and without.
    shares = orbits.symmetric_shares(parts, symmetry, target)
    again = torch.isin(
        found.offers, found.offers[((shares > orbits.ROUGHLY) & (shares < symmetry.wholly)).any(1)]
    )
    valid = torch.cat([shares > orbits.ROUGHLY, shares[again] > symmetry.wholly])
    offers = torch.cat([found.offers, found.offers[again] + len(parts)])
    rivals = torch.cat([rivals, rivals[again]]).clamp(max=target.tariff.sight / 2)
    parts = orbits.centred(Parts.join(parts, parts[again]), symmetry, valid)
    parts = fit(parts, target, rivals, CLOSE, draws=192)
    parts, origin = orbits.with_images(parts, symmetry, valid)
    kept = origin.bincount()[origin] < problem.most_parts
    kept[leaders(origin)] = True  # of an orbit that would fill the cap, one part is offered
    return parts[kept], dense(offers[origin[kept]])


def _chosen(
    present: Assembly, offered: Assembly, offers: Tensor, discount: float, problem: Problem
) -> Assembly:
    """The best mix of the offers and the present orbits."""
    pool, start = present + offered, len(present.parts.orbits.unique())
    offers = torch.cat([dense(present.parts.orbits), offers + start])
    prices = discount * _prices(pool) + _cutting(pool, problem.pieces)
    chosen = select(_offers(pool, offers, prices), [*range(start)], problem.most_parts)
    return _only(pool, offers, chosen)


def _prices(pool: Assembly) -> Tensor:
    """(P,) what each part adds to the description."""
    parts = pool.parts
    twins = (parts.orbits[:, None] == parts.orbits).sum(1)
    sizes, order = parts.sizes.sort()
    crosswise = (sizes[:, 2] > 3 * sizes[:, 1]) & (order[:, 2] != 2)
    deformed = sum(parts.shapes[:, pair].norm(dim=1).clamp(max=0.5) for pair in (TAPER, BEND))
    shares = TWIN + (1 - TWIN) / twins + CROSSWISE * crosswise + DEFORMED * deformed
    return pool.target.tariff.price * shares


def _cutting(pool: Assembly, pieces: Tensor) -> Tensor:
    """(P,) what each part pays for taking only some of a small loose piece, such as a wheel."""
    small = pieces[pieces.float().mean(1) < SMALL_PIECE].float()
    held = (pool.paid[:, : pool.target.on_surface] < 0.004).float() @ small.T  # (P, K)
    return CUTTING * held.minimum(small.sum(1) - held).sum(1) / pool.target.on_surface


def _offers(pool: Assembly, offers: Tensor, prices: Tensor) -> Offers:
    weights, members = pool.target.weights, membership(offers).float()
    paid, unpaid = group_min(pool.paid, offers) * weights, pool.target.tariff.reach * weights
    table = paid, members @ (pool.own + prices), members.sum(1), unpaid
    return Offers(*(column.cpu() for column in table))  # each move of the choice hangs on the last


def _only(pool: Assembly, offers: Tensor, chosen: list[int]) -> Assembly:
    return pool[torch.isin(offers, offers.new_tensor(chosen))]
