"""A result's flaws, which are stored in its root's space so that they move with it."""

import numpy as np
from bpy.types import Collection

from ...engine.result.flaws import Flaw
from .arrays import axis_lengths
from .properties import stored
from .transforms import world_of


def store_flaws(result: Collection, flaws: list[Flaw], worst: float, to_root: np.ndarray) -> None:
    """`worst` is `Abstraction.worst_flaw`."""
    stored(result).flaws.clear()
    stored(result).worst_flaw, stored(result).active_flaw = worst, 0
    for flaw in _moved(flaws, to_root):
        item = stored(result).flaws.add()
        item.sort, item.position, item.size = flaw.sort, flaw.position, flaw.size


def copy_flaws(original: Collection, result: Collection, mirror: np.ndarray) -> None:
    store_flaws(result, _local(original), stored(original).worst_flaw, mirror)


def flaws_of(result: Collection) -> list[Flaw]:
    """In world space."""
    return _moved(_local(result), world_of(stored(result).root))


def _local(result: Collection) -> list[Flaw]:
    return [Flaw(item.sort, item.position[:], item.size) for item in stored(result).flaws]


def _moved(flaws: list[Flaw], matrix: np.ndarray) -> list[Flaw]:
    scale = float(axis_lengths(matrix).mean()) or 1.0
    return [flaw.transformed(matrix / [scale, scale, scale, 1], scale) for flaw in flaws]
