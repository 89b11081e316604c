"""The network method: one pass over a shape, read as one of the paper's three abstractions."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from scipy.spatial import KDTree

from .. import superquadric
from ..device import choose_device
from ..draft import Draft
from ..settings import Settings
from ..surface import Surface
from .model import DIAGONAL, Network
from .weights import SHIPPED, load_network


def network_for(settings: Settings) -> Network:
    """It stays loaded until another file or device is asked for, or the file changes."""
    path = Path(settings.weights or SHIPPED)
    changed = path.stat().st_mtime_ns if path.is_file() else None
    return _load(path, changed, choose_device(settings.device))


@lru_cache(maxsize=1)
def _load(path: Path, changed: int | None, device: torch.device) -> Network:
    return load_network(path).to(device)


@torch.inference_mode()
def predict(surface: Surface, sites: np.ndarray, settings: Settings) -> Draft:
    """Parts for a normalised, Z-up surface, with labels at `sites` (K, 3)."""
    network = network_for(settings)
    points = np.resize(surface.points, (network.config.points, 3))  # a small cloud repeats
    device = next(network.parameters()).device
    out = network(torch.tensor(points * DIAGONAL, dtype=torch.float32, device=device)[None])

    # The parts that exist, largest first. At least one does.
    count = min(settings.max_parts, int(out.exists.sum().clamp(min=1)))
    kept = out.counts[0].argsort(descending=True, stable=True)[:count]
    classes = out.classes[0, kept]
    if settings.abstraction == "repeated":
        used, kinds = classes.unique(return_inverse=True)
        shapes = out.class_shapes[0, used]
    else:
        own = out.instance_shapes if settings.abstraction == "instance" else out.semantic_shapes
        shapes, kinds = own[0, kept], torch.arange(count)
    shapes[:, superquadric.SIZE] /= DIAGONAL

    nearest = KDTree(points).query(sites, workers=torch.get_num_threads())[1]
    return Draft(
        shapes=shapes.cpu().numpy(),
        kinds=kinds.cpu().numpy(),
        axes=out.axes[0, kept].cpu().numpy(),
        translations=out.translations[0, kept].cpu().numpy() / DIAGONAL,
        classes=classes.cpu().numpy(),
        instance_labels=out.instance[0, kept].argmax(0).cpu().numpy()[nearest],
        semantic_labels=out.semantic[0].argmax(0).cpu().numpy()[nearest],
    )
