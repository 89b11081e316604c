"""Training the cuboid network. Each loss gives a value for each shape: (B,)."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...engine.methods.cuboids.model import (
    LEAST_SHARE,
    CuboidConfig,
    CuboidNetwork,
    CuboidPrediction,
)
from ..data.stream import Example
from ..losses import compactness
from ..pictures import SAMPLES, segments_and_parts
from ..plan import Plan
from ..recipes import Recipe
from .base import SCHEDULE, Terms, TrainingMethod


@dataclass(frozen=True)
class CuboidRecipe(Recipe):
    """The defaults are the paper's."""

    compactness: float = 0.1
    existence: float = 0.01
    kl: float = 6e-6
    centres: float = 0.1  # not in the paper's four
    jitter: float = 0.05  # of a point along its normal
    compactness_from: float = 0.0
    learning_rate: float = 6e-4
    final_learning_rate: float = 6e-4
    weight_decay: float = 0.0

    def weights(self, done: float) -> dict[str, float]:
        return {
            "reconstruction": 1.0,
            "compactness": self.compactness if done >= self.compactness_from else 0.0,
            "existence": self.existence,
            "kl": self.kl,
            "centres": self.centres,
        }


def reconstruction(
    points: Tensor, normals: Tensor, jitters: Tensor, out: CuboidPrediction
) -> Tensor:
    """The squared distance from each point to its jittered copy's projection on each cuboid,
    weighted by the assignment. It is projected on the face whose normal agrees best with its own.

    points and normals: (B, N, 3), jitters: (B, N)
    """
    axes, sizes = out.cuboids.axes, out.cuboids.sizes[:, :, None]
    local = (points[:, None] - out.centres[:, :, None]) @ axes  # (B, M, N, 3)
    facing = normals[:, None] @ axes
    jittered = local + jitters[:, None, :, None] * facing
    across = facing.abs().max(-1, keepdim=True).indices == torch.arange(3, device=points.device)
    projected = torch.where(across, facing.sign() * sizes, jittered.clamp(-sizes, sizes))
    return ((projected - local).square().sum(-1) * out.assignment).sum(1).mean(1)


def holds_points(assignment: Tensor) -> Tensor:
    """(B, M, N) -> (B, M) 1 for a cuboid that holds enough points to exist, and else 0."""
    return (assignment.mean(2) > LEAST_SHARE).to(assignment.dtype)


def existence(logits: Tensor, assignment: Tensor) -> Tensor:
    """logits: (B, M), assignment: (B, M, N)"""
    truth = holds_points(assignment)
    return functional.binary_cross_entropy_with_logits(logits, truth, reduction="none").mean(1)


def kl(mean: Tensor, log_variance: Tensor) -> Tensor:
    """The divergence of the code (B, D) from the standard normal distribution."""
    return (mean.square() + log_variance.exp() - log_variance - 1).sum(1) / 2


def centres(out: CuboidPrediction) -> Tensor:
    """Teaches the decoder where the cuboids' points lie, for codes that come without points."""
    misses = (out.cuboids.centres - out.centres.detach()).square().sum(2)
    return (misses * holds_points(out.assignment)).mean(1)


def step(model: Any, examples: Example, plan: Plan, done: float) -> tuple[Terms, Terms]:
    assert isinstance(plan.recipe, CuboidRecipe)
    points = examples["points"]
    out: CuboidPrediction = model(points)
    jitters = plan.recipe.jitter * torch.randn_like(points[..., 0])
    terms = {
        "reconstruction": reconstruction(points, examples["normals"], jitters, out),
        "compactness": compactness(out.assignment),
        "existence": existence(out.cuboids.existence, out.assignment),
        "kl": kl(out.mean, out.log_variance),
        "centres": centres(out),
    }
    return terms, {"parts": holds_points(out.assignment).sum(1)}


def picture(network: CuboidNetwork, examples: Example) -> np.ndarray:
    out = network(examples["points"])
    directions = torch.randn(SAMPLES, 3, device=out.centres.device)
    local = directions / directions.abs().amax(1, keepdim=True) * out.cuboids.sizes[:, :, None]
    samples = local @ out.cuboids.axes.mT + out.centres[:, :, None]
    labels = out.assignment.argmax(1)
    return segments_and_parts(examples["points"], labels, samples, out.cuboids.existence > 0)


STEADY = CuboidRecipe(
    compactness=0.02,
    compactness_from=0.4,
    kl=2e-5,
    learning_rate=3e-3,
    final_learning_rate=5e-5,
    warm_up=0.01,
    clip=1.0,
    balance=True,
    augment=True,
)
METHOD = TrainingMethod(
    networks={
        "paper": CuboidConfig(),
        "small": CuboidConfig(points=512, features=64, width=32, group=8),
    },
    recipes={
        "steady": STEADY,
        "paper": CuboidRecipe(),
        "fine-tune": replace(STEADY, compactness_from=0, learning_rate=5e-4),
    },
    settable=(*SCHEDULE, "compactness", "compactness_from", "existence", "kl", "centres", "jitter"),
    step=step,
    picture=picture,
    normals=True,
    batch=32,
)
