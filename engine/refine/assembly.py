"""A set of parts with its cost, and changes to it that are kept only where they do no harm."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from . import cost
from .evidence import Evidence
from .parts import Parts, dense, group_min, membership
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

    def rivals(self, groups: Tensor | None = None) -> Tensor:
        """What each point pays without each part (P, N), or without each group of them (G, N)."""
        paid = self.paid if groups is None else group_min(self.paid, groups)
        best, second, wins = cost.two_best(paid, self.target.tariff.reach)
        return torch.where(wins, second, best)

    def without(self, removed: Tensor) -> Tensor:
        """What each point pays (T, N) without the parts marked in each row of `removed` (T, P)."""
        masks, row = removed.unique(dim=0, return_inverse=True)
        bare = torch.full_like(self.paid[:1], self.target.tariff.reach)
        return torch.stack([torch.cat([self.paid[~gone], bare]).amin(0) for gone in masks])[row]

    def shares(self) -> Tensor:
        """(P,) the share of the surface that each part explains."""
        paid = self.paid[:, : self.target.on_surface]
        return (paid == paid.amin(0)).float().mean(1)

    def by_group(self, groups: Tensor, others: Tensor) -> Tensor:
        """(G,) the cost with each group of parts, where the points would otherwise pay (G, N)."""
        paid = group_min(self.paid, groups).minimum(others)
        return paid @ self.target.weights + membership(groups).float() @ self.own

    def attempt(self, trial: Parts, allowance: Tensor | float = 0.0) -> tuple["Assembly", Tensor]:
        """Take `trial`'s version of each kind whose cost rises by less than its parts' allowance
        (P,). Also returns which parts changed."""
        new, kinds = Assembly.of(trial, self.target), dense(self.parts.kinds)
        others = self.rivals(kinds)
        rise = new.by_group(kinds, others) - self.by_group(kinds, others)
        taken = (rise < membership(kinds).float() @ (allowance + torch.zeros_like(self.own)))[kinds]
        paid, own = new.paid.where(taken[:, None], self.paid), new.own.where(taken, self.own)
        return Assembly(trial.where(taken, self.parts), self.target, paid, own), taken

    def fitted(self, parts: Parts, blurs: Sequence[float], strides: Tensor | float = 1.0) -> Parts:
        """A version of these parts, each fitted with the others as they are."""
        draws = max(DRAWS, self.target.on_surface // 12)
        return fit(parts, self.target, self.rivals(), blurs, draws, strides)

    def realigned(self) -> "Assembly":
        """Shifted and turned as a whole, mirror planes and all, to fit better."""
        parts, evidence = self.parts, Evidence(self.parts, self.target, self.rivals(), 2 * DRAWS)
        for _ in range(4):
            parts = moved_together(parts, evidence.systems(parts, 0.003))
        return Assembly.of(parts, self.target)

    def settled(self, blurs: Sequence[float]) -> "Assembly":
        """Fit all the parts together. A kind that would get worse stays, and slows down."""
        strides = torch.ones_like(self.own)
        for blur in blurs:
            self, taken = self.attempt(self.fitted(self.parts, [blur], strides[:, None]))
            strides = strides.where(taken, 0.4 * strides)
        return self
