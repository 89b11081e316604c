"""The five losses of section III-F, and one more. Each gives a value for each shape: (B,)."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from ..engine.methods.network.prediction import Prediction
from ..engine.ops.neighbours import argmin, nearest_pairs, take
from ..engine.ops.sampling import sample_surface

COMPACTNESS_FLOOR = 0.01  # the paper's delta_c


@dataclass
class Distances:
    """Between a cloud and its primitives. Only the nearest pairs carry a gradient."""

    to_parts: Tensor  # (B, M, N) from each point to each primitive, equation 9
    to_cloud: Tensor  # (B, M, I) from each primitive's samples to the cloud, as in equation 10


def place_samples(shapes: Tensor, prediction: Prediction, count: int) -> Tensor:
    """Samples of shapes (B, M, 9) in the predicted poses: (B, M, count, 3)."""
    local = sample_surface(shapes.flatten(0, 1), count, resolution=4).unflatten(0, shapes.shape[:2])
    return local @ prediction.axes.mT + prediction.translations[:, :, None]


def measure(points: Tensor, samples: Tensor) -> Distances:
    """points: (B, N, 3), samples: (B, M, I, 3)"""
    _, parts, count, _ = samples.shape
    nearest_sample, nearest_point = nearest_pairs(points, samples)
    first = torch.arange(parts, device=points.device)[:, None] * count
    return Distances(
        to_parts=(take(samples.flatten(1, 2), nearest_sample + first) - points[:, None]).norm(
            dim=-1
        ),
        to_cloud=(take(points, nearest_point) - samples).norm(dim=-1),
    )


def reconstruction(distances: Distances) -> Tensor:
    """Equation 13."""
    return (distances.to_parts.amin(1).mean(1) + distances.to_cloud.mean((1, 2))) / 2


def hausdorff(distances: Distances) -> Tensor:
    """The anti-anchor loss, equation 11."""
    to_parts = distances.to_parts
    return torch.maximum(to_parts.amin(1).amax(1), to_parts.amin(2).amax(1))


def anti_collapse(instance: Tensor, to_parts: Tensor, threshold: float) -> Tensor:
    """Equations 15 and 16, for one abstraction. Both tensors are (B, M, N)."""
    return (instance * to_parts * (to_parts > threshold)).sum(1).mean(1)


def revival(instance: Tensor, to_parts: Tensor) -> Tensor:
    """Not in the paper: the cross-entropy of each point's nearest primitive.

    Unlike the anti-collapse loss, it still has a gradient once a part has lost all its points.
    """
    nearest = argmin(to_parts.detach(), 1)[:, None]
    return -instance.gather(1, nearest).clamp(min=1e-20).log().mean((1, 2))


def compactness(instance: Tensor) -> Tensor:
    """Equation 17. instance: (B, M, N)"""
    return (instance.mean(2) + COMPACTNESS_FLOOR).sqrt().mean(1).square()


def alignment(instance: Tensor, semantic: Tensor, classes: Tensor) -> Tensor:
    """Equations 18 and 19. instance: (B, M, N), semantic: (B, S, N), classes: (B, M)"""
    pseudo_labels = functional.one_hot(classes, semantic.shape[1]).to(instance.dtype).mT @ instance
    return (semantic - pseudo_labels).square().mean((1, 2))
