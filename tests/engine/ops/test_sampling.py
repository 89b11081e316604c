import math

import pytest
import torch

from aissr.engine.ops.sampling import sample_surface


def samples(shape, count=20_000, resolution=24):
    shapes = torch.as_tensor(shape, dtype=torch.float64)[None]
    return sample_surface(shapes, count, resolution, torch.Generator().manual_seed(0))[0]


@pytest.mark.parametrize("axis", range(3))
def test_equal_slices_of_a_sphere_get_equal_shares(axis):
    """Archimedes: a sphere's area is uniform along any axis."""
    points = samples([1, 1, 1, 1, 1, 0, 0, 0, 0])
    assert points.norm(dim=1).numpy() == pytest.approx(1, abs=0.01)
    shares = points[:, axis].histc(5, -1, 1) / len(points)
    assert shares.numpy() == pytest.approx(0.2, abs=0.006)


def test_a_boxs_faces_get_shares_by_area():
    size = torch.tensor([1.0, 2, 4])
    faces = (samples([*size, 0.01, 0.01, 0, 0, 0, 0]) / size).abs().argmax(1)
    assert (faces.bincount() / len(faces)).tolist() == pytest.approx(
        [4 / 7, 2 / 7, 1 / 7], abs=0.01
    )


def test_a_tapered_cylinder_gets_more_samples_at_its_wide_end():
    """A frustum with radii 0.5 and 1.5, and height 2."""
    heights = samples([1, 1, 1, 0.01, 1, 0.5, 0.5, 0, 0])[:, 2]
    bottom, top, side = 0.5**2, 1.5**2, (0.5 + 1.5) * math.hypot(1, 2)  # over pi
    for cap, area in ((heights > 0.99, top), (heights < -0.99, bottom)):
        assert cap.double().mean() == pytest.approx(area / (bottom + top + side), abs=0.01)


@pytest.mark.parametrize("deformation", [(0.3, -0.2, 0.4, 0.7), (0, 0, 0, 0)])
def test_gradients_match_finite_differences(deformation):
    shape = torch.tensor([0.2, 0.3, 0.6, 0.4, 0.8, *deformation], dtype=torch.float64)
    assert torch.autograd.gradcheck(lambda s: samples(s, 12, 4), shape.requires_grad_())
