"""A batch of placed superquadrics, and the ties between them."""

from dataclasses import dataclass, fields, replace

import numpy as np
import torch
from torch import Tensor

from ...primitives.superquadric import BEND, EXPONENTS, SIZE, TAPER
from ..config import SOLVER

# A step has the nine numbers of a shape, then a shift and a turn along the part's own axes.
SHAPE, SHIFT, TURN = slice(0, 9), slice(9, 12), slice(12, 15)
POSE = slice(9, 15)
PARAMETERS = 15
MOST_IDS = 2**20


@dataclass(frozen=True)
class Parts:
    shapes: Tensor  # (P, 9)
    axes: Tensor  # (P, 3, 3) the part's own axes as columns; a reflection for a mirror twin
    centres: Tensor  # (P, 3)
    free: Tensor  # (P, 15) which parameters may change
    orbits: Tensor  # (P,) images of one part under a symmetry: they move as one
    kinds: Tensor  # (P,) parts that share a shape; an orbit is never split between kinds
    types: Tensor  # (P,) which part type each stands for: see `mixed.typed`

    @classmethod
    def untied(cls, shapes: Tensor, axes: Tensor, centres: Tensor) -> "Parts":
        ids = torch.arange(len(shapes), device=shapes.device)
        free = ids.new_ones(len(ids), PARAMETERS).bool()
        return cls(shapes, axes, centres, free, ids, ids, torch.zeros_like(ids))

    @classmethod
    def join(cls, *batches: "Parts") -> "Parts":
        """One batch of all, with no tie between parts of different batches."""
        renumbered, first = [], 0
        for batch in batches:
            orbits, kinds = dense(batch.orbits) + first, dense(batch.kinds) + first
            renumbered.append(replace(batch, orbits=orbits, kinds=kinds))
            first += len(batch)
        return cls(*(torch.cat([getattr(b, f.name) for b in renumbered]) for f in fields(cls)))

    @classmethod
    def stack(cls, batches: list["Parts"]) -> "Parts":
        """Like `join`, but it reads nothing back from the device, and leaves gaps in the ids."""
        parts = cls(*map(torch.cat, zip(*(vars(b).values() for b in batches), strict=True)))
        firsts = np.arange(len(batches)).repeat([*map(len, batches)]) * MOST_IDS
        first = parts.kinds.new_tensor(firsts)
        return replace(parts, orbits=parts.orbits + first, kinds=parts.kinds + first)

    def __len__(self) -> int:
        return self.shapes.shape[0]

    def __getitem__(self, index: Tensor | slice) -> "Parts":
        return Parts(*(values[index] for values in vars(self).values()))

    @property
    def sizes(self) -> Tensor:
        return self.shapes[:, SIZE]

    def alone(self) -> "Parts":
        """The same parts with no ties, and every parameter free."""
        return replace(Parts.untied(self.shapes, self.axes, self.centres), types=self.types)

    def where(self, chosen: Tensor, other: "Parts") -> "Parts":
        """These parts where `chosen` (P,) is true, and `other`'s elsewhere."""
        pairs = ((getattr(self, f.name), getattr(other, f.name)) for f in fields(self))
        return Parts(*(a.where(chosen.view(-1, *[1] * (a.dim() - 1)), b) for a, b in pairs))

    def put(self, rows: Tensor, other: "Parts") -> "Parts":
        """With `other`'s parts in place of these rows."""
        pairs = ((getattr(self, f.name), getattr(other, f.name)) for f in fields(self))
        return Parts(*(a.index_copy(0, rows, b) for a, b in pairs))

    def to_world(self, local: Tensor) -> Tensor:
        """(P, 3, N) -> (P, 3, N)"""
        return torch.baddbmm(self.centres[..., None], self.axes, local)

    def to_local(self, points: Tensor) -> Tensor:
        """(3, N) or (P, 3, N) -> (P, 3, N)"""
        inverse = self.axes.mT
        if points.dim() == 3:
            return inverse.bmm(points - self.centres[..., None])
        offsets = inverse.bmm(self.centres[..., None])
        return (inverse.flatten(0, 1) @ points).view(len(self), 3, -1).sub_(offsets)

    def rolled(self, shift: Tensor) -> "Parts":
        """With axis `2 + shift` (P,) as z. Where that is a new z, taper and bend start afresh."""
        order = (torch.arange(3, device=shift.device) + shift[:, None]) % 3
        shapes = torch.zeros_like(self.shapes)
        shapes[:, SIZE] = self.sizes.gather(1, order)
        shapes[:, EXPONENTS] = self.shapes[:, EXPONENTS].mean(1, keepdim=True)
        axes = self.axes.gather(2, order[:, None].expand(-1, 3, 3))
        steps = (self.free[:, SHIFT].gather(1, order), self.free[:, TURN].gather(1, order))
        free = torch.cat([torch.ones_like(self.free[:, SHAPE]), *steps], 1)
        # A part that a mirror plane holds in place may not lean out of it.
        free[:, TAPER], free[:, BEND] = steps[0][:, 2:], steps[0][:, :2]
        return replace(self, shapes=shapes, axes=axes, free=free).where(shift % 3 != 0, self)


def are_boxes(shapes: Tensor) -> Tensor:
    """(P,) whether each of (P, 9) is near enough to a plain box to be cut up as one."""
    deformed = (shapes[:, TAPER].abs() * shapes[:, :2]).maximum(
        shapes[:, BEND].abs() * shapes[:, 2:3] / 4
    )
    crisp = shapes[:, EXPONENTS].amax(1) <= SOLVER.box_exponent
    return crisp & (deformed.amax(1) < SOLVER.box_deformation)


def dense(ids: Tensor) -> Tensor:
    """The same groups, numbered from 0 with no gaps."""
    return ids.unique(return_inverse=True)[1]


def membership(ids: Tensor) -> Tensor:
    """(G, P) whether each part is in each group. Products with it sum in a fixed order."""
    return ids.unique()[:, None] == ids


def leaders(ids: Tensor) -> Tensor:
    """(G,) the first part of each group."""
    return membership(ids).byte().argmax(1)


def group_min(values: Tensor, ids: Tensor) -> Tensor:
    """(P, N) -> (G, N) the least over each group's parts. `ids` must be dense."""
    least = values.new_full((int(ids.max()) + 1 if len(ids) else 0, values.shape[1]), torch.inf)
    return least.scatter_reduce_(0, ids[:, None].expand_as(values), values, "amin")
