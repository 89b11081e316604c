import math

import numpy as np
import pytest
import torch
import trimesh

import aissr
from aissr.engine.meshes.poses import pose
from aissr.engine.meshes.triangles import triangulate
from aissr.engine.methods.neural_parts import losses
from aissr.engine.methods.neural_parts.encoders import ImageEncoder, render
from aissr.engine.methods.neural_parts.predict import run_network
from aissr.engine.methods.neural_parts.start import start_from, true_twins
from aissr.engine.methods.neural_parts.warp import RADIUS, Warps, sphere_mesh
from aissr.engine.methods.weights import network_of
from aissr.engine.prepare.source import clean
from aissr.engine.prepare.surface import mesh_surface, outer_surface
from aissr.engine.primitives.superquadric import Superquadric
from aissr.engine.result.part import Part

from ..shapes import box, table


@pytest.fixture(scope="module")
def warps():
    """The shipped network's, for a table."""
    surface = outer_surface(clean(table().vertices, table().faces), 2000)
    with torch.inference_mode():
        return run_network(network_of(aissr.Settings("neural-parts", device="cpu")), surface)


def spheres(*centres):
    """Warps that only move the sphere."""
    count = len(centres)
    return Warps(
        [torch.zeros(3, 2, 2)],
        [torch.zeros(3, count, 1, 2)],
        torch.zeros(count, 3),
        torch.eye(3).expand(count, 3, 3),
        torch.tensor(centres),
    )


def closed(vertices, quads):
    mesh = trimesh.Trimesh(vertices, triangulate(quads), process=False)
    assert mesh.is_watertight and mesh.is_winding_consistent and mesh.volume > 0
    return mesh


@torch.inference_mode()
def test_the_warp_inverts_to_1e_5(warps):
    points = (torch.rand(2000, 3, generator=torch.Generator().manual_seed(0)) - 0.5) * 2.4 * RADIUS
    warped = warps.forward(points)
    within = warped.abs().amax(-1) < 1  # the cube that holds every shape
    assert (warps.forward(warps.inverse(warped)) - warped)[within].abs().max() < 1e-5
    # In the sphere's space, a thin part magnifies float32's rounding to about 2e-5.
    assert (warps.inverse(warped) - points).abs().max() < 1e-4
    *layers, scales, axes, centres = vars(warps).values()
    layers = ([tensor.double() for tensor in tensors] for tensors in layers)
    left, _, right = torch.linalg.svd(axes.double())
    exact = Warps(*layers, scales.double(), left @ right, centres.double())
    assert (exact.inverse(exact.forward(points.double())) - points).abs().max() < 1e-9
    affine = np.linalg.lstsq(np.c_[points, np.ones(2000)], warped[0, 0].numpy(), rcond=None)[1]
    assert affine.sum() > 0.1  # the coupling layers do bend space


@torch.inference_mode()
def test_the_inside_test_agrees_with_the_mesh(warps):
    sphere, quads = sphere_mesh(48)
    for part, vertices in enumerate(warps.forward(torch.tensor(sphere).float())[0]):
        mesh = closed(vertices, quads)
        points = np.random.default_rng(0).uniform(*mesh.bounds, (5000, 3))
        inside = warps.levels(torch.tensor(points).float()[None])[0, part].numpy() < 0
        in_mesh = mesh.contains(points)
        assert (inside & in_mesh).sum() > 0.95 * (inside | in_mesh).sum() > 50


def test_a_coupling_layer_scales_and_shifts_one_coordinate():
    warp = spheres((0.0, 0, 1))
    warp.weights[0][0, 0, 1] = 1  # x is shifted by y
    warp.biases[0][2, 0, 0, 0] = 2 * math.atanh(math.log(3) / 2)  # z is tripled
    moved = warp.forward(torch.tensor([[0.1, 0.2, 0.3]]))
    assert moved[0, 0].tolist() == pytest.approx([0.3, 0.2, 1.9])


def test_samples_inside_another_part_are_hidden():
    pair = spheres((0.0, 0, 0), (0.3, 0, 0))
    samples = pair.forward(torch.tensor([[RADIUS, 0, 0], [-RADIUS, 0, 0]]))
    assert losses.hidden(pair, samples).tolist() == [[True, False], [False, True]]


def test_reconstruction_is_unsquared_and_leaves_hidden_samples_out():
    """The points are 0.3 and 0.5 from the one visible sample, which is 0.3 from the cloud."""
    points = torch.tensor([[[0.0, 0, 0], [0.4, 0, 0]]])
    samples = torch.tensor([[[0, 0.3, 0], [0.4, 0, 0]]])
    loss = losses.reconstruction(points, samples, torch.tensor([[False, True]]))
    assert loss.item() == pytest.approx((0.3 + 0.5) / 2 + 0.3)


def test_the_normal_loss_takes_the_nearest_parts_gradient():
    """The spheres face up and along +x at the two points. The true normals are up, and 60° off."""
    points = torch.tensor([[0, 0, 0.3], [2.2, 0, 0]])
    normals = torch.tensor([[0, 0, 1], [0.5, math.sqrt(0.75), 0]])
    directions = losses.outward(spheres((0.0, 0, 0), (2.0, 0, 0)), points)
    assert losses.normal(directions, normals).item() == pytest.approx(1 - (1 + 0.5) / 2)


def levels_of(*occupancies):
    return -losses.SOFTNESS * torch.tensor(occupancies).logit()


def test_occupancy_is_the_cross_entropy_of_the_fullest_part():
    loss = losses.occupancy(levels_of([0.8, 0.1], [0.3, 0.4]), torch.tensor([True, False]))
    assert loss.item() == pytest.approx(-(math.log(0.8) + math.log(0.6)) / 2)


def test_overlap_is_the_summed_occupancy_above_1_95():
    loss = losses.overlap(levels_of([0.9, 0.9], [0.9, 0.9], [0.65, 0.1]))
    assert loss.item() == pytest.approx((2.45 - 1.95 + 0) / 2)


def test_coverage_sums_each_parts_ten_nearest_inner_points():
    """The first point is outer. Of the next ten, the first part misses none, and the second all."""
    levels = torch.stack([torch.arange(13.0) - 10, torch.arange(13.0)])
    assert losses.coverage(levels, torch.arange(13) > 0).item() == 55
    assert losses.coverage(levels, torch.arange(13) > 12).item() == 0


def test_the_image_encoder_is_a_resnet_18():
    """11,689,512 parameters, less the 513,000 of the classifier."""
    assert sum(p.numel() for p in ImageEncoder(8, 32).resnet.parameters()) == 11_176_512


def test_a_render_shows_the_nearest_point_shaded_in_its_place():
    points = torch.tensor([[0.5, 0.3, 0.25], [0.5, -0.3, 0.25]]).repeat(200, 1)[None]
    normals = torch.tensor([[1.0, 0, 0], [0, -1, 0]]).repeat(200, 1)[None]
    image = render(points, normals, torch.zeros(1, 2), 32)[0, 0]
    assert image.nonzero().float().mean(0).tolist() == [12, 24]
    assert image.max().item() == pytest.approx(0.2 + 0.79 * 0.72, abs=1e-3)


def two_posts():
    parts = [Part(0, pose(np.eye(3), np.array([x, 0, 0]))) for x in (-0.3, 0.3)]
    return aissr.Abstraction([Superquadric((0.05, 0.05, 0.3), (0.01, 0.01))], parts)


def test_too_few_parts_are_halved_along_their_length():
    start = start_from(two_posts(), 3)
    assert start.kinds.tolist() == [1, 0, 2]
    spans = np.column_stack([start.placed[..., 2].min(1), start.placed[..., 2].max(1)])
    assert spans == pytest.approx(np.array([[-0.3, 0.036], [-0.3, 0.3], [-0.036, 0.3]]), abs=1e-3)


@pytest.mark.parametrize(("width", "kinds"), [(0.1, [0, 0]), (0.13, [0, 1])])
def test_twins_stay_linked_only_where_the_source_repeats(width, kinds):
    source = box((0.1, 0.1, 0.6), (-0.3, 0, 0)) + box((width, 0.1, 0.6), (0.3, 0, 0))
    surface = mesh_surface(source.vertices, source.faces, 6000)
    assert true_twins(start_from(two_posts(), 0), surface).kinds.tolist() == kinds


def test_one_warp_fits_a_wavy_shape_in_any_pose_that_no_superquadric_can():
    mesh = trimesh.creation.icosphere(4)
    x, y, z = mesh.vertices.T
    mesh.vertices = np.c_[0.3 * x + 0.15 * np.sin(4 * z), 0.3 * y, z]
    mesh.apply_transform(trimesh.transformations.euler_matrix(1, 2, 3)).apply_translation((9, 0, 4))
    result = aissr.abstract(mesh.vertices, mesh.faces, method="neural-parts", parts=1)
    assert [kind.type for kind in result.kinds] == ["free-form"]
    assert closed(*result.meshes()[0]).volume == pytest.approx(mesh.volume, rel=0.1)
    assert (
        result.fit
        > 0.9
        > aissr.abstract(mesh.vertices, mesh.faces, max_parts=1, shapes="superquadric").fit
    )


@pytest.mark.parametrize(("settings", "count"), [({}, 5), ({"parts": 3}, 3), ({"max_parts": 2}, 2)])
def test_the_network_alone_gives_closed_parts_for_a_cloud(settings, count):
    cloud = trimesh.sample.sample_surface(table(), 600, seed=0)[0]
    result = aissr.abstract(cloud, method="neural-parts", refine=False, **settings)
    assert len([closed(*mesh) for mesh in result.meshes()]) == count
    assert len(result.instance_labels) == 600 and result.instance_labels.max() < count


def test_the_network_alone_cannot_give_more_parts_than_it_has():
    with pytest.raises(aissr.AissrError, match="give 5 parts, not 6"):
        aissr.abstract(
            table().vertices, table().faces, method="neural-parts", refine=False, parts=6
        )
