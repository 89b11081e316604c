"""This file also runs on PyTorch3D's Python 3.9."""

from itertools import permutations

import numpy as np
import pytest
import torch

from aissr.training.evaluation import metrics

X = np.array([1.0, 0, 0])


def test_chamfer_by_hand():
    a, b = np.outer([0, 1, 4], X), np.outer([0, 2], X)
    assert metrics.chamfer(a, b) == pytest.approx((0 + 1 + 4) / 3 + (0 + 1) / 2)


def test_chamfer_is_pytorch3ds():
    theirs = pytest.importorskip("pytorch3d.loss").chamfer_distance
    a, b = torch.rand(1, 2048, 3), torch.rand(1, 1500, 3)
    assert metrics.chamfer(a[0].numpy(), b[0].numpy()) == pytest.approx(theirs(a, b)[0], rel=1e-5)


def test_earth_movers_is_the_best_of_all_matchings():
    a, b = np.random.default_rng(0).random((2, 6, 3))
    best = min(np.linalg.norm(a - order, axis=1).mean() for order in permutations(b))
    assert metrics.earth_movers(a, b) == pytest.approx(best)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([7, 7, 7, 7, 3, 3], 1),
        ([0, 0, 0, 1, 1, 1], (3 / 4 + 2 / 3) / 2),
        ([0, 0, 0, 0, 0, 0], (4 / 6 + 0) / 2),
        ([0, 0, 1, 1, 2, 2], (2 / 4 + 1) / 2),
    ],
)
def test_mean_iou_by_hand(labels, expected):
    assert metrics.mean_iou(np.array([0, 0, 0, 0, 1, 1]), labels) == pytest.approx(expected)


def test_davies_bouldin_by_hand():
    points = np.outer([-1, 1, 8, 12], X)  # spreads of 1 and 2, with centres 10 apart
    assert metrics.davies_bouldin(points, np.array([0, 0, 1, 1])) == pytest.approx(0.3)
    assert np.isnan(metrics.davies_bouldin(points, np.zeros(4, int)))


@pytest.mark.parametrize(
    ("parts", "kinds", "expected"),
    [
        ([3, 2, 1, 0], [1, 0, 0, 0], 1),
        ([0, 1, 2, 3], [0, 1, 1, 2], 1 / 3),
        ([0, 1, 1, 1], [0, 1, 1, 1], 0),  # one part over all three legs links nothing
    ],
)
def test_the_share_of_linked_twins_for_a_top_on_three_legs(parts, kinds, expected):
    arrays = map(np.array, ([0, 1, 2, 3], [0, 1, 1, 1], parts, kinds))
    assert metrics.linked_share(*arrays) == pytest.approx(expected)


def test_a_class_splits_into_its_connected_pieces():
    points = np.outer([*range(30), 99, *range(200, 210)], X)
    classes = np.array([0] * 10 + [1] * 10 + [0] * 11 + [-1] * 10)
    expected = [0] * 10 + [1] * 10 + [2] * 10 + [-1] * 11
    assert metrics.split_classes(points, classes).tolist() == expected
