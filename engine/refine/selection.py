"""Choose among offers of parts, so that the cost plus the price of the parts is least."""

from dataclasses import dataclass

import torch
from torch import Tensor

from .cost import two_best

CRUDE = 0.03  # an offer that pays more than this share of what it would save on its own
LEAST_CRUDE = 1.5e-4
TRIES = 4  # of the moves that look best, how many are checked exactly before the search ends


@dataclass(frozen=True)
class Offers:
    paid: Tensor  # (T, N) what each point would pay for each offer, times the point's weight
    prices: Tensor  # (T,) all that the offer pays itself
    counts: Tensor  # (T,) parts in it
    unpaid: Tensor  # (N,) what each point pays with no part near


def select(offers: Offers, chosen: list[int], most_parts: int) -> list[int]:
    """The best choice that a local search finds from `chosen`."""
    over = offers.counts > most_parts
    best = _searched(offers, chosen, most_parts, over)
    # No single move is worth giving up an offer that stands in for many, so try without those:
    # a slab that swallows a crowd of small pieces, and an orbit that uses up the cap.
    gains = (offers.unpaid - offers.paid).sum(1)
    crude = offers.prices > (CRUDE * gains).clamp(min=LEAST_CRUDE)
    greedy = (2 * offers.counts > most_parts) & (offers.counts > 1)
    for barred in (crude, greedy):
        kept = [offer for offer in best[0] if not barred[offer]]
        if kept != best[0]:
            other = _searched(offers, kept, most_parts, over | barred)
            best = min(best, other, key=lambda found: found[1])
    return best[0]


def _searched(
    offers: Offers, chosen: list[int], most_parts: int, barred: Tensor
) -> tuple[list[int], float]:
    """A move adds an offer, and drops those that it makes needless. Also returns the total."""
    chosen, total = _pruned(offers, chosen, most_parts)
    failed = barred.clone()
    while True:
        failed[chosen] = True
        estimates = _savings(offers, chosen, most_parts).masked_fill(failed, -torch.inf)
        estimates, best = estimates.topk(min(TRIES, len(estimates)))
        for saving, offer in zip(estimates.tolist(), best.tolist(), strict=True):
            if saving <= 0 and (chosen or saving == -torch.inf):
                return chosen, total
            failed[offer] = True
            trial, trial_total = _pruned(offers, [*chosen, offer], most_parts, keep_last=True)
            if trial_total < total:
                chosen, total = trial, trial_total
                break


def _savings(offers: Offers, chosen: list[int], most_parts: int) -> Tensor:
    """(T,) an estimate of each move, which takes its drops to be independent."""
    best, second, owns = two_best(offers.paid[chosen], offers.unpaid)
    with_offer = offers.paid.minimum(best)
    gain = best.sum() - with_offer.sum(1) - offers.prices
    if not chosen:
        return gain
    drops = offers.prices[chosen] - offers.paid.minimum(second).sub_(with_offer) @ owns.T  # (T, C)
    counts = offers.counts[chosen]
    excess = counts.sum() + offers.counts - (counts * (drops > 0)).sum(1) - most_parts
    forced = (drops / counts).masked_fill(drops > 0, -1).amax(1) * excess.clamp(min=0)
    return gain + drops.relu().sum(1) + forced


def _pruned(
    offers: Offers, chosen: list[int], most_parts: int, keep_last: bool = False
) -> tuple[list[int], float]:
    """Drop what does not pay its way, and what is over the cap. Also returns the total."""
    chosen = list(chosen)
    while chosen:
        best, second, owns = two_best(offers.paid[chosen], offers.unpaid)
        counts = offers.counts[chosen]
        drops = (offers.prices[chosen] - owns @ (second - best)) / counts
        if keep_last:
            drops[-1] = -torch.inf
        if counts.sum() <= most_parts and (drops.max() <= 0 or len(chosen) == 1):
            return chosen, float(best.sum() + offers.prices[chosen].sum())
        del chosen[int(drops.argmax())]
    return chosen, torch.inf
