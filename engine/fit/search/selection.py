"""Choose among offers of parts, so that the cost plus the price of the parts is least."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..config import SEARCH
from ..optimise.cost import two_best


@dataclass(frozen=True)
class OfferTable:
    point_costs: Tensor  # (T, N) each point's cost for each offer, times the point's weight
    prices: Tensor  # (T,) the offer's own cost and its price
    counts: Tensor  # (T,) parts in it
    uncovered: Tensor  # (N,) each point's cost with no part near
    optional: bool = False  # whether to choose none is allowed, since there are other parts

    def __add__(self, other: "OfferTable") -> "OfferTable":
        return replace(
            self,
            point_costs=torch.cat([self.point_costs, other.point_costs]),
            prices=torch.cat([self.prices, other.prices]),
            counts=torch.cat([self.counts, other.counts]),
        )


def select(offers: OfferTable, chosen: list[int], max_parts: int) -> list[int]:
    """The best choice that a local search finds from `chosen`."""
    over = offers.counts > max_parts
    best = _searched(offers, chosen, max_parts, over)
    # No single move is worth giving up an offer that stands in for many, so try without those:
    # a slab that swallows a crowd of small pieces, and an orbit that uses up the cap.
    gains = (offers.uncovered - offers.point_costs).sum(1)
    crude = offers.prices > (SEARCH.crude_share * gains).clamp(min=SEARCH.least_crude)
    greedy = (2 * offers.counts > max_parts) & (offers.counts > 1)
    for barred in (crude, greedy):
        kept = [offer for offer in best[0] if not barred[offer]]
        if kept != best[0]:
            other = _searched(offers, kept, max_parts, over | barred)
            best = min(best, other, key=lambda found: found[1])
    return best[0]


def _searched(
    offers: OfferTable, chosen: list[int], max_parts: int, barred: Tensor
) -> tuple[list[int], float]:
    """A move adds an offer, and drops those that it makes needless. Also returns the total."""
    chosen, total = _pruned(offers, chosen, max_parts)
    failed = barred.clone()
    while True:
        failed[chosen] = True
        if failed.all():
            return chosen, total
        estimates = _savings(offers, chosen, max_parts).masked_fill(failed, -torch.inf)
        estimates, best = estimates.topk(min(SEARCH.exact_tries, len(estimates)))
        for saving, offer in zip(estimates.tolist(), best.tolist(), strict=True):
            if saving <= 0 and (chosen or offers.optional or saving == -torch.inf):
                return chosen, total
            failed[offer] = True
            trial, trial_total = _pruned(offers, [*chosen, offer], max_parts, keep_last=True)
            if trial_total < total:
                chosen, total = trial, trial_total
                break


def _savings(offers: OfferTable, chosen: list[int], max_parts: int) -> Tensor:
    """(T,) an estimate of each move, which takes its drops to be independent."""
    best, second, owns = two_best(offers.point_costs[chosen], offers.uncovered)
    with_offer = offers.point_costs.minimum(best)
    gain = best.sum() - with_offer.sum(1) - offers.prices
    if not chosen:
        return gain
    drops = (
        offers.prices[chosen] - offers.point_costs.minimum(second).sub_(with_offer) @ owns.T
    )  # (T, C)
    counts = offers.counts[chosen]
    excess = counts.sum() + offers.counts - (counts * (drops > 0)).sum(1) - max_parts
    forced = (drops / counts).masked_fill(drops > 0, -1).amax(1) * excess.clamp(min=0)
    return gain + drops.relu().sum(1) + forced


def _pruned(
    offers: OfferTable, chosen: list[int], max_parts: int, keep_last: bool = False
) -> tuple[list[int], float]:
    """Drop what saves less than its price, and what is over the cap. Also returns the total."""
    chosen = list(chosen)
    while chosen:
        best, second, owns = two_best(offers.point_costs[chosen], offers.uncovered)
        counts = offers.counts[chosen]
        drops = (offers.prices[chosen] - owns @ (second - best)) / counts
        if keep_last:
            drops[-1] = -torch.inf
        last = len(chosen) == 1 and not offers.optional
        if counts.sum() <= max_parts and (drops.max() <= 0 or last):
            return chosen, float(best.sum() + offers.prices[chosen].sum())
        del chosen[int(drops.argmax())]
    return chosen, float(offers.uncovered.sum()) if offers.optional else torch.inf
