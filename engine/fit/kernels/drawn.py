"""What the kernels of lathes, extrusions and sweeps share."""

from functools import lru_cache
from typing import TypeVar

import numpy as np

from ...primitives.drawn import Drawn
from ..tracing.chains import plane_distances
from ..tracing.config import TRACING
from .base import Kernel

Kind = TypeVar("Kind", bound=Drawn)


class DrawnKernel(Kernel[Kind]):
    least_price = TRACING.part_price + 2 * TRACING.point_price

    def distances(self, kind: Kind, points: np.ndarray) -> np.ndarray:
        return self.drawn_distances(kind, kind.in_drawing(points)) * kind.length_unit

    def drawn_distances(self, kind: Kind, points: np.ndarray) -> np.ndarray:
        """The same within the drawing."""
        raise NotImplementedError

    def price(self, kind: Kind) -> float:
        points, sliders = sum(map(len, kind.curves)), any(kind.taper) + any(kind.bend)
        return (
            TRACING.part_price
            + TRACING.point_price * points
            + TRACING.curve_price * (len(kind.curves) - 1)
            + TRACING.slider_price * sliders
        )


def figure_distances(kind: Drawn, points: np.ndarray, on_axis: bool = False) -> np.ndarray:
    """From plane points (N, 2) to the kind's loops. With `on_axis`, edges there are no surface."""
    starts, ends = _edges(kind)
    real = (starts[:, 0] > 0) | (ends[:, 0] > 0) | (not on_axis)
    return plane_distances(points, starts[real], ends[real]) if real.any() else np.hypot(*points.T)


@lru_cache(maxsize=64)
def _edges(kind: Drawn) -> tuple[np.ndarray, np.ndarray]:
    loops = kind.loops()
    return np.concatenate(loops), np.concatenate([np.roll(loop, -1, 0) for loop in loops])
