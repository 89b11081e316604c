"""A whole set of parts: the solver's superquadrics, and beside them twins of any type."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from ..optimise.assembly import Assembly
from ..optimise.distance import DistanceQuery, signed_distances
from ..optimise.parts import Parts
from ..optimise.target import Target
from .twins import Offer, Twins

Region = Callable[[np.ndarray], np.ndarray]  # points (N, 3) -> whether each is in it (N,)
STEP = 1e-4  # of finite differences


@dataclass(frozen=True)
class Layout:
    """Its rows are the superquadrics, and then the parts of each of `fixed` in turn."""

    parts: Parts
    fixed: tuple[Twins, ...] = ()
    region: Region | None = None  # outside it, no point calls for a part

    def __len__(self) -> int:
        return len(self.parts) + sum(map(len, self.fixed))

    def assembly(self, target: Target) -> Assembly:
        """The superquadrics, on what the rest leaves of a target."""
        return Assembly.of(self.parts, self.left_of(target))

    def left_of(self, target: Target) -> Target:
        if self.region:
            inside = self.region(target.points.T.cpu().numpy())
            target = target.beside([target.weights.new_tensor(inside)])
        return target.beside([Offer.of(twins, target).point_costs for twins in self.fixed])

    def with_parts(self, parts: Parts) -> "Layout":
        return replace(self, parts=parts)

    def distances(self, points: np.ndarray, within: float = np.inf) -> np.ndarray:
        """(N, 3) -> (rows, N), negative inside. Beyond `within`, it may be a lower bound."""
        own = signed_distances(self.parts, self.parts.shapes.new_tensor(points.T.copy()))
        others = (twins.distances(points, within).astype(np.float32) for twins in self.fixed)
        return np.concatenate([own.cpu().numpy(), *others])

    def sizes(self) -> Tensor:
        """(rows, 3)"""
        others = [twins.kind.size for twins in self.fixed for _ in twins.matrices]
        return torch.cat([self.parts.sizes, self.parts.sizes.new_tensor(others).view(-1, 3)])

    def query(self, rows: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
        """From each point (J, 3) to its own row's part (J,): the distance, and its gradient."""
        distances, normals = torch.empty_like(points[:, 0]), torch.empty_like(points)
        if (own := rows < len(self.parts)).any():
            owners = self.parts[rows[own]]
            query = DistanceQuery(owners, points[own, :, None])
            distances[own] = query.distance[:, 0]
            normals[own] = owners.axes.bmm(query.normals())[..., 0]
        singles = [replace(t, matrices=m[None]) for t in self.fixed for m in t.matrices]
        for row in rows[~own].unique().tolist():
            found = gradients(singles[row - len(self.parts)], points[rows == row].cpu().numpy())
            distances[rows == row], normals[rows == row] = (points.new_tensor(a[0]) for a in found)
        return distances, normals


def gradients(twins: Twins, points: np.ndarray) -> Sequence[np.ndarray]:
    """(N, 3) -> each part's distances (P, N), and their gradients (P, N, 3)."""
    around = points + STEP * np.vstack([np.zeros(3), np.eye(3)])[:, None]
    distances = twins.distances(around.reshape(-1, 3)).reshape(len(twins), 4, -1)
    return distances[:, 0], (distances[:, 1:] - distances[:, :1]).swapaxes(1, 2) / STEP
