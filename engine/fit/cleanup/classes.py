"""Semantic classes: kinds that are alike in build and direction, such as front and back legs."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from ..config import CLEANUP


def semantic_classes(kinds: np.ndarray, sizes: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """(P,) numbered from 0, from each part's kind (P,), half-sizes (P, 3) and axes (P, 3, 3).

    Twins are always in one class.
    """
    if not kinds.any():
        return kinds
    logs = np.log(np.sort(sizes) + 0.01)
    axes = np.take_along_axis(axes, sizes.argsort(kind="stable")[:, None], 2)
    difference = abs(logs[:, None] - logs) @ CLEANUP.class_weights
    # A plate's direction is its thinnest axis, and a rod's its longest.
    flat, long = (1 - np.exp(-np.diff(logs))).T
    for strength, axis in ((flat, axes[..., 0]), (long, axes[..., 2])):
        sines = np.sqrt((1 - (axis @ axis.T) ** 2).clip(0))
        difference += np.minimum.outer(strength, strength) * sines

    between = np.full((kinds.max() + 1,) * 2, np.inf)
    np.minimum.at(between, (kinds[:, None], kinds), difference)
    tree = linkage(squareform(between, checks=False), "average")
    return fcluster(tree, CLEANUP.class_distance, "distance")[kinds] - 1
