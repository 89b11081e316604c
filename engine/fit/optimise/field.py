"""A grid that tells, in one look-up, how far a point lies from the source, and on which side."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from ...ops.masks import above
from ...prepare.solid import Solid
from ...prepare.surface import Surface
from ..config import SOLVER


@dataclass(frozen=True)
class DistanceField:
    """G is 1. In a stack of several shapes' fields, there is a row of `grids` for each part."""

    grids: Tensor  # (G, 11, 1) the corner, last cell and strides; the cell's size, and the slack
    firsts: Tensor  # (G, 1) where the grid's cells start in the next two
    nearest: Tensor  # (C,) each cell's sample
    floor: Tensor  # (C,) heights over that sample, under which a point is inside
    samples: Tensor  # (S, 7) point, normal and roughness

    @classmethod
    def of(cls, surface: Surface, solid: Solid, device: torch.device) -> "DistanceField":
        points, normals, low = surface.points, surface.normals, solid.low
        cell = solid.cell / 2
        slack = 0.8 * cell + surface.holes  # of a nearest sample, sideways
        filled = solid.filled.repeat(2, 0).repeat(2, 1).repeat(2, 2)
        counts = np.array(filled.shape)

        sample = np.full(counts, -1, dtype=np.int32)
        within, cells = np.modf((points - low) / cell)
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
        near = gaps * cell < 1.5 * cell + slack
        floor = np.where(
            near & backed[nearest], -SOLVER.inside_depth, np.where(filled, np.inf, -np.inf)
        )

        tensor = partial(torch.tensor, dtype=torch.float32, device=device)
        grid = [*low, *(counts - 1), counts[1] * counts[2], counts[2], 1, cell, slack]
        return cls(
            grids=tensor(grid).view(1, -1, 1),
            firsts=tensor([[0]], dtype=torch.int32),
            nearest=tensor(nearest.ravel(), dtype=torch.int32),
            floor=tensor(floor.ravel()),
            samples=tensor(np.column_stack([points, normals, surface.roughness])),
        )

    @classmethod
    def stack(cls, fields: list["DistanceField"], owners: Tensor) -> "DistanceField":
        """For parts that each look into one of the fields: `owners` (P,) says which."""
        firsts, nearest, cells, samples = [], [], 0, 0
        for field in fields:
            firsts.append(field.firsts + cells)
            nearest.append(field.nearest + samples)
            cells, samples = cells + len(field.nearest), samples + len(field.samples)
        return cls(
            grids=torch.cat([field.grids for field in fields])[owners],
            firsts=torch.cat(firsts)[owners],
            nearest=torch.cat(nearest),
            floor=torch.cat([field.floor for field in fields]),
            samples=torch.cat([field.samples for field in fields]),
        )

    @property
    def device(self) -> torch.device:
        return self.grids.device

    def query(self, points: Tensor) -> "FieldQuery":
        """points: (P, 3, N)"""
        low, last, strides, cell, slack = self.grids.split_with_sizes((3, 3, 3, 1, 1), 1)
        cells = (points - low).div_(cell).floor_().relu_().clamp_(max=last)
        index = cells.mul_(strides).sum(1).int().add_(self.firsts).flatten()
        rows = self.samples.index_select(0, self.nearest.index_select(0, index))
        rows = rows.view(len(points), -1, 7).mT.contiguous()
        floor = self.floor.index_select(0, index).view(len(points), -1)
        return FieldQuery(points - rows[:, :3], rows[:, 3:6], rows[:, 6], floor, slack[:, 0])


class FieldQuery:
    """Points (P, 3, N) beside their nearest samples."""

    def __init__(
        self, offsets: Tensor, normals: Tensor, roughness: Tensor, floor: Tensor, slack: Tensor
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
