"""Each loss, worked out by hand for three points and two primitives on the x axis."""

import math

import pytest
import torch

from aissr.training import losses

X = torch.tensor([1.0, 0, 0])
POINTS = torch.tensor([[0.0, 1, 4]])[..., None] * X
SAMPLES = torch.tensor([[[0.03, 2], [3.5, 7]]])[..., None] * X
TO_PARTS = torch.tensor([[[0.03, 0.97, 2], [3.5, 2.5, 0.5]]])
INSTANCE = torch.tensor([[[1, 0.75, 0.5], [0, 0.25, 0.5]]])


def test_distances():
    distances = losses.measure(POINTS, SAMPLES)
    assert torch.allclose(distances.to_parts, TO_PARTS)
    assert torch.allclose(distances.to_cloud, torch.tensor([[[0.03, 1], [0.5, 3]]]))


def test_distances_and_their_gradients_match_a_full_table():
    torch.manual_seed(0)
    points, samples = torch.rand(3, 40, 3), torch.rand(3, 4, 10, 3, requires_grad=True)
    table = (samples[:, :, :, None] - points[:, None, None]).norm(dim=-1)
    distances = losses.measure(points, samples)
    for ours, naive in ((distances.to_parts, table.amin(2)), (distances.to_cloud, table.amin(3))):
        assert torch.allclose(ours, naive)
        gradients = [
            torch.autograd.grad(d.sum(), samples, retain_graph=True) for d in (ours, naive)
        ]
        assert torch.allclose(gradients[0][0], gradients[1][0], atol=1e-5)


def test_reconstruction():
    expected = (0.03 + 0.97 + 0.5) / 6 + ((0.03 + 1) / 2 + (0.5 + 3) / 2) / 4
    assert losses.reconstruction(losses.measure(POINTS, SAMPLES)).item() == pytest.approx(expected)


def test_hausdorff_is_the_worst_point_or_the_worst_primitive():
    assert losses.hausdorff(losses.measure(POINTS, SAMPLES)).item() == pytest.approx(0.97)
    stray = torch.cat([SAMPLES, SAMPLES[:, 1:] + 10 * X], 1)
    assert losses.hausdorff(losses.measure(POINTS, stray)).item() == pytest.approx(13.5 - 4)


@pytest.mark.parametrize(("threshold", "first"), [(0.05, 0), (0, 0.03)])
def test_anti_collapse_ignores_distances_under_the_threshold(threshold, first):
    expected = (first + 0.75 * 0.97 + 0.25 * 2.5 + 0.5 * 2 + 0.5 * 0.5) / 3
    assert losses.anti_collapse(INSTANCE, TO_PARTS, threshold).item() == pytest.approx(expected)


def test_revival():
    assert losses.revival(INSTANCE, TO_PARTS).item() == pytest.approx(-math.log(0.75 * 0.5) / 3)


def test_compactness():
    expected = ((math.sqrt(0.76) + math.sqrt(0.26)) / 2) ** 2
    assert losses.compactness(INSTANCE).item() == pytest.approx(expected)


def test_alignment():
    """Both parts are of class 1, so the pseudo-label of every point is (0, 1, 0)."""
    semantic = torch.tensor([[[0, 0.5, 0.1], [1, 0.5, 0.7], [0, 0, 0.2]]])
    loss = losses.alignment(INSTANCE, semantic, torch.tensor([[1, 1]]))
    assert loss.item() == pytest.approx((0.25 + 0.25 + 0.01 + 0.09 + 0.04) / 9)
