import json
import math
from dataclasses import replace

import numpy as np
import pytest
import torch
import trimesh
from safetensors.torch import save_file
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import aissr
from aissr.engine.errors import AissrError
from aissr.engine.meshes.cube import cube_grid
from aissr.engine.methods.network.decoders import (
    GeometryDecoder,
    PoseDecoder,
    Stage,
    rotation_matrix,
)
from aissr.engine.methods.network.model import ENCODERS, Config, MembershipPursuit, Network, align
from aissr.engine.methods.weights import SHIPPED, load_network, save_network
from aissr.engine.primitives import superquadric

TINY = Config(points=128, parts=5, semantics=3, features=8, width=4, group=4)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def scrambled(module, scale=1.0):
    """The decoders start at zero, which would hide most faults."""
    for parameter in module.parameters():
        parameter.data = scale * torch.randn_like(parameter)
    return module


@pytest.fixture(scope="module")
def table():
    top = trimesh.creation.box((1.2, 0.8, 0.06))
    legs = [
        trimesh.creation.box((0.07, 0.07, 0.7)).apply_translation((x, y, -0.35))
        for x in (-0.5, 0.5)
        for y in (-0.3, 0.3)
    ]
    return trimesh.util.concatenate([top, *legs])


def test_pursuit_is_sparsemax_over_points_and_softmax_over_members():
    pursuit = MembershipPursuit(4, 2)
    pursuit.hidden = pursuit.out = torch.nn.Identity()
    weights, assignments = pursuit(torch.tensor([[[1.0, 0], [0.5, 0], [-1, 0]]]))
    assert weights[0].numpy() == pytest.approx(np.array([[0.75, 0.25, 0], [1 / 3] * 3]))
    assert assignments[0, 0].tolist() == pytest.approx([1 / (1 + math.e**-j) for j in (1, 0.5, -1)])


def test_the_temperature_is_the_mean_squared_cosine_between_classes():
    classes = torch.tensor([[[2.0, 0, 0, 0], [3, 4, 0, 0]]])  # their cosine is 0.6
    instance = torch.tensor([[[0.1, 0.1, 0, 0]]])  # its products with them are 0.2 and 0.7
    temperature = 2 * 0.6**2 / 4
    second = 1 / (1 + math.exp(-0.5 / (temperature * math.sqrt(4))))
    assert align(instance, classes)[0, 0].tolist() == pytest.approx([1 - second, second])


def test_orthogonal_classes_give_a_hard_choice_and_no_division_by_zero():
    assert align(torch.tensor([[[0.2, 0.3]]]), torch.eye(2)[None]).tolist() == [[[0, 1]]]


@pytest.mark.parametrize("encoder", ENCODERS)
def test_the_network_gives_all_five_outputs(encoder):
    network = Network(replace(TINY, encoder=encoder)).eval()
    scrambled(network.geometry)
    out = network(torch.rand(2, 128, 3) - 0.5)
    assert (out.instance.shape, out.semantic.shape) == ((2, 5, 128), (2, 3, 128))
    assert out.instance_shapes.shape == out.semantic_shapes.shape == (2, 5, 9)
    assert out.class_shapes.shape == (2, 3, 9)
    for total in (out.instance.sum(1), out.semantic.sum(1), out.attention.sum(2)):
        assert torch.allclose(total, torch.ones(()))
    # The decoder is linear before it squashes, so Geo-is is a blend of the classes' sizes there.
    logits = [((s[..., :3] - 0.02) / 0.8).logit() for s in (out.semantic_shapes, out.class_shapes)]
    assert torch.allclose(logits[0], out.attention @ logits[1], atol=1e-4)


@pytest.mark.parametrize("encoder", ENCODERS)
def test_an_encoder_uses_all_its_layers_and_keeps_shapes_apart(encoder):
    module, points = ENCODERS[encoder](16, 8, 4), torch.rand(3, 128, 3)
    (module(points) * torch.randn(3, 128, 16)).sum().backward()
    assert all(parameter.grad is not None for parameter in module.parameters())
    assert torch.allclose(module.eval()(points)[:1], module(points[:1]), atol=1e-5)


@pytest.mark.parametrize(
    ("encoder", "millions"), [("pointnet++", 1.9), ("pointmlp-elite", 1.4), ("pointmlp", 16.8)]
)
def test_each_network_is_about_the_size_that_the_paper_gives(encoder, millions):
    with torch.device("meta"):
        network = Network(Config(encoder=encoder))
    assert sum(p.numel() for p in network.parameters()) / 1e6 == pytest.approx(millions, rel=0.25)


def test_the_ablations_fix_the_temperature_at_one_and_put_softmax_for_sparsemax():
    network = Network(replace(TINY, sparsemax=False, adaptive_temperature=False)).eval()
    points = torch.rand(1, 128, 3)
    for_instances, for_classes = network.encoder(points).chunk(2, -1)
    weights = [
        pursuit.out(pursuit.hidden(features)).softmax(1).mT
        for pursuit, features in (
            (scrambled(network.instance_pursuit), for_instances),
            (scrambled(network.semantic_pursuit), for_classes),
        )
    ]
    products = (weights[0] @ for_classes) @ (weights[1] @ for_classes).mT
    out = network(points)
    assert torch.allclose(out.attention, (products / math.sqrt(8)).softmax(-1), atol=1e-6)
    assert torch.allclose(out.translations, weights[0] @ points, atol=1e-6)


def test_a_part_exists_with_over_20_of_2048_points():
    labels = torch.tensor([0] * 2007 + [1] * 21 + [2] * 20)
    instance = torch.nn.functional.one_hot(labels, 4).T[None].float()
    out = replace(Network(TINY)(torch.rand(2, 128, 3)), instance=instance)
    assert out.exists.tolist() == [[True, True, False, False]]


def test_shapes_span_the_ranges_of_table_one():
    shapes = scrambled(GeometryDecoder(8), 10)(torch.randn(5000, 8), Stage.DEFORMABLE).detach()
    curvature = shapes[:, 7:].norm(dim=1) / (2 * shapes[:, 2])
    direction = torch.atan2(shapes[:, 8], shapes[:, 7])
    for values, limits in (
        (shapes[:, :3], (0.02, 0.82)),
        (shapes[:, 3:5], (0.2, 1)),
        (shapes[:, 5:7], (-0.9, 0.9)),
        (curvature, (0.01, 0.75)),
        (direction, (-math.pi / 2, math.pi / 2)),
    ):
        assert (values.min(), values.max()) == pytest.approx(limits, abs=1e-4)


def test_quaternions_turn_as_scipys_do():
    quaternions = torch.randn(10, 4)
    expected = Rotation.from_quat(quaternions.roll(-1, 1).numpy()).as_matrix()
    assert rotation_matrix(quaternions).numpy() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("axis", range(3))
def test_a_mirror_choice_truly_reflects_a_tapered_bent_shape(axis):
    pose = scrambled(PoseDecoder(8)).eval().requires_grad_(False)
    features, shape = torch.randn(1, 1, 8), np.array([0.1, 0.2, 0.5, 0.4, 0.8, 0.5, -0.2, 0.6, 0.3])
    local = superquadric.surface(np, shape, cube_grid(4)[0])

    def placed(choice):
        pose.mirror.bias.copy_(1e4 * torch.eye(4)[choice])
        return local @ pose(features, torch.zeros(1, 1, 3))[0][0, 0].numpy().T

    expected = placed(0)
    expected[:, axis] *= -1
    assert placed(axis + 1) == pytest.approx(expected)


def test_in_training_the_mirror_choice_is_hard_and_has_a_gradient():
    pose = PoseDecoder(8)
    axes, _ = pose(torch.randn(1, 50, 8), torch.zeros(1, 50, 3))
    assert set(axes.det().detach().flatten().round(decimals=4).tolist()) == {-1, 1}
    axes[..., 0].sum().backward()
    assert pose.mirror.weight.grad.any()


def test_an_untrained_part_sits_at_its_translation_bias():
    centres = torch.rand(1, 3, 3)
    assert torch.equal(PoseDecoder(8)(torch.randn(1, 3, 8), centres)[1], centres)


@pytest.mark.parametrize("abstraction", ["instance", "semantic", "repeated"])
def test_the_shipped_weights_give_each_abstraction_of_a_table(table, abstraction):
    result = aissr.abstract(table.vertices, table.faces, method="network", abstraction=abstraction)
    assert 5 <= len(result.parts) <= 16
    assert (len(result.kinds) < len(result.parts)) == (abstraction == "repeated")
    assert len(result.instance_labels) == len(result.semantic_labels) == len(table.faces)
    vertices = np.concatenate([vertices for vertices, _ in result.meshes()])
    gaps = KDTree(trimesh.sample.sample_surface(table, 5000, seed=0)[0]).query(vertices)[0]
    assert np.median(gaps) < 0.04 * table.scale


def test_weights_come_back_with_their_configuration(tmp_path):
    network, points = scrambled(Network(TINY), 0.3).eval(), torch.rand(1, 128, 3)
    save_network(network, tmp_path / "w")
    loaded = load_network(tmp_path / "w")
    assert loaded.config == TINY
    assert torch.equal(loaded(points).class_shapes, network(points).class_shapes)


def header(version="1", **config):
    config = json.dumps({**vars(TINY), **config})
    return {"format": "aissr-network", "version": version, "config": config}


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [
        (None, "not written by `aissr train`"),
        (header(version="99"), "99, needs a newer AISSR"),
        (header(colour=1), "colour"),
        (header(parts=7), "do not match its configuration"),
        (header(width=10**6), "width must be a whole number from 2 to 256"),
        (header(encoder="other"), "encoder must be one of"),
        ({**header(), "format": "aissr-checkpoint"}, "it is an aissr-checkpoint file"),
    ],
)
def test_a_wrong_weights_file_is_refused_with_the_cause(tmp_path, metadata, cause):
    save_file(Network(TINY).state_dict(), tmp_path / "w", metadata)
    with pytest.raises(AissrError, match=cause):
        load_network(tmp_path / "w")


def test_missing_truncated_pickled_and_non_finite_weights_are_refused(tmp_path):
    save_network(scrambled(Network(TINY), math.nan), tmp_path / "nan")
    (tmp_path / "truncated").write_bytes(SHIPPED.read_bytes()[:100_000])
    torch.save(Network(TINY).state_dict(), tmp_path / "pickled")
    for name in ("missing", "truncated", "pickled", "nan"):
        with pytest.raises(AissrError, match=f"cannot load the weights .*{name}"):
            load_network(tmp_path / name)
