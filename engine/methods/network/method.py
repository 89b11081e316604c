"""The network method: one pass over a shape, read as one of the paper's three abstractions."""

import numpy as np
import torch
from scipy.spatial import KDTree

from ...fit.refine import Progress
from ...prepare.source import Source
from ...prepare.surface import Surface
from ...primitives import superquadric
from ...primitives.superquadric import Superquadric
from ...result.abstraction import Abstraction
from ...result.part import parts_from
from ...settings import Settings
from ..weights import network_of
from .model import DIAGONAL


def abstract(
    source: Source, surface: Surface, settings: Settings, progress: Progress
) -> Abstraction:
    return predict(surface, source.sites(), settings)


@torch.inference_mode()
def predict(surface: Surface, sites: np.ndarray, settings: Settings) -> Abstraction:
    """Parts for a normalised, Z-up surface, with labels at `sites` (K, 3)."""
    network = network_of(settings)
    # Anchored heads measure the parts, which they do better on more points than they learnt with.
    count = network.config.points * (2 if network.config.anchored else 1)
    points = np.resize(surface.points, (count, 3))  # a small cloud repeats
    device = next(network.parameters()).device
    out = network(torch.tensor(points * DIAGONAL, dtype=torch.float32, device=device)[None])

    # The parts that exist, largest first. At least one does.
    parts = min(settings.max_parts, int(out.exists.sum().clamp(min=1)))
    kept = out.counts[0].argsort(descending=True, stable=True)[:parts]
    classes = out.classes[0, kept]
    if settings.abstraction == "repeated":
        used, kinds = classes.unique(return_inverse=True)
        shapes = out.class_shapes[0, used]
    else:
        own = out.instance_shapes if settings.abstraction == "instance" else out.semantic_shapes
        shapes, kinds = own[0, kept], torch.arange(parts)
    shapes[:, superquadric.SIZE] /= DIAGONAL

    nearest = KDTree(points).query(sites, workers=torch.get_num_threads())[1]
    placing = kinds, out.axes[0, kept], out.translations[0, kept] / DIAGONAL, classes
    return Abstraction(
        kinds=[Superquadric.from_shape(shape) for shape in shapes.cpu().numpy()],
        parts=parts_from(*(each.cpu().numpy() for each in placing)),
        instance_labels=out.instance[0, kept].argmax(0).cpu().numpy()[nearest],
        semantic_labels=out.semantic[0].argmax(0).cpu().numpy()[nearest],
    )
