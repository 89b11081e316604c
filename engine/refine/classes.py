"""Semantic classes: kinds that are alike in build and direction, such as front and back legs."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from .parts import Parts, dense

WEIGHTS = (1.0, 0.5, 0.2)  # of the log ratios of thickness, width and length
UNLIKE = 0.35  # the mean difference at which two classes stay apart


def semantic_classes(parts: Parts) -> np.ndarray:
    """(P,) numbered from 0. Twins are always in one class."""
    kinds = dense(parts.kinds).cpu().numpy()
    if not kinds.any():
        return kinds
    sizes, order = parts.sizes.sort(stable=True)
    logs = np.log(sizes.cpu().numpy() + 0.01)
    axes = np.take_along_axis(parts.axes.cpu().numpy(), order.cpu().numpy()[:, None], 2)
    difference = abs(logs[:, None] - logs) @ WEIGHTS
    # A plate's direction is its thinnest axis, and a rod's its longest.
    flat, long = (1 - np.exp(-np.diff(logs))).T
    for strength, axis in ((flat, axes[..., 0]), (long, axes[..., 2])):
        sines = np.sqrt((1 - (axis @ axis.T) ** 2).clip(0))
        difference += np.minimum.outer(strength, strength) * sines

    between = np.full((kinds.max() + 1,) * 2, np.inf)
    np.minimum.at(between, (kinds[:, None], kinds), difference)
    tree = linkage(squareform(between, checks=False), "average")
    return fcluster(tree, UNLIKE, "distance")[kinds] - 1
