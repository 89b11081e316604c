"""Training the Neural Parts network. Its losses are the engine's, which fitting uses too."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...engine.errors import AissrError
from ...engine.methods.neural_parts import losses
from ...engine.methods.neural_parts.model import NeuralPartsConfig, NeuralPartsNetwork
from ...engine.methods.neural_parts.warp import RADIUS, Warps
from ..data.stream import Example
from ..pictures import SAMPLES, segments_and_parts
from ..plan import Plan
from ..recipes import Recipe
from .base import SCHEDULE, Terms, TrainingMethod

LOSSES = ("reconstruction", "normal", "occupancy", "coverage", "overlap")


@dataclass(frozen=True)
class NeuralPartsRecipe(Recipe):
    """The defaults are the paper's."""

    reconstruction: float = 0.3
    normal: float = 0.01
    occupancy: float = 1.0
    coverage: float = 0.01
    overlap: float = 0.1
    queries: int = 5000  # points that are labelled inside or outside, for each shape
    normal_points: int = 2000  # the most points that the normal loss takes
    learning_rate: float = 5e-5
    final_learning_rate: float = 5e-5
    weight_decay: float = 0.0
    clip: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("queries", "normal_points"):
            if not isinstance(count := getattr(self, name), int) or count < 1:
                raise AissrError(f"{name} must be a whole number from 1 up, not {count!r}")

    def weights(self, done: float) -> dict[str, float]:
        return {name: getattr(self, name) for name in LOSSES}


def sample_parts(warps: Warps, count: int) -> Tensor:
    """(B, M, count, 3), from points that are uniform on the sphere."""
    directions = torch.randn(*warps.centres.shape[:2], count, 3, device=warps.centres.device)
    return warps.forward(RADIUS * functional.normalize(directions, dim=-1))


def step(model: Any, examples: Example, plan: Plan, done: float) -> tuple[Terms, Terms]:
    assert isinstance(plan.recipe, NeuralPartsRecipe)
    points, normals, inside = examples["points"], examples["normals"], examples["inside"]
    warps: Warps = model(points, normals)
    samples = sample_parts(warps, plan.samples)
    hidden, levels = losses.hidden(warps, samples), warps.levels(examples["queries"])
    few = slice(plan.recipe.normal_points)
    terms = {
        "reconstruction": losses.reconstruction(points, samples.flatten(1, 2), hidden.flatten(1)),
        "normal": losses.normal(losses.outward(warps, points[:, few]), normals[:, few]),
        "occupancy": losses.occupancy(levels, inside),
        "coverage": losses.coverage(levels, inside),
        "overlap": losses.overlap(levels),
    }
    return terms, {"parts": (~hidden).any(2).sum(1)}


def picture(network: NeuralPartsNetwork, examples: Example) -> np.ndarray:
    points = examples["points"]
    warps = network(points, examples["normals"])
    every = torch.ones_like(warps.centres[..., 0], dtype=torch.bool)
    labels = warps.levels(points).argmin(1)
    return segments_and_parts(points, labels, sample_parts(warps, SAMPLES), every)


STEADY = NeuralPartsRecipe(
    reconstruction=1.0,
    occupancy=0.05,
    coverage=0.001,
    queries=192,
    normal_points=32,
    learning_rate=2e-3,
    final_learning_rate=2e-5,
    warm_up=0.02,
    balance=True,
    augment=True,
)
METHOD = TrainingMethod(
    networks={
        "paper": NeuralPartsConfig(),
        "small": NeuralPartsConfig(points=512, features=128, width=32, layers=6, image=64),
    },
    recipes={
        "steady": STEADY,
        "paper": NeuralPartsRecipe(),
        "fine-tune": replace(STEADY, learning_rate=3e-4),
    },
    settable=(*SCHEDULE, *LOSSES, "queries", "normal_points"),
    step=step,
    picture=picture,
    normals=True,
    batch=32,
    samples=500,
)
