"""What parts must explain: points on the source's surface, points inside it, and free space."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from ...prepare.openings import Openings
from ...prepare.solid import Solid
from ...prepare.surface import Surface
from ..config import SOLVER, CostWeights
from .field import DistanceField


@dataclass(frozen=True)
class Target:
    """In a stack of several shapes' targets, most tensors have a row for each part."""

    points: Tensor  # (3, N): the S on the surface first
    weights: Tensor  # (N,) the surface's sum to 1
    normals: Tensor  # (3, S)
    samples: np.ndarray  # (S,) which of the surface's samples these are
    area: Tensor  # (1, 1)
    openings: Tensor  # (8, V) the fields of `Openings`, and how many each stands for
    field: DistanceField
    cost_weights: CostWeights
    ceiling: Tensor | None = None  # (N,) what each point costs at most, given other parts

    @classmethod
    def of(
        cls,
        surface: Surface,
        solid: Solid,
        openings: Openings,
        field: DistanceField,
        count: int,
        cost_weights: CostWeights,
    ) -> "Target":
        def tensor(array: np.ndarray) -> Tensor:
            return torch.tensor(array, dtype=torch.float32, device=field.device).contiguous()

        samples = surface.spread(count)
        centres = np.random.default_rng(0).permutation(solid.centres)
        solidity = min(1.0, len(centres) * solid.cell**3 / surface.area / SOLVER.solid_depth)
        inner = centres[: round(solidity * count / 3)]
        shares = [1 / len(samples), solidity / max(len(inner), 1)]
        # Always as many, or none, so that targets can be stacked.
        rows = np.column_stack(openings)[: SOLVER.opening_points]
        voids = np.zeros((SOLVER.opening_points * bool(len(rows)), 8))
        total = min(len(openings.points), cost_weights.most_openings)
        voids[: len(rows), :7], voids[: len(rows), 7] = rows, total / max(len(rows), 1)
        return cls(
            openings=tensor(voids.T),
            points=tensor(np.vstack([surface.points[samples], inner]).T),
            weights=tensor(np.repeat(shares, [len(samples), len(inner)])),
            normals=tensor(surface.normals[samples].T),
            samples=samples,
            area=tensor(np.full((1, 1), max(surface.area, SOLVER.least_area))),
            field=field,
            cost_weights=cost_weights,
        )

    @classmethod
    def stack(cls, targets: list["Target"], counts: list[int]) -> "Target":
        """For so many parts of each. They must have one `key`. Far points of no weight pad them."""
        owners = torch.tensor(np.arange(len(counts)).repeat(counts), device=targets[0].field.device)
        points = pad_sequence([target.points.T for target in targets], True, 10.0).mT
        return replace(
            targets[0],
            points=points[owners],
            weights=pad_sequence([target.weights for target in targets], True)[owners],
            openings=torch.stack([target.openings for target in targets])[owners],
            area=torch.cat([target.area for target in targets])[owners],
            field=DistanceField.stack([target.field for target in targets], owners),
        )

    def key(self) -> tuple[int, int, CostWeights]:
        return self.on_surface, self.openings.shape[-1], self.cost_weights

    def stressed(self, sets: Tensor, share: float) -> "Target":
        """With each set of surface points (K, S) weighing at least this share of the surface."""
        least = (sets * share / sets.sum(1, keepdim=True)).amax(0)
        return replace(
            self, weights=self.weights.maximum(pad(least, (0, len(self.weights) - len(least))))
        )

    def beside(self, point_costs: list[Tensor]) -> "Target":
        """What is left of it beside parts for which its points have these costs (N,)."""
        if not point_costs:
            return self
        known = [] if self.ceiling is None else [self.ceiling]
        return replace(self, ceiling=torch.stack([*known, *point_costs]).amin(0))

    @property
    def uncovered(self) -> Tensor:
        """(N,) each point's cost with no superquadric near."""
        most = torch.full_like(self.weights, self.cost_weights.truncation)
        return most if self.ceiling is None else most.minimum(self.ceiling)

    @property
    def on_surface(self) -> int:
        """S: how many of the points are."""
        return len(self.samples)
