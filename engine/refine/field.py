"""A grid that tells, in one look-up, how far a point lies from the source, and on which side."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from ..surface import Surface
from .masks import above
from .solid import Solid

BEHIND = 0.002  # how far under the surface a point must be to count as inside


class Field:
    def __init__(self, surface: Surface, solid: Solid, device: torch.device) -> None:
        points, normals, low = surface.points, surface.normals, solid.low
        self.solid, self.device = solid, device
        self.cell = solid.cell / 2
        self.slack = 0.8 * self.cell + surface.holes  # of a nearest sample, sideways
        filled = solid.filled.repeat(2, 0).repeat(2, 1).repeat(2, 2)
        counts = np.array(filled.shape)

        sample = np.full(counts, -1, dtype=np.int32)
        within, cells = np.modf((points - low) / self.cell)
        order = np.argsort(-np.square(within - 0.5).sum(1))  # each cell keeps its most central
        sample[tuple(cells[order].astype(int).T)] = order
        gaps, owners = ndimage.distance_transform_edt(sample < 0, return_indices=True)
        nearest = sample[tuple(owners)]

        # Beside the surface, the nearest sample's normal tells the side, unless it is on a sheet.
        used = sample[sample >= 0]
        backed = np.zeros(len(points), dtype=bool)
        backs = points[used] - surface.thickness * normals[used]
        rng = np.random.default_rng(0)
        backed[used] = surface.occluder.openness(backs, 4, rng, -normals[used]) < 0.5
        near = gaps * self.cell < 1.5 * self.cell + self.slack
        floor = np.where(near & backed[nearest], -BEHIND, np.where(filled, np.inf, -np.inf))

        self._low = torch.tensor(low, dtype=torch.float32, device=device)[:, None]
        self._last = self._low.new_tensor(counts - 1)[:, None]
        self._strides = self._low.new_tensor([counts[1] * counts[2], counts[2], 1])[:, None]
        self._nearest = torch.tensor(nearest.ravel(), device=device)
        self._floor = self._low.new_tensor(floor.ravel())  # heights under it are inside
        self._samples = self._low.new_tensor(np.column_stack([points, normals, surface.roughness]))

    def see(self, points: Tensor) -> "Sight":
        """points: (P, 3, N)"""
        cells = (points - self._low).div_(self.cell).floor_().relu_().clamp_(max=self._last)
        index = cells.mul_(self._strides).sum(1).flatten().int()
        nearest = self._nearest.index_select(0, index)
        rows = self._samples.index_select(0, nearest).view(len(points), -1, 7).mT.contiguous()
        floor = self._floor.index_select(0, index).view(len(points), -1)
        return Sight(points - rows[:, :3], rows[:, 3:6], rows[:, 6], floor, self.slack)

    def look(self, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For (P, 3, N): a `Sight`'s distance, whether the point is outside, and `away`."""
        seen = self.see(points)
        return seen.distance, seen.outside.bool(), seen.away()

    def protrusion(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """How far (P, 3, N) stick out of the solid (P, N), and in which direction."""
        seen = self.see(points)
        return seen.protrusion, seen.away()


class Sight:
    """Points (P, 3, N) beside their nearest samples."""

    def __init__(
        self, offsets: Tensor, normals: Tensor, roughness: Tensor, floor: Tensor, slack: float
    ) -> None:
        self._offsets, self._normals = offsets, normals
        self._height = (offsets * normals).sum(1)
        self._gap = offsets.square().sum(1).sqrt_()
        self._beside, self._above = self._gap - slack, self._height.abs().sub_(roughness).relu_()
        self.distance = self._above.maximum(self._beside)  # (P, N) to the surface
        self.outside = above(self._height, floor)  # (P, N) 1 or 0
        self.protrusion = self.distance * self.outside  # (P, N) how far it sticks out of the solid

    def away(self) -> Tensor:
        """(P, 3, N) the direction away from the surface."""
        sideways = above(self._beside, self._above)
        upward = (1 - sideways).copysign_(self._height)[:, None]
        return (self._normals * upward).addcmul_(
            self._offsets, (sideways / (self._gap + 1e-9))[:, None]
        )
