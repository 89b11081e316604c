"""A grid that tells, in one look-up, how far a point lies from the source, and on which side."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from ..surface import Surface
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
        self._strides = self._low.new_tensor([[counts[1] * counts[2], counts[2], 1]])
        self._nearest = torch.tensor(nearest.ravel(), device=device)
        self._floor = self._low.new_tensor(floor.ravel())  # heights under it are inside
        self._samples = self._low.new_tensor(np.column_stack([points, normals, surface.roughness]))

    def look(self, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For (P, 3, N): the distance to the surface (P, N), whether the point is outside the
        solid (P, N), and the direction away from the surface (P, 3, N)."""
        cells = ((points - self._low) / self.cell).floor_().clamp_(min=0).minimum(self._last)
        index = (cells * self._strides.T).sum(1).long()
        rows = self._samples.index_select(0, self._nearest[index].flatten())
        samples, normals, roughness = rows.view(len(points), -1, 7).mT.contiguous().split(3, 1)
        offsets = points - samples
        height = (offsets * normals).sum(1)
        gap = offsets.square().sum(1, keepdim=True).sqrt_()
        beside, above = gap - self.slack, (height[:, None].abs() - roughness).relu_()
        away = torch.where(beside > above, offsets / gap, normals * height.sign()[:, None])
        return above.maximum(beside)[:, 0], height > self._floor[index], away

    def protrusion(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """How far (P, 3, N) stick out of the solid (P, N), and in which direction."""
        distance, outside, away = self.look(points)
        return distance * outside, away
