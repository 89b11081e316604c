"""Choose among offers of parts, so that the cost plus the price of the parts is least."""

from dataclasses import dataclass

import torch
from torch import Tensor

from .cost import two_best

TRIES = 4  # of the moves that look best, how many are checked exactly before the search ends


@dataclass(frozen=True)
class Offers:
    paid: Tensor  # (T, N) what each point would pay for each offer, times the point's weight
    prices: Tensor  # (T,) all that the offer pays itself
    counts: Tensor  # (T,) parts in it
    unpaid: Tensor  # (N,) what each point pays with no part near


def select(offers: Offers, chosen: list[int], most_parts: int) -> list[int]:
    """The best choice that a local search finds from `chosen`."""
    chosen, total = _searched(offers, chosen, most_parts, most_parts)
    largest = int(offers.counts[chosen].max())
    if 2 * largest > most_parts and largest > 1:
        # One large orbit can use up the cap, and no single move is worth giving it up for.
        smaller = [offer for offer in chosen if offers.counts[offer] < largest]
        other, other_total = _searched(offers, smaller, most_parts, largest - 1)
        return other if other_total < total else chosen
    return chosen


def _searched(
    offers: Offers, chosen: list[int], most_parts: int, largest: int
) -> tuple[list[int], float]:
    """A move adds an offer of at most `largest` parts, and drops those it makes needless."""
    chosen, total = _pruned(offers, chosen, most_parts)
    failed = offers.counts > largest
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
    drops = (
        offers.prices[chosen] - offers.paid.minimum(second).sub_(with_offer) @ owns.float().T
    )  # (T, C)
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
        drops = (offers.prices[chosen] - owns.float() @ (second - best)) / counts
        if keep_last:
            drops[-1] = -torch.inf
        if counts.sum() <= most_parts and (drops.max() <= 0 or len(chosen) == 1):
            return chosen, float(best.sum() + offers.prices[chosen].sum())
        del chosen[int(drops.argmax())]
    return chosen, torch.inf
