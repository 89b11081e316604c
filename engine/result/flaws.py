"""A place where the parts depart from the source."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..meshes.poses import to_world

SORTS = MISSING, FILLED, ADDED, DISCONNECTED = "missing", "filled in", "added", "disconnected"


@dataclass(frozen=True)
class Flaw:
    sort: str  # one of SORTS
    position: tuple[float, ...]  # its middle
    size: float  # how far it reaches across

    def transformed(self, rigid: np.ndarray, scale: float = 1.0) -> "Flaw":
        position = to_world(rigid, np.multiply(self.position, scale))
        return Flaw(self.sort, tuple(position.tolist()), self.size * scale)


def worst_first(flaws: Iterable[Flaw]) -> list[Flaw]:
    return sorted(flaws, key=lambda flaw: -flaw.size)
