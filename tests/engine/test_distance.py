import numpy as np
import pytest
import torch
import trimesh

from aissr.engine.fit.optimise import cost
from aissr.engine.fit.optimise.distance import DistanceQuery, box_distances, signed_distances
from aissr.engine.fit.optimise.parts import Parts
from aissr.engine.fit.optimise.solver import moved
from aissr.engine.meshes.cube import cube_grid
from aissr.engine.meshes.triangles import triangulate
from aissr.engine.primitives import superquadric
from aissr.engine.primitives.superquadric import Superquadric

DEFORMED = [0.05, 0.08, 0.3, 0.5, 0.8, 0.3, -0.2, 0.8, -0.5]


def part(shape, dtype=torch.float64):
    eye, zero = torch.eye(3, dtype=dtype)[None], torch.zeros(1, 3, dtype=dtype)
    return Parts.untied(torch.tensor([shape], dtype=dtype), eye, zero)


def on_surface(parts):
    return superquadric.surface(torch, parts.shapes, torch.tensor(cube_grid(7)[0])).mT


def distance(shape, point):
    return signed_distances(part(shape), torch.tensor([point], dtype=torch.float64).T).item()


def test_it_is_zero_on_the_surface_and_true_beside_it():
    parts = part(DEFORMED)
    query = DistanceQuery(parts, on_surface(parts))
    assert query.distance.abs().max() < 1e-6
    for offset in (-0.002, 0.002):
        moved = DistanceQuery(parts, on_surface(parts) + offset * query.normals())
        assert moved.distance.median() == pytest.approx(offset, rel=0.05)


def test_known_distances():
    ball, box = [1, 1, 1, 1, 1, 0, 0, 0, 0], [1, 2, 3, 0.01, 0.01, 0, 0, 0, 0]
    assert distance(ball, (1, 2, 2)) == pytest.approx(2, 1e-4)
    assert distance(ball, (0, 0.3, 0.4)) == pytest.approx(-0.5, 1e-4)
    assert distance(box, (0, 2.5, 0)) == pytest.approx(0.5, 1e-4)
    assert distance(box, (0.5, 0, 2)) == pytest.approx(-0.5, 1e-4)


def test_a_thin_disc_does_not_claim_points_beyond_its_rim():
    disc = [0.1, 0.1, 0.001, 0.01, 1, 0, 0, 0, 0]
    assert distance(disc, (0.09, 0.09, 0.002)) == pytest.approx(0.09 * 2**0.5 - 0.1, 0.01)


def test_the_box_distance_is_a_lower_bound():
    points = torch.tensor(np.random.default_rng(0).uniform(-0.5, 0.5, (3, 2000)))
    assert (box_distances(part(DEFORMED), points) <= signed_distances(part(DEFORMED), points)).all()


@pytest.mark.parametrize("parameter", range(15))
def test_velocities_match_finite_differences(parameter):
    parts = part(DEFORMED)
    query = DistanceQuery(parts, on_surface(parts))
    jacobian = torch.cat(query.jacobian(query.normals(), torch.ones_like(query.distance)), 1)[
        :, parameter
    ]
    step = 1e-6 * torch.eye(15, dtype=torch.float64)[None, parameter]
    measured = (
        query.distance - DistanceQuery(moved(parts, step), on_surface(parts)).distance
    ) / 1e-6
    assert (jacobian - measured).norm() < 0.07 * measured.norm()


@pytest.mark.parametrize("exponents", [(1, 1), (0.01, 0.01), (0.01, 1)])
@pytest.mark.parametrize("size", [(0.2, 0.2, 0.2), (0.002, 0.2, 0.3)])
def test_the_skin_adds_up_to_the_area(size, exponents):
    geometry = Superquadric(size, exponents, resolution=24)
    vertices, quads = geometry.mesh()
    areas = cost.sample_surfaces(part(geometry.shape.tolist(), torch.float32))[1]
    assert areas.sum() == pytest.approx(trimesh.Trimesh(vertices, triangulate(quads)).area, 0.1)
