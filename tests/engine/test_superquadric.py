import numpy as np
import pytest
import torch
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import beta

from aissr.engine.errors import AissrError
from aissr.engine.meshes.cube import cube_grid
from aissr.engine.meshes.triangles import triangulate
from aissr.engine.primitives import superquadric
from aissr.engine.primitives.box import Box
from aissr.engine.primitives.free_form import FreeForm
from aissr.engine.primitives.superquadric import Superquadric


def solid(geometry):
    vertices, faces = geometry.mesh()
    return trimesh.Trimesh(vertices, triangulate(faces), process=False)


@pytest.mark.parametrize("exponents", [(1, 1), (0.01, 0.01), (0.01, 1), (0.4, 0.7), (2, 2)])
def test_volume_is_the_closed_form(exponents):
    e1, e2 = exponents
    volume = 2 * 1 * 2 * 3 * e1 * e2 * beta(e1 / 2 + 1, e1) * beta(e2 / 2, e2 / 2)
    mesh = solid(Superquadric((1, 2, 3), exponents, resolution=48))
    assert mesh.volume == pytest.approx(volume, rel=3e-3)


@pytest.mark.parametrize(
    ("exponents", "area"), [((1, 1), 4 * np.pi), ((0.01, 0.01), 24), ((0.01, 1), 6 * np.pi)]
)
def test_areas_of_a_ball_a_cube_and_a_cylinder(exponents, area):
    assert solid(Superquadric((1, 1, 1), exponents, resolution=48)).area == pytest.approx(
        area, 0.01
    )


def test_a_taper_makes_a_frustum():
    mesh = solid(Superquadric((1, 1, 1), (0.01, 0.01), taper=(0.5, 0.5), resolution=24))
    assert mesh.volume == pytest.approx(2 / 3 * (1 + 3 + 9), rel=5e-3)


def test_a_half_circle_bend_keeps_the_volume_and_ends_on_the_circle():
    straight = Superquadric((0.1, 0.1, 1), (0.01, 1), resolution=48)
    bent = Superquadric((0.1, 0.1, 1), (0.01, 1), bend=(0, np.pi), resolution=48)
    assert solid(bent).volume == pytest.approx(solid(straight).volume, rel=3e-3)  # Pappus
    end = superquadric.surface(np, bent.shape, np.array([[0.0, 0, 1]]))
    assert end[0] == pytest.approx([0, 2 / np.pi, 2 / np.pi])


def test_the_bend_follows_solina_and_bajcsy():
    curvature, direction = 0.6, 0.8
    bend = 2 * 1.5 * curvature * np.array([np.cos(direction), np.sin(direction)])
    cube = cube_grid(4)[0]
    x, y, z = superquadric.surface(np, np.array([0.2, 0.3, 1.5, 0.5, 0.5, 0, 0, 0, 0]), cube).T
    r = x * np.cos(direction) + y * np.sin(direction)
    shift = 1 / curvature - (1 / curvature - r) * np.cos(curvature * z) - r
    expected = (
        x + shift * np.cos(direction),
        y + shift * np.sin(direction),
        (1 / curvature - r) * np.sin(curvature * z),
    )
    bent = superquadric.surface(np, np.array([0.2, 0.3, 1.5, 0.5, 0.5, 0, 0, *bend]), cube)
    np.testing.assert_allclose(bent.T, expected, atol=1e-12)


@pytest.mark.parametrize("bend", [(0.0, 0.0), (0.7, -0.4)])
def test_torch_agrees_with_numpy_and_has_true_gradients(bend):
    shape, cube = np.array([0.2, 0.3, 1, 0.4, 0.8, 0.3, -0.2, *bend]), cube_grid(2)[0]
    tensor = torch.tensor(shape, requires_grad=True)

    def surface(shape):
        return superquadric.surface(torch, shape, torch.tensor(cube))

    np.testing.assert_allclose(surface(tensor).detach(), superquadric.surface(np, shape, cube))
    assert torch.autograd.gradcheck(surface, tensor)


def pair(low, high):
    return st.tuples(st.floats(low, high), st.floats(low, high))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(pair(0.01, 0.15), pair(0.01, 2), pair(-0.98, 0.98), pair(-2.2, 2.2), st.integers(2, 9))
def test_every_mesh_is_closed_and_faces_outward(section, exponents, taper, bend, resolution):
    mesh = solid(Superquadric((*section, 1), exponents, taper, bend, resolution))
    assert mesh.is_watertight
    assert mesh.is_winding_consistent
    assert mesh.volume > 0


def test_a_box_has_eight_vertices_and_a_free_form_scales_with_its_size():
    box = solid(Box((1, 2, 3)))
    assert (len(box.vertices), box.volume) == (8, pytest.approx(48))
    vertices, faces = (tuple(map(tuple, array.tolist())) for array in cube_grid(1))
    assert solid(FreeForm((1, 2, 3), vertices, faces)).volume == pytest.approx(48)


@pytest.mark.parametrize(
    "fields", [{"size": (1, 0, 1)}, {"exponents": (3, 1)}, {"taper": (np.nan, 0)}, {"bend": (1,)}]
)
def test_parameters_out_of_range_are_refused_by_name(fields):
    with pytest.raises(AissrError, match=next(iter(fields))):
        Superquadric(**{"size": (1, 1, 1), **fields})
