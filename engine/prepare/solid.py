"""Which space a surface encloses, even if it has cracks, small holes or faces inside it."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from .config import PREPARE
from .surface import Surface


@dataclass(frozen=True)
class Solid:
    low: np.ndarray  # (3,) the grid's corner
    cell: float
    filled: np.ndarray  # (X, Y, Z) bool

    @property
    def centres(self) -> np.ndarray:
        """(I, 3) of the filled cells."""
        return self.low + (np.argwhere(self.filled) + 0.5) * self.cell


def find_solid(surface: Surface) -> tuple[Solid, np.ndarray]:
    """Also returns which samples are left on the outside (N,), once cavities are filled."""
    rng = np.random.default_rng(0)
    extent = np.ptp(surface.points, axis=0)
    cell = max(PREPARE.finest_cell, float((extent + 0.04).prod() / PREPARE.cells) ** (1 / 3))
    counts = np.ceil(extent / cell).astype(int) + 3
    low = surface.points.min(0) - 1.5 * cell
    centres = low + (np.indices(counts).reshape(3, -1).T + 0.5) * cell

    cells = np.arange(len(centres))
    for _ in range(2):  # most cells are plainly in the open
        cells = cells[surface.occluder.openness(centres[cells], 2, rng) < 1]
    leaks, behind = np.ones(len(centres)), np.zeros(len(centres), dtype=bool)
    leaks[cells] = surface.occluder.openness(centres[cells], PREPARE.cell_rays, rng)
    cells = cells[leaks[cells] <= 0.5]
    nearest = surface.tree.query(centres[cells], eps=0.2)[1]
    behind[cells] = ((centres[cells] - surface.points[nearest]) * surface.normals[nearest]).sum(
        1
    ) < 0
    leaks, behind = leaks.reshape(counts), behind.reshape(counts)

    body = _tight(behind, leaks, PREPARE.solid_leak, 1)
    cavities = _tight(~behind & (leaks < 0.4), leaks, PREPARE.cavity_leak, PREPARE.least_cavity)
    facing = ((surface.points + cell * surface.normals - low) / cell).astype(int)
    outer = ~cavities[tuple(facing.T)]
    return Solid(low, cell, body | cavities), outer


def _tight(cells: np.ndarray, leaks: np.ndarray, limit: float, least: int) -> np.ndarray:
    """The connected spaces of at least `least` cells whose mean leak is under the limit."""
    spaces = ndimage.label(cells)[0]
    sizes = np.bincount(spaces.ravel())
    tight = (np.bincount(spaces.ravel(), leaks.ravel()) < limit * sizes) & (sizes >= least)
    return tight[spaces] & cells
