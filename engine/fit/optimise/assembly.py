"""A set of parts with its cost, and changes to it that are kept only where they do no harm."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ..config import SOLVER
from . import cost
from .normal_equations import NormalEquations, PointConstraints
from .parts import Parts, dense, group_min, leaders, membership
from .solver import fit, moved_together
from .target import Target


@dataclass(frozen=True)
class Assembly:
    parts: Parts
    target: Target
    point_costs: Tensor  # (P, N) each point's cost, were it assigned to each part
    part_costs: Tensor  # (P,) each part's own cost: overfill and area

    @classmethod
    def of(cls, parts: Parts, target: Target) -> "Assembly":
        return cls(parts, target, *cost.costs(parts, target))

    def __getitem__(self, index: Tensor | slice) -> "Assembly":
        return Assembly(
            self.parts[index], self.target, self.point_costs[index], self.part_costs[index]
        )

    def __add__(self, other: "Assembly") -> "Assembly":
        return Assembly(
            Parts.join(self.parts, other.parts),
            self.target,
            torch.cat([self.point_costs, other.point_costs]),
            torch.cat([self.part_costs, other.part_costs]),
        )

    def least_costs(self) -> Tensor:
        """(N,) each point's cost with all the parts."""
        return torch.cat([self.point_costs, self.target.uncovered[None]]).amin(0)

    def cost_without(self) -> Tensor:
        """(P, N) each point's cost without each part."""
        best, second, wins = cost.two_best(self.point_costs, self.target.uncovered)
        return (wins * (second - best)).add_(best)

    def without(self, removed: Tensor) -> Tensor:
        """Each point's cost (T, N) without the parts marked in each row of `removed` (T, P)."""
        left = self.target.uncovered.repeat(len(removed), 1)
        for point_costs, gone in zip(self.point_costs, removed.float().T, strict=True):
            left.clamp_(max=point_costs + gone[:, None])  # no cost comes near 1
        return left

    def total(self) -> float:
        return float(self.least_costs() @ self.target.weights + self.part_costs.sum())

    def shares(self) -> Tensor:
        """(P,) the share of the surface that each part explains."""
        surface = slice(self.target.on_surface)
        return self.point_costs[:, surface].clone().eq_(self.least_costs()[surface]).mean(1)

    def by_group(self, groups: Tensor, others: Tensor) -> Tensor:
        """(G,) the cost with each group of parts, given the points' costs without it (G, N)."""
        point_costs = group_min(self.point_costs, groups).minimum(others)
        return point_costs @ self.target.weights + membership(groups).float() @ self.part_costs

    def attempt(
        self, rows: Tensor, trial: Parts, allowance: Tensor | float = 0.0
    ) -> tuple["Assembly", Tensor]:
        """`trial` is a new version of the parts in `rows` (R,), which are whole kinds. Take each
        kind whose cost rises by less than its parts' allowance (R,), and say which parts were."""
        old, new, kinds = self[rows], Assembly.of(trial, self.target), dense(trial.kinds)
        others = self.without(trial.kinds[leaders(kinds), None] == self.parts.kinds)
        rise = new.by_group(kinds, others) - old.by_group(kinds, others)
        allowed = membership(kinds).float() @ (allowance + torch.zeros_like(old.part_costs))
        taken = (rise < allowed)[kinds]
        point_costs = old.point_costs.lerp_(new.point_costs, taken.float()[:, None])
        changed = Assembly(
            self.parts.put(rows, trial.where(taken, old.parts)),
            self.target,
            self.point_costs.index_copy(0, rows, point_costs),
            self.part_costs.index_copy(0, rows, new.part_costs.where(taken, old.part_costs)),
        )
        return changed, taken

    def fitted(
        self,
        rows: Tensor,
        trial: Parts,
        robust_scales: Sequence[float],
        step_scales: Tensor | float = 1.0,
        pins: PointConstraints | None = None,
    ) -> Parts:
        """A new version of the parts in `rows`, each fitted with the others as they are."""
        sample_count = max(SOLVER.samples, self.target.on_surface // 12)
        without = self.cost_without()[rows]
        return fit(trial, self.target, without, robust_scales, sample_count, step_scales, pins)

    def kinds_of(self, marked: Tensor) -> Tensor:
        """The rows of the parts that are marked (P,), and of their twins."""
        return torch.isin(self.parts.kinds, self.parts.kinds[marked]).nonzero()[:, 0]

    def realigned(self) -> "Assembly":
        """Shifted and turned as a whole, mirror planes and all, to fit better."""
        if not len(parts := self.parts):
            return self
        equations = NormalEquations(parts, self.target, self.cost_without(), 2 * SOLVER.samples)
        for _ in range(4):
            parts = moved_together(parts, equations.systems(parts, SOLVER.realign_scale))
        return Assembly.of(parts, self.target)

    def settled(self, robust_scales: Sequence[float]) -> "Assembly":
        """Fit all the parts together. A kind that would get worse stays, and slows down."""
        step_scales = torch.ones_like(self.part_costs)
        rows = torch.arange(len(step_scales), device=step_scales.device)
        for scale in robust_scales if len(rows) else ():
            trial = self.fitted(rows, self.parts, [scale], step_scales[:, None])
            self, taken = self.attempt(rows, trial)
            step_scales = step_scales.where(taken, SOLVER.backoff * step_scales)
        return self
