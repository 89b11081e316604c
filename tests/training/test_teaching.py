"""The anchored network, and learning from known parts."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from aissr.cli import main
from aissr.engine.methods.network.anchored import AnchoredHeads
from aissr.engine.methods.network.prediction import Prediction
from aissr.training import supervised_losses
from aissr.training.data import teacher
from aissr.training.data.cloud import Cloud
from aissr.training.data.procedural import Generated
from aissr.training.data.stream import Stream
from aissr.training.evaluation.scoring import surface_samples

TINY = ["--network=anchored", "--points=128", "--parts=8", "--features=32", "--width=16"]


def train(out, data, *flags):
    return main(["train", str(data), f"--out={out}", *TINY, "--batch=4", "--device=cpu", *flags])


def tables(count):
    return [*Generated(("table",), "test", count, 512)]


def test_a_generated_cloud_lies_on_its_parts():
    for cloud in Generated(("chair", "airplane", "lamp"), "test", 3, 512):
        assert KDTree(surface_samples(cloud.parts, 20_000)).query(cloud.points)[0].mean() < 0.005


def test_known_parts_follow_the_augmentation():
    stream = Stream([tables(3)], 256, 0, False, True, tumble=0.7, parts=16)
    for example in map(stream.__getitem__, range(9)):
        own = example["outlines"][example["labels"]]  # (N, V, 3)
        assert (example["points"] > own.amin(1) - 0.06).all()
        assert (example["points"] < own.amax(1) + 0.06).all()


def test_points_of_parts_beyond_the_slots_are_unlabelled():
    example = Stream([tables(1)], 256, 0, False, False, parts=2)[0]
    assert example["labels"].unique().tolist() == [-1, 0, 1]
    assert example["labels"].mode().values == 0


def test_the_losses_do_not_depend_on_the_order_of_the_slots():
    example = Stream([tables(1)], 256, 0, False, False, parts=16)[0]
    example = {name: value[None] for name, value in example.items()}
    order = torch.randperm(16, generator=torch.Generator().manual_seed(0))
    instance = (example["labels"][:, None] == order[:, None]).float()
    kinds, shapes = example["kinds"][:, order], torch.full((1, 16, 9), 0.1)
    attention = torch.nn.functional.one_hot(kinds).float()
    poses = torch.eye(3).expand(1, 16, 3, 3), torch.zeros(1, 16, 3)
    right = Prediction(instance, instance, attention, shapes, shapes, shapes, *poses)
    terms = supervised_losses.supervised_terms(example, right)
    assert terms["segments"] < 0.1 and terms["twins"] == 0 and terms["outlines"] > 0.1
    assert (
        supervised_losses.supervised_terms(example, replace(right, attention=torch.eye(16)[None]))[
            "twins"
        ]
        > 1
    )


def test_untrained_heads_put_a_part_along_its_points():
    turn = Rotation.from_euler("xz", (20, 30), degrees=True).as_matrix()
    rod = np.random.default_rng(0).uniform(-1, 1, (512, 3)) * (0.8, 0.1, 0.03) @ turn.T + 0.1
    heads = AnchoredHeads(8, 1)
    heads.decode[1].bias.data[-1] = -20  # no pull toward the world's axes
    out = heads(torch.tensor(rod).float()[None], torch.zeros(1, 512, 8))
    assert abs(out.axes[0, 0, :, 2].detach().numpy() @ turn[:, 0]) > 0.999
    assert out.instance_shapes[0, 0, :3].tolist() == pytest.approx([0.03, 0.1, 0.8], rel=0.25)
    assert out.translations[0, 0].tolist() == pytest.approx([0.1] * 3, abs=0.05)


def test_a_taught_run_learns_and_resumes_exactly(tmp_path):
    assert train(tmp_path / "whole", "procedural:4", "--steps=30") == 0
    losses = np.genfromtxt(tmp_path / "whole/log.csv", delimiter=",", names=True)["segments"]
    assert losses[-5:].mean() < 0.85 * losses[:5].mean()
    for flags in (["--minutes=0"], []):
        assert train(tmp_path / "broken", "procedural:4", "--steps=30", *flags) == 0
    whole, broken = (load_file(tmp_path / run / "aissr.safetensors") for run in ("whole", "broken"))
    assert all(torch.equal(whole[name], broken[name]) for name in whole)


def test_unlabelled_clouds_are_refined_once(tmp_path):
    np.savez(tmp_path / "own.npz", points=[c.points for c in tables(3)], category=["a", "a", "b"])
    flags = "--steps=2", f"--cache={tmp_path / 'cache'}", "--teach", "0", "a=1"
    assert train(tmp_path / "first", tmp_path / "own.npz", *flags) == 0
    (kept,) = (tmp_path / "cache").glob("*.json")
    written = kept.stat().st_mtime_ns
    assert train(tmp_path / "second", tmp_path / "own.npz", *flags) == 0
    assert kept.stat().st_mtime_ns == written


def test_the_shapes_to_teach_do_not_depend_on_their_order():
    clouds = [Cloud(np.full((4, 3), i), "ab"[i % 2], str(i)) for i in range(10)]
    some, again = (teacher.chosen(given, {"a": 2}) for given in (clouds, clouds[::-1]))
    assert [c.name for c in some] == [c.name for c in again]
    assert sorted(c.category for c in some) == [*"aabbbbb"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--teach", "sofa=3"], "sofa, which is not a category"),
        (["--teach", "0"], "no shape is left"),
        (["--teach", "3", "--recipe=steady"], "needs a taught recipe"),
        (["--without=alignment"], "has none of the losses"),
    ],
)
def test_a_wrong_call_is_named(tmp_path, capsys, flags, message):
    np.savez(tmp_path / "own.npz", points=[cloud.points for cloud in tables(1)])
    assert train(tmp_path / "out", tmp_path / "own.npz", *flags) != 0
    assert message in capsys.readouterr().err
