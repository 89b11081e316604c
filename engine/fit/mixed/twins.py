"""A kind of any type with its parts, which the solver does not move."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from ...meshes import triangles
from ...meshes.poses import to_local, to_world
from ...prepare.rays import Occluder
from ...primitives.base import Primitive
from ..config import SEARCH, SOLVER
from ..kernels import KERNELS
from ..kernels.superquadric import OptimisedKernel
from ..optimise.cost import opening_costs, part_costs
from ..optimise.parts import are_boxes
from ..optimise.target import Target


@dataclass(frozen=True, eq=False)
class Twins:
    kind: Primitive
    matrices: np.ndarray  # (P, 4, 4) rigid poses

    def __len__(self) -> int:
        return len(self.matrices)

    @cached_property
    def corners(self) -> np.ndarray:
        """(T, 3, 3) the kind's triangles in its own frame."""
        vertices, faces = self.kind.mesh()
        return vertices[triangles.triangulate(faces)]

    @property
    def price(self) -> float:
        """Of all the parts, where a lone plain superquadric's is 1."""
        return KERNELS[self.kind.type].price(self.kind) + SEARCH.twin_price * (len(self) - 1)

    @property
    def is_box(self) -> bool:
        """Whether it can be carved around an opening."""
        kernel = KERNELS[self.kind.type]
        return isinstance(kernel, OptimisedKernel) and bool(
            are_boxes(torch.tensor(kernel.shape(self.kind))[None])
        )

    def distances(self, points: np.ndarray, within: float = np.inf) -> np.ndarray:
        """(N, 3) -> (P, N), negative inside. Beyond `within`, it is only a lower bound."""
        local = np.stack([to_local(matrix, points) for matrix in self.matrices])
        low, high = self.corners.min((0, 1)), self.corners.max((0, 1))
        distances = np.linalg.norm(np.maximum(low - local, local - high).clip(0), axis=2)
        near = distances <= within
        distances[near] = self.local_distances(local[near])
        return distances

    def near(self, tree: KDTree, within: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each pair of a part and one of the tree's points that may lie within this distance of
        it: the parts' rows, the points' rows and the signed distances, each (K,)."""
        low, high = self.corners.min((0, 1)) - within, self.corners.max((0, 1)) + within
        middles = self.matrices[:, :3] @ np.append((low + high) / 2, 1)
        found = tree.query_ball_point(middles, np.linalg.norm(high - low) / 2, return_sorted=False)
        parts, rows = (
            np.arange(len(self)).repeat([*map(len, found)]),
            np.concatenate(found).astype(int),
        )
        local = self.local(parts, tree.data[rows])
        kept = ((local > low) & (local < high)).all(1)
        return parts[kept], rows[kept], self.local_distances(local[kept])

    def local(self, parts: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Each point (N, 3) in the frame of its own part (N,)."""
        return np.einsum(
            "ni,nij->nj", points - self.matrices[parts, :3, 3], self.matrices[parts, :3, :3]
        )

    def local_distances(self, local: np.ndarray) -> np.ndarray:
        return KERNELS[self.kind.type].distances(self.kind, local) if len(local) else np.zeros(0)

    def occluder(self) -> Occluder:
        corners = self.placed(self.corners.reshape(-1, 3)).reshape(-1, 3)
        return Occluder(corners, np.arange(len(corners)).reshape(-1, 3))

    def placed(self, local: np.ndarray) -> np.ndarray:
        """(N, 3) -> (P, N, 3)"""
        return np.stack([to_world(matrix, local) for matrix in self.matrices])


@dataclass(frozen=True, eq=False)
class Offer:
    """Twins with their cost, which is computed as a superquadric's is."""

    twins: Twins
    point_costs: Tensor  # (N,) each point's, for the nearest of the parts
    part_cost: float  # of all the parts, without their price

    @classmethod
    def of(cls, twins: Twins, target: Target) -> "Offer":
        def tensor(array: np.ndarray) -> Tensor:
            return target.points.new_tensor(array)

        points = target.points.T.cpu().numpy()
        distances = tensor(twins.distances(points, target.cost_weights.truncation))
        count = SOLVER.offer_samples
        samples = tensor(twins.placed(triangles.spread(twins.corners, count)[0])).mT
        areas = torch.full_like(samples[:, 0], triangles.areas(twins.corners).sum() / count)
        inside, volume = _inside(twins, count)
        core = tensor(twins.placed(inside)).mT
        costs = part_costs(target, distances, samples, areas, core, tensor(np.array(volume)))
        if target.openings.shape[1] and not twins.is_box:
            places, _, sights, _ = np.split(target.openings.T.cpu().numpy(), [3, 4, 7], axis=1)
            ways = SOLVER.opening_sight * sights
            blocked = twins.occluder().cast(places - ways, ways).distance < 2
            costs += opening_costs(target, tensor(twins.distances(places, SOLVER.solid_depth)))
            costs[:1] += SOLVER.blocking_factor * opening_costs(
                target, tensor(1.0 - 2 * blocked[None])
            )
        return cls(twins, target.cost_weights.underfill_cost(distances.amin(0)), float(costs.sum()))


def _inside(twins: Twins, count: int) -> tuple[np.ndarray, float]:
    """Some points (I, 3) inside the kind, and roughly its volume."""
    low, high = twins.corners.min((0, 1)), twins.corners.max((0, 1))
    points = np.random.default_rng(0).uniform(low, high, (count, 3))
    distances = twins.local_distances(points)
    inside = distances <= max(distances.min(), 0)
    return points[inside], float((high - low).prod() * np.mean(distances < 0))
