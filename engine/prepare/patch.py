"""Some of a surface, for which one part is sought."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Patch:
    """Lengths are shares of the whole shape's diagonal."""

    points: np.ndarray  # (N, 3) spread evenly, in random order
    normals: np.ndarray  # (N, 3) outward
    spacing: float  # the usual distance between neighbouring points
