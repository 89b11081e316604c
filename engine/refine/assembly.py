"""A set of parts with its cost, and changes to it that are kept only where they do no harm."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from . import cost
from .evidence import Evidence, Pins
from .parts import Parts, dense, group_min, leaders, membership
from .solver import fit, moved_together
from .target import Target

DRAWS = 256


@dataclass(frozen=True)
class Assembly:
    parts: Parts
    target: Target
    paid: Tensor  # (P, N) what each point would pay for each part
    own: Tensor  # (P,) what each part pays itself

    @classmethod
    def of(cls, parts: Parts, target: Target) -> "Assembly":
        return cls(parts, target, *cost.costs(parts, target))

    def __getitem__(self, index: Tensor | slice) -> "Assembly":
        return Assembly(self.parts[index], self.target, self.paid[index], self.own[index])

    def __add__(self, other: "Assembly") -> "Assembly":
        paid, own = torch.cat([self.paid, other.paid]), torch.cat([self.own, other.own])
        return Assembly(Parts.join(self.parts, other.parts), self.target, paid, own)

    def rivals(self) -> Tensor:
        """(P, N) what each point pays without each part."""
        best, second, wins = cost.two_best(self.paid, self.target.bare)
        return (wins * (second - best)).add_(best)

    def without(self, removed: Tensor) -> Tensor:
        """What each point pays (T, N) without the parts marked in each row of `removed` (T, P)."""
        left = self.target.bare.repeat(len(removed), 1)
        for paid, gone in zip(self.paid, removed.float().T, strict=True):
            left.clamp_(max=paid + gone[:, None])  # no payment comes near 1
        return left

    def total(self) -> float:
        return float(self.paid.amin(0) @ self.target.weights + self.own.sum())

    def shares(self) -> Tensor:
        """(P,) the share of the surface that each part explains."""
        paid = self.paid[:, : self.target.on_surface]
        return paid.clone().eq_(paid.amin(0)).mean(1)

    def by_group(self, groups: Tensor, others: Tensor) -> Tensor:
        """(G,) the cost with each group of parts, where the points would otherwise pay (G, N)."""
        paid = group_min(self.paid, groups).minimum(others)
        return paid @ self.target.weights + membership(groups).float() @ self.own

    def attempt(
        self, rows: Tensor, trial: Parts, allowance: Tensor | float = 0.0
    ) -> tuple["Assembly", Tensor]:
        """`trial` is a new version of the parts in `rows` (R,), which are whole kinds. Take each
        kind whose cost rises by less than its parts' allowance (R,), and say which parts were."""
        old, new, kinds = self[rows], Assembly.of(trial, self.target), dense(trial.kinds)
        others = self.without(trial.kinds[leaders(kinds), None] == self.parts.kinds)
        rise = new.by_group(kinds, others) - old.by_group(kinds, others)
        taken = (rise < membership(kinds).float() @ (allowance + torch.zeros_like(old.own)))[kinds]
        paid = self.paid.index_copy(0, rows, old.paid.lerp_(new.paid, taken.float()[:, None]))
        own = self.own.index_copy(0, rows, new.own.where(taken, old.own))
        return Assembly(
            self.parts.put(rows, trial.where(taken, old.parts)), self.target, paid, own
        ), taken

    def fitted(
        self,
        rows: Tensor,
        trial: Parts,
        blurs: Sequence[float],
        strides: Tensor | float = 1.0,
        pins: Pins | None = None,
    ) -> Parts:
        """A new version of the parts in `rows`, each fitted with the others as they are."""
        draws = max(DRAWS, self.target.on_surface // 12)
        return fit(trial, self.target, self.rivals()[rows], blurs, draws, strides, pins)

    def kinds_of(self, marked: Tensor) -> Tensor:
        """The rows of the parts that are marked (P,), and of their twins."""
        return torch.isin(self.parts.kinds, self.parts.kinds[marked]).nonzero()[:, 0]

    def realigned(self) -> "Assembly":
        """Shifted and turned as a whole, mirror planes and all, to fit better."""
        parts, evidence = self.parts, Evidence(self.parts, self.target, self.rivals(), 2 * DRAWS)
        for _ in range(4):
            parts = moved_together(parts, evidence.systems(parts, 0.003))
        return Assembly.of(parts, self.target)

    def settled(self, blurs: Sequence[float]) -> "Assembly":
        """Fit all the parts together. A kind that would get worse stays, and slows down."""
        strides, rows = (
            torch.ones_like(self.own),
            torch.arange(len(self.own), device=self.own.device),
        )
        for blur in blurs:
            self, taken = self.attempt(
                rows, self.fitted(rows, self.parts, [blur], strides[:, None])
            )
            strides = strides.where(taken, 0.4 * strides)
        return self
