"""A whole set of parts: the solver's superquadrics, and beside them twins of any type."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from ..config import CLEANUP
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

    def nearest(self, points: np.ndarray, signed: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """For each point (N, 3), the row whose surface is nearest, and the distance to it.

        With `signed`, the deeper that a point lies inside a part, the nearer it is.
        """
        measure = np.positive if signed else abs
        owners, least = np.full(len(points), -1), np.full(len(points), np.inf)
        if len(self.parts):
            own = signed_distances(self.parts, self.parts.shapes.new_tensor(points.T.copy()))
            table = measure(own.cpu().numpy())
            owners, least = table.argmin(0), table.min(0).astype(float)
        rest = np.arange(len(points))
        for within in CLEANUP.owner_reaches if self.fixed else ():
            tree, first = KDTree(points[rest], balanced_tree=False), len(self.parts)
            for twins in self.fixed:
                parts, rows, distances = twins.near(tree, within)
                order = np.argsort(
                    -measure(distances), kind="stable"
                )  # the nearest is written last
                parts, rows, distances = parts[order], rest[rows[order]], measure(distances[order])
                better = distances < least[rows]
                owners[rows[better]], least[rows[better]] = first + parts[better], distances[better]
                first += len(twins)
            if not len(rest := rest[least[rest] > within]):
                break
        return owners.clip(0), least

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
        first = len(self.parts)
        for twins in self.fixed:
            if (own := (rows >= first) & (rows < first + len(twins))).any():
                parts = (rows[own] - first).cpu().numpy()
                found = gradients(twins, parts, points[own].cpu().numpy())
                distances[own], normals[own] = map(points.new_tensor, found)
            first += len(twins)
        return distances, normals


def gradients(twins: Twins, parts: np.ndarray, points: np.ndarray) -> Sequence[np.ndarray]:
    """From each point (N, 3) to its own part (N,): the distance, and its gradient (N, 3)."""
    around = twins.local(parts, points) + STEP * np.vstack([np.zeros(3), np.eye(3)])[:, None]
    distances = twins.local_distances(around.reshape(-1, 3)).reshape(4, -1)
    slopes = (distances[1:] - distances[0]) / STEP
    return distances[0], np.einsum("nij,jn->ni", twins.matrices[parts, :3, :3], slopes)
