"""Size, taper and bend, which carry any part type's unit shape to the part.

The formulas serve numpy and torch alike: `xp` is either module.
"""

from __future__ import annotations

import math
from types import ModuleType
from typing import Any, NamedTuple

from ..lazy import np

Array = Any  # a numpy array or a torch tensor


def columns(array: Array) -> list[Array]:
    """(..., C) as C arrays of (..., 1), which broadcast against points."""
    return [array[..., i, None] for i in range(array.shape[-1])]


def tapered(size: Array, taper: Array, x: Array, y: Array, z: Array) -> tuple[Array, ...]:
    """Size (..., 3) and taper (..., 2) points of the unit shape. Each coordinate is (..., N)."""
    (ax, ay, az), (kx, ky) = columns(size), columns(taper)
    return x * ax * (1 + kx * z), y * ay * (1 + ky * z), z * az


def bent(
    xp: ModuleType, size: Array, bend: Array, x: Array, y: Array, z: Array
) -> tuple[Array, ...]:
    """Make the z axis a circular arc. `bend` (..., 2) is its turn from end to end, as a vector."""
    bx, by, b = _curvature(xp, size, bend)
    stretch = 1 - bx * x - by * y
    half_turn = z * (b / 2)
    chord = z * xp.sinc(half_turn / math.pi)
    sag = stretch * chord * chord / 2
    return x + sag * bx, y + sag * by, stretch * chord * xp.cos(half_turn)


def _curvature(xp: ModuleType, size: Array, bend: Array) -> tuple[Array, Array, Array]:
    """The curvature vector and its length, each (..., 1). The length is never zero."""
    length = 2 * size[..., 2, None]
    turn_x, turn_y = columns(bend)
    return turn_x / length, turn_y / length, xp.sqrt(turn_x**2 + turn_y**2 + 1e-18) / length


class Deformation(NamedTuple):
    """One part's. Points are (N, 3)."""

    size: np.ndarray  # (3,) half-sizes
    taper: np.ndarray  # (2,)
    bend: np.ndarray  # (2,)

    def apply(self, unit: np.ndarray) -> np.ndarray:
        return self.bent(self.tapered(unit))

    def undo(self, points: np.ndarray) -> np.ndarray:
        """Back to the unit shape. Beyond the ends, the taper goes no further."""
        unit = self.straightened(points) / self.size
        unit[:, :2] /= 1 + self.taper * unit[:, 2:].clip(-1, 1)
        return unit

    def tapered(self, unit: np.ndarray) -> np.ndarray:
        """With the size and the taper, and no bend."""
        return np.stack(tapered(self.size, self.taper, *unit.T), 1)

    def bent(self, points: np.ndarray) -> np.ndarray:
        if not self.bend.any():
            return points
        return np.stack(bent(np, self.size, self.bend, *points.T), 1)

    def straightened(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `bent`."""
        if np.hypot(*self.bend) < 1e-6:
            return points
        x, y, z = points.T
        bx, by, b = _curvature(np, self.size, self.bend)
        inward, along = 1 - bx * x - by * y, b * z
        sag = (np.hypot(inward, along) - inward) / b**2
        return np.stack([x - sag * bx, y - sag * by, np.arctan2(along, inward) / b], 1)
