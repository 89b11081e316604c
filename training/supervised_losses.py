"""Losses against known parts, from the generator or the refined method. Each is (B,)."""

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional

from ..engine.meshes.cube import cube_grid
from ..engine.methods.network.prediction import Prediction
from ..engine.ops.neighbours import argmin, squared_distances, take
from ..engine.primitives import superquadric
from .data.stream import OUTLINE, Example


def supervised_terms(example: Example, prediction: Prediction) -> dict[str, Tensor]:
    slots = torch.arange(prediction.instance.shape[1], device=example["labels"].device)
    truth = (example["labels"][:, None] == slots[:, None]).float()  # (B, M, N)
    order = _matching(prediction.instance.detach(), truth)
    truth, outlines = take(truth, order), take(example["outlines"].flatten(2), order)
    # A true part says little about the shape of a predicted one that holds other points.
    trust = _dice(prediction.instance.detach(), truth).square()
    rounds = [*prediction.earlier, prediction.instance]
    shapes = prediction.instance_shapes, prediction.semantic_shapes
    misses = [outline(own, prediction, outlines.unflatten(2, (-1, 3))) for own in shapes]
    return {
        "segments": torch.stack([segments(instance, truth) for instance in rounds]).mean(0),
        "twins": twins(prediction.twins, example["kinds"].gather(1, order), trust),
        "outlines": (torch.stack(misses).mean(0) * trust).sum(1) / (trust.sum(1) + 1),
    }


def _dice(instance: Tensor, truth: Tensor) -> Tensor:
    """(B, M, N) twice -> (B, M)"""
    return 2 * (instance * truth).sum(2) / (instance.sum(2) + truth.sum(2) + 1)


def _matching(instance: Tensor, truth: Tensor) -> Tensor:
    """(B, M) the true part of each predicted one, for the greatest overlap in all."""
    sizes = instance.sum(2)[:, :, None] + truth.sum(2)[:, None]
    overlaps = (instance @ truth.mT / (sizes + 1)).nan_to_num().cpu().numpy()
    matches = [linear_sum_assignment(overlap, maximize=True)[1].tolist() for overlap in overlaps]
    return torch.tensor(matches, device=truth.device)


def segments(instance: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy over the points, and Dice over the parts, so that small ones count too."""
    known, present = truth.sum(1), truth.amax(2)
    entropy = -((instance * truth).sum(1).clamp(min=1e-8).log() * known).mean(1)
    return entropy + ((1 - _dice(instance, truth)) * present).sum(1) / present.sum(1).clamp(min=1)


def twins(chances: Tensor, kinds: Tensor, trust: Tensor) -> Tensor:
    """Cross-entropy over pairs of parts. chances: (B, M, M), kinds and trust: (B, M)"""
    same = kinds[:, :, None] == kinds[:, None]
    weights = (trust[:, :, None] * trust[:, None]).sqrt().triu(1)
    entropy = -torch.where(same, chances, 1 - chances).clamp(min=1e-12).log()
    return (entropy * weights).sum((1, 2)) / (trust.sum(1) + 1)


def outline(shapes: Tensor, prediction: Prediction, truth: Tensor) -> Tensor:
    """(B, M) the Chamfer distance, not squared, between each part's grid and the true one's.

    shapes: (B, M, 9), truth: (B, M, V, 3)
    """
    local = superquadric.surface(torch, shapes, shapes.new_tensor(cube_grid(OUTLINE)[0]))
    ours = (local @ prediction.axes.mT + prediction.translations[:, :, None]).flatten(0, 1)
    truth = truth.flatten(0, 1)
    table = squared_distances(ours, truth)
    there, back = take(truth, argmin(table, 2)) - ours, take(ours, argmin(table, 1)) - truth
    return (
        functional.pad(torch.cat([there, back], 1), (0, 1), value=1e-3)
        .norm(dim=2)
        .mean(1)
        .view(shapes.shape[:2])
    )
