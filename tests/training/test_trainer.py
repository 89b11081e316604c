from copy import deepcopy
from dataclasses import replace

import numpy as np
import torch
from aissr.engine.network.model import Config, Network
from aissr.training.data import Clouds
from aissr.training.recipes import RECIPES
from aissr.training.trainer import Run, train


def start(steps, recipe=RECIPES["steady"]):
    torch.manual_seed(0)
    network = Network(Config(points=128, parts=4, semantics=2, features=16, width=8, group=4))
    slabs = np.random.default_rng(0).random((8, 128, 3), np.float32) * np.float32([1, 1, 0.05])
    run = Run(steps, batch=4, samples=32, device="cpu")
    return network, train(network, Clouds(slabs, np.zeros(8), 128), recipe, run)


def test_the_loss_falls():
    losses = [figures["reconstruction"] for figures in start(60)[1]]
    assert np.mean(losses[-5:]) < 0.7 * np.mean(losses[:5])


def test_the_cascade_leaves_frozen_maps_untouched():
    network, steps = start(10, replace(RECIPES["paper"], weight_decay=0.1))
    before, first_change = deepcopy(network.geometry), {}
    for step, _ in enumerate(steps):
        for name, layer in network.geometry.named_children():
            if not torch.equal(layer.bias, getattr(before, name).bias):
                first_change.setdefault(name, step)
    assert first_change == {"size": 0, "exponents": 2, "taper": 4, "curvature": 4, "direction": 4}
