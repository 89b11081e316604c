"""The cuboid method: one pass of its network, or the refiner on boxes with that as a proposer."""

from dataclasses import replace

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from ...device import choose_device
from ...fit.prepared import PreparedShape
from ...fit.refine import Progress, refine
from ...prepare.source import Source
from ...prepare.surface import Surface
from ...primitives.box import Box
from ...result.abstraction import Abstraction
from ...result.part import parts_from
from ...settings import Settings
from ..config import CUBOID_SEARCH
from ..network.model import DIAGONAL
from ..weights import network_of
from .model import CuboidNetwork, CuboidPrediction


def abstract(
    source: Source, surface: Surface, settings: Settings, progress: Progress
) -> Abstraction:
    if not settings.refine:
        return predict(surface, source.sites(), settings)
    prepared = PreparedShape.of(source, surface, choose_device(settings.device))
    coarser = replace(settings, detail=settings.detail**CUBOID_SEARCH.detail_power)
    return refine(prepared, coarser, progress, predict, [Box.type])


def run_network(network: CuboidNetwork, surface: Surface) -> tuple[np.ndarray, CuboidPrediction]:
    """The points (N, 3) that the network saw, and its prediction for that one shape."""
    points = np.resize(surface.points, (network.config.points, 3))  # a small cloud repeats
    return points, network(network.embeddings.new_tensor(points * DIAGONAL)[None])


def existing(existence: Tensor) -> Tensor:
    """The indices of the cuboids that exist, from their logits (M,). At least one does."""
    return (existence >= existence.max().clamp(max=0)).nonzero()[:, 0]


@torch.inference_mode()
def predict(surface: Surface, sites: np.ndarray, settings: Settings) -> Abstraction:
    """Boxes for a normalised, Z-up surface, with labels at `sites` (K, 3). A slot is a class."""
    points, out = run_network(network_of(settings), surface)
    slots = existing(out.cuboids.existence[0])
    largest_first = out.assignment[0, slots].sum(1).argsort(descending=True, stable=True)
    slots = slots[largest_first[: settings.max_parts]]
    nearest = KDTree(points).query(sites, workers=torch.get_num_threads())[1]
    labels, classes = out.assignment[0, slots].argmax(0).cpu().numpy()[nearest], slots.cpu().numpy()
    axes, centres = out.cuboids.axes[0, slots].cpu().numpy(), out.centres[0, slots].cpu().numpy()
    return Abstraction(
        kinds=[Box(tuple(size)) for size in (out.cuboids.sizes[0, slots] / DIAGONAL).tolist()],
        parts=parts_from(np.arange(len(slots)), axes, centres / DIAGONAL, classes),
        instance_labels=labels,
        semantic_labels=classes[labels],
    )
