"""Small pictures of labelled points, for TensorBoard."""

import colorsys

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor

from ..engine.methods.network.model import DIAGONAL, Network
from ..engine.ops.neighbours import take
from .losses import place_samples

SIZE = 192  # pixels
VIEW = Rotation.from_euler("zx", (-145, -65), degrees=True).as_matrix()  # z toward the viewer
SAMPLES = 1024  # on each part


def draw(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Points (N, 3) with a box diagonal of 1, in one colour for each label: (SIZE, SIZE, 3)."""
    x, y, depth = (points @ VIEW.T).T
    hues = [colorsys.hsv_to_rgb(i * 0.618 % 1, 0.7, 1) for i in range(labels.max(initial=0) + 1)]
    colours = np.array(hues)[labels] * (0.7 + 0.6 * depth[:, None]).clip(0.3, 1)
    rows, columns = ((np.stack([-y, x]) + 0.5) * SIZE).astype(int).clip(0, SIZE - 3)
    image = np.full((SIZE, SIZE, 3), 255, np.uint8)
    far_first = depth.argsort()[:, None, None]
    down, across = np.ogrid[:3, :3]
    image[rows[far_first] + down, columns[far_first] + across] = 255 * colours[far_first]
    return image


def five_outputs(network: Network, points: Tensor) -> np.ndarray:
    """A row for each of the clouds (B, N, 3), in the order of the paper's Figure 13.

    That is the instance segmentation and abstraction, the semantic ones, and the repeated parts.
    """
    out = network(points)
    own = torch.arange(out.classes.shape[1], device=points.device).expand_as(out.classes)
    everywhere = torch.ones_like(points[..., 0], dtype=torch.bool)

    def parts(shapes: Tensor, labels: Tensor) -> tuple[Tensor, ...]:
        spread = (each.repeat_interleave(SAMPLES, 1) for each in (labels, out.exists))
        return place_samples(shapes, out, SAMPLES).flatten(1, 2), *spread

    columns = [
        (points, out.instance.argmax(1), everywhere),
        parts(out.instance_shapes, own),
        (points, out.semantic.argmax(1), everywhere),
        parts(out.semantic_shapes, out.classes),
        parts(take(out.class_shapes, out.classes), out.classes),
    ]
    return np.hstack([_column(*column) for column in columns])


def segments_and_parts(
    points: Tensor, labels: Tensor, samples: Tensor, exists: Tensor
) -> np.ndarray:
    """A row for each cloud (B, N, 3): its labels (B, N), and the samples (B, M, SAMPLES, 3) of the
    parts that exist (B, M)."""
    own = torch.arange(exists.shape[1], device=points.device).expand_as(exists)
    spread = (each.repeat_interleave(SAMPLES, 1) for each in (own, exists))
    segments = _column(points, labels, torch.ones_like(labels, dtype=torch.bool))
    return np.hstack([segments, _column(samples.flatten(1, 2), *spread)])


def _column(points: Tensor, labels: Tensor, shown: Tensor) -> np.ndarray:
    rows = zip(*(each.cpu().numpy() for each in (points / DIAGONAL, labels, shown)), strict=True)
    return np.vstack([draw(some[kept], names[kept]) for some, names, kept in rows])
