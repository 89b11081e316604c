"""What each offer adds to the description, and the best mix of offers of all types."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ...primitives.superquadric import BEND, TAPER
from ..config import SEARCH
from ..mixed.twins import Offer
from ..optimise.assembly import Assembly
from ..optimise.parts import dense, group_min, membership
from ..optimise.target import Target
from .problem import Problem
from .selection import OfferTable, select


@dataclass(frozen=True)
class Choice:
    assembly: Assembly  # the superquadrics, on what the others leave of the target
    others: list[Offer]

    def __len__(self) -> int:
        return len(self.assembly.parts) + sum(len(offer.twins) for offer in self.others)

    def total(self) -> float:
        """The cost, with all the prices."""
        price = self.assembly.target.cost_weights.part
        others = sum(offer.part_cost + price * offer.twins.price for offer in self.others)
        return self.assembly.total() + float(_prices(self.assembly).sum()) + others


def chosen(
    present: Choice,
    offered: Assembly,
    groups: Tensor,
    others: list[Offer],
    target: Target,
    discount: float,
    problem: Problem,
) -> Choice:
    """The best mix of what is present, the offered superquadrics in their `groups` (P,), and the
    `others`, among which are the present ones."""
    orbits = present.assembly.parts.orbits
    pool, first = replace(present.assembly + offered, target=target), len(orbits.unique())
    groups = torch.cat([dense(orbits), groups + first])
    prices = discount * _prices(pool) + _cutting(pool.point_costs, problem.pieces)
    table = _table(pool, groups, prices)
    count = len(table.prices)
    if others:
        table = table + _table_of_others(others, target, discount, problem.pieces)
    start = [*range(first), *(count + others.index(offer) for offer in present.others)]
    taken = select(table, start, problem.max_parts)
    kept = [others[row - count] for row in taken if row >= count]
    left = target.beside([offer.point_costs for offer in kept])
    return Choice(replace(_only(pool, groups, taken), target=left), kept)


def pruned(assembly: Assembly) -> Assembly:
    """Without the orbits that add next to nothing."""
    if not len(assembly.parts):
        return assembly
    ids = dense(assembly.parts.orbits)
    table = _table(assembly, ids, SEARCH.pruning_discount * _prices(assembly))
    return _only(assembly, ids, select(table, ids.unique().tolist(), len(ids)))


def _prices(pool: Assembly) -> Tensor:
    """(P,) what each part adds to the description."""
    parts = pool.parts
    twins = (parts.orbits[:, None] == parts.orbits).sum(1)
    sizes, order = parts.sizes.sort()
    crosswise = (sizes[:, 2] > 3 * sizes[:, 1]) & (order[:, 2] != 2)
    deformed = sum(parts.shapes[:, pair].norm(dim=1).clamp(max=0.5) for pair in (TAPER, BEND))
    shares = (
        SEARCH.twin_price
        + (1 - SEARCH.twin_price) / twins
        + SEARCH.crosswise_price * crosswise
        + SEARCH.deformation_price * deformed
    )
    return pool.target.cost_weights.part * shares


def _cutting(point_costs: Tensor, pieces: Tensor) -> Tensor:
    """(P,) each part's cost for taking only some of a small loose piece, such as a wheel."""
    count = pieces.shape[1]
    small = pieces[pieces.float().mean(1) < SEARCH.small_piece].float()
    held = (point_costs[:, :count] < SEARCH.covered).float() @ small.T  # (P, K)
    return SEARCH.cutting_price * held.minimum(small.sum(1) - held).sum(1) / count


def _table(pool: Assembly, groups: Tensor, prices: Tensor) -> OfferTable:
    members = membership(groups).float()
    costs = group_min(pool.point_costs, groups)
    return _weighted(pool.target, costs, members @ (pool.part_costs + prices), members.sum(1))


def _table_of_others(
    offers: list[Offer], target: Target, discount: float, pieces: Tensor
) -> OfferTable:
    costs, price = torch.stack([offer.point_costs for offer in offers]), target.cost_weights.part
    prices = costs.new_tensor([o.part_cost + discount * price * o.twins.price for o in offers])
    counts = costs.new_tensor([len(offer.twins) for offer in offers])
    return _weighted(target, costs, prices + _cutting(costs, pieces), counts)


def _weighted(target: Target, point_costs: Tensor, prices: Tensor, counts: Tensor) -> OfferTable:
    """On the CPU, since the local search is sequential."""
    weights, uncovered = target.weights, target.uncovered
    return OfferTable(
        point_costs=(point_costs.minimum(uncovered) * weights).cpu(),
        prices=prices.cpu(),
        counts=counts.cpu(),
        uncovered=(uncovered * weights).cpu(),
        optional=target.ceiling is not None,
    )


def _only(pool: Assembly, groups: Tensor, taken: list[int]) -> Assembly:
    return pool[torch.isin(groups, groups.new_tensor(taken))]
