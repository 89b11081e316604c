"""One pass of the cuboid network over a shape."""

from dataclasses import replace

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from ..draft import Draft, plain_shapes
from ..geometry import Box
from ..network.model import DIAGONAL
from ..network.weights import network_of
from ..settings import Settings
from ..superquadric import SIZE
from ..surface import Surface
from .model import CuboidNetwork, CuboidPrediction


def run_network(network: CuboidNetwork, surface: Surface) -> tuple[np.ndarray, CuboidPrediction]:
    """The points (N, 3) that the network saw, and its prediction for that one shape."""
    points = np.resize(surface.points, (network.config.points, 3))  # a small cloud repeats
    return points, network(network.embeddings.new_tensor(points * DIAGONAL)[None])


def existing(existence: Tensor) -> Tensor:
    """The indices of the cuboids that exist, from their logits (M,). At least one does."""
    return (existence >= existence.max().clamp(max=0)).nonzero()[:, 0]


@torch.inference_mode()
def predict(surface: Surface, sites: np.ndarray, settings: Settings) -> Draft:
    """Boxes for a normalised, Z-up surface, with labels at `sites` (K, 3). A slot is a class."""
    points, out = run_network(network_of(settings), surface)
    slots = existing(out.cuboids.existence[0])
    largest_first = out.assignment[0, slots].sum(1).argsort(descending=True, stable=True)
    slots = slots[largest_first[: settings.max_parts]]
    nearest = KDTree(points).query(sites, workers=torch.get_num_threads())[1]
    labels, classes = out.assignment[0, slots].argmax(0).cpu().numpy()[nearest], slots.cpu().numpy()
    draft = Draft(
        shapes=plain_shapes(out.cuboids.sizes[0, slots].cpu().numpy() / DIAGONAL, 0.01),
        kinds=np.arange(len(slots)),
        axes=out.cuboids.axes[0, slots].cpu().numpy(),
        translations=out.centres[0, slots].cpu().numpy() / DIAGONAL,
        classes=classes,
        instance_labels=labels,
        semantic_labels=classes[labels],
    )
    return as_boxes(draft)


def as_boxes(draft: Draft) -> Draft:
    return replace(draft, forms=[Box(tuple(size)) for size in draft.shapes[:, SIZE].tolist()])
