"""Offers from the kernels that fit a part straight to points."""

from collections.abc import Collection

import numpy as np

from ...prepare.patch import Patch
from ...prepare.surface import Surface
from ..kernels import KERNELS
from ..mixed.twins import Twins
from ..optimise.target import Target


def direct_offers(
    surface: Surface, target: Target, sets: np.ndarray, types: Collection[str]
) -> list[Twins]:
    """For each set (K, S) of the target's surface points."""
    spacing = np.sqrt(surface.area / target.on_surface)
    rows = (np.sort(target.samples[members]) for members in sets)
    patches = (Patch(surface.points[some], surface.normals[some], spacing) for some in rows)
    return [
        Twins(kind, matrix[None])
        for patch in patches
        for type in types
        for kind, matrix in KERNELS[type].propose(patch)
    ]
