"""The five losses of Neural Parts, for training and for fitting one shape.

Levels are those of `Warps.levels`: (..., M, Q), and negative inside. Each loss is (...,).
"""

import torch
from torch import Tensor
from torch.nn import functional

from ...ops.neighbours import argmin, squared_distances, take
from .warp import Warps

SOFTNESS = 0.02  # the level over which occupancy falls from a half to 1 / (1 + e)
MOST_OCCUPANCY = 1.95  # summed over the parts, so two may overlap at a joint
COVERED = 10  # inner points that each part must hold


@torch.no_grad()
def hidden(warps: Warps, samples: Tensor) -> Tensor:
    """Which of the parts' samples (..., M, S, 3) lie inside another part: (..., M, S)."""
    parts, count = samples.shape[-3:-1]
    inside = warps.levels(samples.flatten(-3, -2)).unflatten(-1, (parts, count)) < 0
    others = ~torch.eye(parts, dtype=torch.bool, device=samples.device)
    return (inside & others[..., None]).any(-3)


def reconstruction(points: Tensor, samples: Tensor, hidden: Tensor) -> Tensor:
    """The unsquared Chamfer distance between clouds (B, N, 3) and the samples (B, S, 3) that are
    not hidden (B, S)."""
    table = squared_distances(points, samples).clamp_(min=0)
    to_cloud = (take(points, argmin(table, 1)) - samples).norm(dim=-1)
    to_parts = (take(samples, argmin(table + 100.0 * hidden[:, None], 2)) - points).norm(dim=-1)
    return to_parts.mean(1) + (to_cloud * ~hidden).sum(1) / (~hidden).sum(1).clamp(min=1)


def normal(directions: Tensor, normals: Tensor) -> Tensor:
    """One minus the mean cosine between the parts' outward directions and the true normals.

    Both are (..., N, 3).
    """
    return 1 - functional.cosine_similarity(directions, normals, dim=-1).mean(-1)


def outward(warps: Warps, points: Tensor) -> Tensor:
    """The gradient of the union's level at points (..., N, 3). It can be differentiated again."""
    points = points.detach().requires_grad_()
    return torch.autograd.grad(warps.levels(points).amin(-2).sum(), points, create_graph=True)[0]


def occupancy(levels: Tensor, inside: Tensor) -> Tensor:
    """The cross-entropy of the greatest occupancy over the parts, against `inside` (..., Q)."""
    logits, truth = -levels.amin(-2) / SOFTNESS, inside.to(levels.dtype)
    return functional.binary_cross_entropy_with_logits(logits, truth, reduction="none").mean(-1)


def overlap(levels: Tensor) -> Tensor:
    return ((-levels / SOFTNESS).sigmoid().sum(-2) - MOST_OCCUPANCY).relu().mean(-1)


def coverage(levels: Tensor, inside: Tensor) -> Tensor:
    """The summed levels of each part's nearest inner points, as far as they lie outside it."""
    inner = levels.masked_fill(~inside[..., None, :], torch.inf)
    nearest = inner.topk(min(COVERED, levels.shape[-1]), largest=False).values
    return nearest.nan_to_num(torch.nan, posinf=0).relu().sum((-2, -1))
