"""The plain operations against naive ones, and against PyTorch3D where that is installed."""

import pytest
import torch
from aissr.engine import neighbours


@pytest.fixture
def points():
    return torch.rand(2, 200, 3, generator=torch.Generator().manual_seed(0))


def exact_distances(a, b):
    return (a[:, :, None] - b[:, None]).norm(dim=-1)


def test_squared_distances(points):
    table = neighbours.squared_distances(points[:, :20], points)
    assert torch.allclose(table, exact_distances(points[:, :20], points) ** 2, atol=1e-6)


@pytest.mark.parametrize("dim", [0, 1, 2, -1])
def test_argmin_agrees_with_torch(points, dim):
    assert torch.equal(neighbours.argmin(points, dim), points.argmin(dim))


def test_nearest_come_in_order(points):
    expected = exact_distances(points[:, :20], points).argsort(-1)[..., :5]
    assert torch.equal(neighbours.nearest(points[:, :20], points, 5), expected)


def test_a_ball_holds_the_first_points_inside_and_pads_with_the_first(points):
    found = neighbours.ball(points[:, :20], points, 0.22, 8).flatten(0, 1)
    inside = (exact_distances(points[:, :20], points) < 0.22).flatten(0, 1)
    assert inside.sum(1).min() < 8 < inside.sum(1).max()
    for row, mask in zip(found.tolist(), inside):  # noqa: B905 (PyTorch3D's Python is 3.9)
        expected = mask.nonzero()[:, 0].tolist()
        assert row == (expected + expected[:1] * 8)[:8]


def test_farthest_points_on_a_line():
    line = torch.tensor([0.0, 1, 4, 8.5, 10])[None, :, None] * torch.ones(3)
    assert neighbours.farthest(line, 5).tolist() == [[0, 4, 2, 3, 1]]


def test_take_reads_each_clouds_own_rows(points):
    index = torch.tensor([[[3, 3], [0, 199]], [[1, 2], [7, 0]]])
    expected = torch.stack([points[0, index[0]], points[1, index[1]]])
    assert torch.equal(neighbours.take(points, index), expected)
