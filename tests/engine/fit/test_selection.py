"""Choosing among offers, on tables that are small enough to solve by hand."""

from itertools import combinations

import pytest
import torch

from aissr.engine.fit.search.selection import OfferTable, select

POINTS = 12
PRICE = 1e-5
MISSED = 1e-3  # a point's cost with no part near


def table(spans, prices=None, counts=None, optional=False):
    """Each offer explains the points in its span exactly."""
    costs = torch.full((len(spans), POINTS), MISSED)
    for row, (start, stop) in zip(costs, spans, strict=True):
        row[start:stop] = 0
    return OfferTable(
        point_costs=costs,
        prices=torch.tensor(prices or [PRICE] * len(spans)),
        counts=torch.tensor(counts or [1] * len(spans)).float(),
        uncovered=torch.full((POINTS,), MISSED),
        optional=optional,
    )


def test_one_offer_replaces_the_three_that_it_covers():
    assert select(table([(0, 4), (4, 8), (8, 12), (0, 12)]), [0, 1, 2], 8) == [3]


def test_an_offer_is_taken_only_if_it_saves_more_than_its_price():
    spans = [(0, 10), (10, 11), (11, 12)]
    assert sorted(select(table(spans, [PRICE, 0.9 * MISSED, 1.1 * MISSED]), [], 8)) == [0, 1]


def test_the_cap_counts_parts_and_keeps_those_that_save_most():
    offers = table([(0, 6), (6, 10), (10, 12)], counts=[4, 1, 1])
    assert sorted(select(offers, [], 5)) == [0, 1]
    assert sorted(select(offers, [0, 1, 2], 3)) == [1, 2]


def test_a_costly_offer_gives_way_to_many_although_no_single_move_gains():
    offers = table([(0, 12), (0, 4), (4, 8), (8, 12)], [2 * MISSED, PRICE, PRICE, PRICE])
    assert sorted(select(offers, [0], 8)) == [1, 2, 3]


@pytest.mark.parametrize(("optional", "expected"), [(False, [0]), (True, [])])
def test_nothing_is_chosen_only_where_there_are_other_parts(optional, expected):
    assert select(table([(0, 1)], [5 * MISSED], optional=optional), [], 8) == expected


@pytest.mark.parametrize("seed", range(5))
def test_it_comes_near_the_best_of_all_subsets(seed):
    generator = torch.Generator().manual_seed(seed)
    costs = MISSED * torch.rand(8, POINTS, generator=generator) ** 2
    prices, uncovered = torch.full((8,), MISSED / 4), torch.full((POINTS,), MISSED)

    def total(rows):
        return float(costs[list(rows)].amin(0).sum() + prices[list(rows)].sum())

    found = select(OfferTable(costs, prices, torch.ones(8), uncovered), [], 4)
    assert total(found) <= 1.1 * min(
        total(s) for n in range(1, 5) for s in combinations(range(8), n)
    )
