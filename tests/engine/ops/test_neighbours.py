"""Both back ends against naive operations, and against each other where PyTorch3D is installed."""

import sys
from types import SimpleNamespace

import pytest
import torch

from aissr.engine.ops import neighbours


@pytest.fixture(params=["plain", "pytorch3d"])
def back_end(request, monkeypatch):
    if request.param == "plain":
        monkeypatch.setattr(neighbours, "kernels", lambda device: None)
    else:
        assert pytest.importorskip("pytorch3d.ops") is neighbours.kernels(torch.device("cpu"))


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


def test_nearest_come_in_order(points, back_end):
    expected = exact_distances(points[:, :20], points).argsort(-1)[..., :5]
    assert torch.equal(neighbours.nearest(points[:, :20], points, 5), expected)


def test_a_ball_holds_the_first_points_inside_and_pads_with_the_first(points, back_end):
    found = neighbours.ball(points[:, :20], points, 0.22, 8).flatten(0, 1)
    inside = (exact_distances(points[:, :20], points) < 0.22).flatten(0, 1)
    assert inside.sum(1).min() < 8 < inside.sum(1).max()
    for row, mask in zip(found.tolist(), inside):  # noqa: B905 (PyTorch3D's Python is 3.9)
        expected = mask.nonzero()[:, 0].tolist()
        assert row == (expected + expected[:1] * 8)[:8]


def test_farthest_points_on_a_line(back_end):
    line = torch.tensor([0.0, 1, 4, 8.5, 10])[None, :, None] * torch.ones(3)
    assert neighbours.farthest(line, 5).tolist() == [[0, 4, 2, 3, 1]]


def test_nearest_pairs(points, back_end):
    cloud, groups = points[:, :50], points[:, 50:].reshape(2, 5, 30, 3)
    table = exact_distances(points[:, 50:], cloud).view(2, 5, 30, 50)
    nearest_sample, nearest_point = neighbours.nearest_pairs(cloud, groups)
    assert torch.equal(nearest_sample, table.argmin(2))
    assert torch.equal(nearest_point, table.argmin(3))


def test_plain_torch_agrees_with_pytorch3d_at_the_papers_size(monkeypatch):
    pytest.importorskip("pytorch3d.ops")
    torch.manual_seed(0)
    cloud, groups = torch.rand(2, 2048, 3) - 0.5, torch.rand(2, 16, 256, 3) - 0.5

    def results():
        return (
            neighbours.farthest(cloud, 512),
            neighbours.nearest(cloud[:, :512], cloud, 32),
            neighbours.ball(cloud[:, :512], cloud, 0.15, 32),
            *neighbours.nearest_pairs(cloud, groups),
        )

    theirs = results()
    monkeypatch.setattr(neighbours, "kernels", lambda device: None)
    for i, ours in enumerate(results()):
        assert (ours == theirs[i]).float().mean() > 0.999  # a near tie may go either way


def test_a_pytorch3d_that_cannot_run_on_the_device_is_passed_over(monkeypatch):
    def refuse(*clouds):
        raise RuntimeError("Not compiled with GPU support.")

    monkeypatch.setitem(sys.modules, "pytorch3d.ops", SimpleNamespace(knn_points=refuse))
    assert neighbours.kernels.__wrapped__(torch.device("cpu")) is None


def test_take_reads_each_clouds_own_rows(points):
    index = torch.tensor([[[3, 3], [0, 199]], [[1, 2], [7, 0]]])
    expected = torch.stack([points[0, index[0]], points[1, index[1]]])
    assert torch.equal(neighbours.take(points, index), expected)
