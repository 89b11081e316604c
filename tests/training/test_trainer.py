from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch

from aissr.engine.errors import AissrError
from aissr.engine.methods.network.model import Config, Network
from aissr.training import losses
from aissr.training.data.cloud import Cloud
from aissr.training.data.stream import Stream
from aissr.training.journal import CollapseWatch
from aissr.training.methods.network import loss_terms
from aissr.training.plan import Plan
from aissr.training.recipes import RECIPES
from aissr.training.trainer import Trainer

TINY = Config(points=128, parts=4, semantics=2, features=16, width=8, group=4)


def trainer(steps, recipe=RECIPES["steady"], config=TINY, precision="no"):
    torch.manual_seed(0)
    slabs = np.random.default_rng(0).random((8, 128, 3)) * (1, 1, 0.05)
    stream = Stream([[Cloud(slab, "slab", "") for slab in slabs]], 128, 0, False, False)
    return Trainer(Network(config), stream, Plan(config, recipe, steps, 4, 32, precision), "cpu")


@pytest.mark.parametrize(
    ("encoder", "precision"), [("pointnet++", "no"), ("pointmlp", "no"), ("pointmlp-elite", "bf16")]
)
def test_the_loss_falls(encoder, precision):
    steps = trainer(60, config=replace(TINY, encoder=encoder), precision=precision).run()
    errors = [figures["reconstruction"] for figures in steps]
    assert np.mean(errors[-5:]) < 0.8 * np.mean(errors[:5])


def test_mixed_precision_leaves_the_geometry_in_full_precision():
    training, seen = trainer(1, precision="bf16"), []
    for layer in (training.network.encoder, training.network.geometry):
        layer.register_forward_hook(lambda layer, inputs, output: seen.append(output.dtype))
    next(training.run())
    assert seen == [torch.bfloat16] + [torch.float32] * 3


def test_the_cascade_leaves_frozen_maps_untouched():
    training = trainer(10, replace(RECIPES["paper"], weight_decay=0.1))
    before, first_change = deepcopy(training.network.geometry), {}
    for step, _ in enumerate(training.run()):
        for name, layer in training.network.geometry.named_children():
            if not torch.equal(layer.bias, getattr(before, name).bias):
                first_change.setdefault(name, step)
    assert first_change == {"size": 0, "exponents": 2, "taper": 4, "curvature": 4, "direction": 4}


def test_the_papers_first_loss_is_equation_20_with_its_early_weights():
    f = next(trainer(10, RECIPES["paper"]).run())
    early = f["hausdorff"] + 0.6 * f["anti_collapse"] + 0.3 * f["compactness"]
    assert f["loss"] == pytest.approx(f["reconstruction"] + early + 0.01 * f["alignment"])


def test_reconstruction_is_the_mean_over_the_instance_and_semantic_abstractions():
    """From their centre, a sphere of radius 0.2 and one of radius 0.6 lie 0.4 away on average."""
    points = torch.zeros(2, 128, 3)
    spheres = [torch.tensor([r, r, r, 1, 1, 0, 0, 0, 0]).expand(2, 4, 9) for r in (0.2, 0.6)]
    out = replace(Network(TINY)(points), instance_shapes=spheres[0], semantic_shapes=spheres[1])
    terms = loss_terms(points, out, RECIPES["paper"], 64)
    assert terms["reconstruction"].item() == pytest.approx(0.4, rel=0.07)  # the mesh is coarse


@pytest.mark.parametrize(("recipe", "moves_parts"), [("paper", True), ("steady", False)])
def test_only_the_papers_anti_collapse_loss_moves_the_parts(recipe, moves_parts):
    network, points = Network(TINY), torch.rand(2, 128, 3)
    loss_terms(points, network(points), RECIPES[recipe], 16)["anti_collapse"].backward()
    assert (network.geometry.size.bias.grad is not None) == moves_parts


def test_a_non_finite_loss_is_named_before_it_reaches_the_weights(monkeypatch):
    training = trainer(5)
    steps = training.run()
    next(steps)
    before = deepcopy(list(training.network.parameters()))
    monkeypatch.setattr(losses, "compactness", lambda instance: instance.sum((1, 2)) * torch.nan)
    with pytest.raises(AissrError, match="not finite at step 2: loss, compactness"):
        next(steps)
    assert all(map(torch.equal, before, training.network.parameters()))


def test_a_network_that_blows_up_is_reported_too():
    with pytest.raises(AissrError, match="not finite at step 2"):
        list(trainer(5, replace(RECIPES["paper"], learning_rate=1e30)).run())


def test_each_collapse_is_reported_once_within_five_steps(caplog):
    watch = CollapseWatch()
    for step, parts in enumerate(([9] * 10 + [2] * 10) * 2, 1):
        watch.see(step, parts)
    assert [m.partition(":")[0] for m in caplog.messages] == [
        "Collapse at step 15",
        "Collapse at step 35",
    ]
