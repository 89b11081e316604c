"""Training the cuboid and Neural Parts networks, and comparing the methods."""

import json
import math
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
import trimesh
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import aissr
from aissr.cli import main
from aissr.engine.methods.cuboids.model import CuboidPrediction, Cuboids
from aissr.engine.primitives.superquadric import Superquadric
from aissr.engine.result.abstraction import Abstraction, Part
from aissr.training.data.cloud import Cloud
from aissr.training.data.solids import solid_of
from aissr.training.data.stream import Stream
from aissr.training.denormals import flushing
from aissr.training.evaluation import comparison, metrics
from aissr.training.losses import compactness
from aissr.training.methods import METHODS, cuboids

TINY = ["--points=64", "--parts=3", "--features=8", "--width=8", "--batch=4", "--samples=16"]


def train(out, method, *flags, steps=3):
    usual = [f"--method={method}", f"--out={out}", f"--steps={steps}", "--device=cpu"]
    return main(["train", "procedural:2", *usual, *TINY, *flags])


def two_cuboids(assignment):
    """Both have half-sizes (1, 2, 3). The second lies at x = 1, turned a quarter about z."""
    axes = torch.stack([torch.eye(3), torch.tensor([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]])])[None]
    sizes, zeros = torch.tensor([1.0, 2, 3]).expand(1, 2, 3), torch.zeros(1, 2, 3)
    boxes = Cuboids(sizes, axes, zeros, zeros[..., 0], zeros)
    centres = torch.tensor([[[0.0, 0, 0], [1, 0, 0]]])
    return CuboidPrediction(boxes, torch.tensor([assignment]), centres, zeros, zeros)


def test_reconstruction_projects_on_the_face_that_the_normal_chooses():
    """The point (0.5, 1.5, 0) faces +x, though other faces are as near. On the first cuboid it
    lands at (1, 1.5, 0), and on the second at (3, 1, 0)."""
    point, normal = torch.tensor([[[0.5, 1.5, 0]]]), torch.tensor([[[1.0, 0, 0]]])
    loss = cuboids.reconstruction(point, normal, torch.zeros(1, 1), two_cuboids([[0.75], [0.25]]))
    assert loss.item() == pytest.approx(0.75 * 0.5**2 + 0.25 * (2.5**2 + 0.5**2))


def test_jitter_charges_for_a_face_that_is_askew():
    """A point on the face is moved 0.5 along (0.8, 0.6, 0), so it lands 0.3 beside itself."""
    point, normal = torch.tensor([[[1.0, 0, 0]]]), torch.tensor([[[0.8, 0.6, 0]]])
    loss = cuboids.reconstruction(point, normal, torch.tensor([[0.5]]), two_cuboids([[1.0], [0]]))
    assert loss.item() == pytest.approx(0.3**2)


def test_compactness_is_the_squared_mean_root_of_the_shares():
    assignment = torch.tensor([[[0.35], [0.15]]])
    assert compactness(assignment).item() == pytest.approx(((0.6 + 0.4) / 2) ** 2)


def test_a_cuboid_should_exist_once_it_holds_over_24_of_4096_points():
    assignment = (torch.arange(4096) < torch.tensor([[25], [24]])).float()[None]
    loss = cuboids.existence(torch.tensor([[0.8, 0.3]]).logit(), assignment)
    assert loss.item() == pytest.approx(-(math.log(0.8) + math.log(0.7)) / 2)


def test_kl_is_the_divergence_from_the_standard_normal():
    loss = cuboids.kl(torch.tensor([[3.0, 0]]), torch.tensor([[1.0, 4]]).log())
    assert loss.item() == pytest.approx(9 / 2 + (4 - math.log(4) - 1) / 2)


def test_only_cuboids_that_hold_points_learn_their_centres():
    assert cuboids.centres(two_cuboids([[0.5], [0.5]])).item() == 0.5
    assert cuboids.centres(two_cuboids([[1.0], [0]])).item() == 0


def test_the_papers_recipes_have_the_papers_weights():
    cuboid, neural = (METHODS[m].recipes["paper"].weights(0) for m in ("cuboids", "neural-parts"))
    assert [*cuboid.values()][:4] == [1, 0.1, 0.01, 6e-6]
    assert [*neural.values()] == [0.3, 0.01, 1, 0.01, 0.1]


def ball(known):
    points = trimesh.sample.sample_surface(trimesh.creation.icosphere(3, 0.3), 1000, seed=0)[0]
    parts = Abstraction([Superquadric((0.3, 0.3, 0.3))], [Part(0, np.eye(4))], 1.0)
    return Cloud(points.astype(np.float32), "ball", "", parts=parts if known else None)


@pytest.mark.parametrize(("known", "agreement"), [(True, 0.995), (False, 0.95)])
def test_a_balls_solid_is_exact_from_its_parts_and_close_from_its_points(known, agreement):
    solid = solid_of(ball(known), 1000)
    inside = np.linalg.norm(solid.queries.astype(float), axis=1) < 0.3
    assert np.mean(solid.inside == inside) > agreement
    assert np.mean((solid.normals * solid.points).sum(1) > 0.28) > agreement


def test_a_cloud_with_many_points_on_a_zero_plane_survives_flushed_denormals():
    points = np.random.default_rng(0).random((200, 3)) * (1, 0.01, 0.01)
    points[:150, 0] = 0
    with flushing(True):
        assert len(solid_of(Cloud(points, "", ""), 10).inside) == 10
    assert sys.float_info.min / 2 > 0


def test_normals_and_queries_follow_the_augmentation():
    example = Stream([[ball(True)]], 500, 0, False, True, 1.0, normals=True, queries=500)[0]
    points, queries = example["points"], example["queries"]
    heights = ((queries[:, None] - points) * example["normals"]).sum(2).amax(1)  # it is convex
    assert ((heights < 0) == example["inside"]).float().mean() > 0.9


@pytest.mark.parametrize("method", ["cuboids", "neural-parts"])
def test_a_run_learns_and_its_weights_work(tmp_path, method):
    flags = "--set=augment=false", "--set=learning_rate=0.01", "--validate=procedural:1"
    assert train(tmp_path, method, *flags, steps=25) == 0
    errors = np.genfromtxt(tmp_path / "log.csv", delimiter=",", names=True)["reconstruction"]
    assert errors[-3:].mean() < 0.8 * errors[:3].mean()
    board = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert board.Images("outputs") and 0 < board.Scalars("validation/chamfer")[0].value < 0.1
    weights = str(tmp_path / "aissr.safetensors")
    result = aissr.abstract(ball(False).points, method=method, weights=weights, refine=False)
    assert 1 <= len(result.parts) <= 3


@pytest.mark.parametrize("method", ["cuboids", "neural-parts"])
def test_a_stopped_run_goes_on_exactly(tmp_path, method):
    for name, flags in (("a", []), ("b", ["--minutes=0"]), ("b", [])):
        assert train(tmp_path / name, method, *flags) == 0
    a, b = (load_file(tmp_path / name / "aissr.safetensors") for name in "ab")
    assert all(torch.equal(a[name], b[name]) for name in a)


def test_the_image_encoder_trains_and_then_takes_a_mesh(tmp_path):
    assert train(tmp_path, "neural-parts", "--encoder=resnet18", "--image=32", steps=2) == 0
    mesh, weights = trimesh.creation.box(), str(tmp_path / "aissr.safetensors")
    settings = {"method": "neural-parts", "weights": weights, "refine": False}
    assert len(aissr.abstract(mesh.vertices, mesh.faces, **settings).parts) == 3
    assert load_file(weights)["encoder.resnet.0.1.num_batches_tracked"] == 2


@pytest.mark.parametrize(
    ("method", "flag", "cause"),
    [
        ("cuboids", "--encoder=resnet18", "has no encoder"),
        ("cuboids", "--recipe=taught", "--recipe is one of steady, paper, fine-tune"),
        ("cuboids", "--without=hausdorff", "has no hausdorff loss"),
        ("neural-parts", "--encoder=pointmlp", "one of pointnet, resnet18"),
        ("neural-parts", "--set=compactness=1", "--set takes one of"),
        ("neural-parts", "--set=queries=0", "queries must be a whole number"),
        ("neural-parts", "--layers=2", "layers must be a whole number from 3"),
    ],
)
def test_a_wrong_option_is_refused_with_its_cause(tmp_path, capsys, method, flag, cause):
    assert train(tmp_path, method, flag) == 2
    assert cause in capsys.readouterr().err


def test_parts_vote_for_classes_and_the_iou_is_taken_for_each_class():
    truth = np.array([4, 4, 4, 7, 7, 7])
    votes = metrics.voted(truth, np.array([9, 9, 2, 2, 2, 5]))
    assert votes.tolist() == [4, 4, 7, 7, 7, 7]
    assert metrics.class_iou(truth, votes) == pytest.approx((2 / 3 + 3 / 4) / 2)


def test_the_comparison_scores_each_method_on_the_chairs(tmp_path, monkeypatch, capsys):
    quick = {name: replace(row, refine=False) for name, row in [*comparison.ROWS.items()][:3]}
    monkeypatch.setattr(comparison, "ROWS", quick)
    assert main(["evaluate", "procedural:8", "--compare", f"--json={tmp_path / 'out.json'}"]) == 0
    [(category, rows)] = json.loads((tmp_path / "out.json").read_text())["comparison"].items()
    assert category == "chair" and [*rows] == [*quick]
    assert all(0.1 < row["mIoU"] <= 1 and 0 < row["chamfer"] < 0.02 for row in rows.values())
    neural = rows["5 neural parts, network alone"]
    assert neural["parts"] == 5 and f"{neural['mIoU']:.3f} (0.825)" in capsys.readouterr().out
    assert main(["evaluate", "procedural:8", "--compare", "--method=cuboids"]) == 2
