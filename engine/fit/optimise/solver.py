"""Damped Gauss-Newton steps on the cost, for a batch of parts at once."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from ...ops.batching import submit
from ...ops.rotations import rotation
from ...primitives.superquadric import BEND, EXPONENT_RANGE, MAX_BEND, MAX_TAPER, SIZE, TAPER
from ..config import SOLVER
from .normal_equations import NormalEquations, PointConstraints
from .parts import PARAMETERS, POSE, SHAPE, SHIFT, TURN, Parts
from .target import Target

LOWEST = (
    *[SOLVER.least_half_size] * 3,
    *[EXPONENT_RANGE[0]] * 2,
    *[-MAX_TAPER] * 2,
    *[-MAX_BEND] * 2,
)
HIGHEST = (*[1.0] * 3, *[SOLVER.greatest_exponent] * 2, *[MAX_TAPER] * 2, *[MAX_BEND] * 2)


def fit(
    parts: Parts,
    target: Target,
    cost_without: Tensor,
    robust_scales: Sequence[float],
    sample_count: int,
    step_scales: Tensor | float = 1.0,
    pins: PointConstraints | None = None,
) -> Parts:
    """Improve each part with its ties kept, by a few steps at each robust scale.

    `cost_without` (P, N) is each point's cost without the part. Each part is fitted to
    `sample_count` points.
    """
    step_scales = step_scales * torch.ones_like(parts.sizes[:, :1])
    return submit(
        Fitting(parts, target, cost_without, tuple(robust_scales), sample_count, step_scales, pins)
    )


class Fitting(NamedTuple):
    parts: Parts
    target: Target
    cost_without: Tensor
    robust_scales: tuple[float, ...]
    sample_count: int
    step_scales: Tensor  # (P, 1)
    pins: PointConstraints | None

    def key(self) -> Hashable:
        """Parts with point constraints are never batched with others."""
        return self.target.key(), self.robust_scales, self.sample_count, id(self.pins)

    def run(self) -> Parts:
        parts, ties, pins = self.parts, Ties(self.parts), self.pins
        for robust_scale in self.robust_scales:
            equations = NormalEquations(parts, self.target, self.cost_without, self.sample_count)
            for _ in range(SOLVER.steps_per_sampling):
                systems = equations.systems(parts, robust_scale) + (
                    pins.systems(parts) if pins else 0
                )
                parts = stepped(parts, ties, systems, self.step_scales)
        return parts

    @staticmethod
    def run_all(calls: list["Fitting"]) -> list[Parts]:
        counts = [len(call.parts) for call in calls]
        target = Target.stack([call.target for call in calls], counts)
        points = target.points.shape[2]
        fitted = (
            calls[0]
            ._replace(
                parts=Parts.stack([call.parts for call in calls]),
                target=target,
                cost_without=torch.cat(
                    [pad(c.cost_without, (0, points - c.cost_without.shape[1])) for c in calls]
                ),
                step_scales=torch.cat([call.step_scales for call in calls]),
            )
            .run()
        )
        pieces = (values.split(counts) for values in (fitted.shapes, fitted.axes, fitted.centres))
        return [
            replace(call.parts, shapes=shapes, axes=axes, centres=centres)
            for call, shapes, axes, centres in zip(calls, *pieces, strict=True)
        ]


def moved_together(parts: Parts, systems: Tensor) -> Parts:
    """One step of all the parts as a rigid whole, which keeps every tie among them."""
    eye = torch.eye(3, device=systems.device)
    levers = torch.linalg.cross(eye[None], parts.centres[:, None].expand(-1, 3, -1)).mT
    inverse, handedness = parts.axes.mT, parts.axes.det()[:, None, None]
    shifts = inverse @ torch.cat([eye.expand_as(levers), levers], 2)
    turns = handedness * inverse @ torch.cat([0 * levers, eye.expand_as(levers)], 2)
    own = torch.cat([shifts, turns], 1)  # (P, 6, 6) from the whole's step to each part's
    hessian = (own.mT @ systems[:, POSE, POSE] @ own).sum(0)
    hessian += 1e-4 * hessian.trace() * torch.eye(6, device=systems.device)
    step = torch.linalg.solve_ex(hessian, (own.mT @ systems[:, POSE, -1:]).sum(0)).result[:, 0]
    step = step.nan_to_num().clamp(-0.02, 0.02)
    turn = rotation(step[None, 3:])[0]
    return replace(parts, axes=turn @ parts.axes, centres=parts.centres @ turn.T + step[:3])


def _damped(parts: Parts, systems: Tensor) -> Tensor:
    """Hold each parameter back by how far it moves the surface, and by its own curvature."""
    diagonal = systems.diagonal(dim1=1, dim2=2)[:, :PARAMETERS]
    strength = diagonal[:, SHIFT].sum(1, keepdim=True) + 1e-3
    squares, ones = parts.sizes.square(), torch.ones_like(parts.sizes)
    rounding = 0.09 * squares.sort().values[:, 1:2]
    across, bending = squares[:, :2], squares[:, 2:] / 16
    levers = squares.sum(1, keepdim=True) - squares
    motion = torch.cat([ones, rounding, rounding, across, bending, bending, ones, levers], 1)
    diagonal.mul_(1 + SOLVER.marquardt).addcmul_(strength, motion, value=SOLVER.damping)
    return systems


class Ties:
    """Which parts share a step. It is worked out once for many steps."""

    def __init__(self, parts: Parts) -> None:
        self.orbits = (parts.orbits[:, None] == parts.orbits).float()  # (P, P)
        self.kinds = (parts.kinds[:, None] == parts.kinds).float()
        self.once = self.kinds / self.orbits.sum(1)  # counts each orbit of a kind once
        self.held = (~parts.free).float()  # (P, 15)


def stepped(parts: Parts, ties: Ties, systems: Tensor, step_scales: Tensor | float = 1.0) -> Parts:
    return moved(parts, _solve(parts, ties, _damped(parts, systems)) * step_scales)


def _solve(parts: Parts, ties: Ties, systems: Tensor) -> Tensor:
    """(P, 15) steps. An orbit shares one whole step, and a kind the shape's share of it."""
    lowest, highest, longest = _limits(systems.device)
    outward = ties.kinds @ systems[:, SHAPE, -1]
    stuck = ((parts.shapes <= lowest) & (outward < 0)) | ((parts.shapes >= highest) & (outward > 0))
    held = torch.cat([(ties.kinds @ (ties.held[:, SHAPE] + stuck)).sign_(), ties.held[:, POSE]], 1)
    free = 1 - held
    system = systems[:, :-1] * free[:, :, None]
    system[..., :-1].mul_(free[:, None]).diagonal(dim1=1, dim2=2).add_(held)
    system = (ties.orbits @ system.flatten(1)).view(-1, 15, 16)

    # Eliminate each orbit's pose, solve for each kind's shape, and put the poses back.
    shape, pose, pull = system.split_with_sizes((9, 6, 1), 2)
    rest = torch.cat([shape, pull], 2)
    coupling = torch.linalg.solve_ex(pose[:, POSE], rest[:, POSE]).result
    reduced = rest[:, SHAPE].baddbmm(pose[:, SHAPE], coupling, alpha=-1)  # (P, 9, 10)
    reduced = (ties.once @ reduced.flatten(1)).view(-1, 9, 10)
    shape_step = torch.linalg.solve_ex(reduced[..., :9], reduced[..., 9:]).result
    pose_step = coupling[..., 9:].baddbmm(coupling[..., :9], shape_step, alpha=-1)
    step = torch.cat([shape_step, pose_step], 1)[..., 0].nan_to_num_().mul_(SOLVER.step_scale)
    return step.clamp_(-longest, longest)


@cache
def _limits(device: torch.device) -> list[Tensor]:
    return [
        torch.tensor(limits, device=device) for limits in (LOWEST, HIGHEST, SOLVER.longest_step)
    ]


def moved(parts: Parts, step: Tensor) -> Parts:
    shapes = parts.shapes + step[:, SHAPE]
    shapes[:, SIZE] = shapes[:, SIZE].maximum(parts.sizes / 2)
    shapes[:, BEND] *= shapes[:, 2:3] / parts.sizes[:, 2:]  # the step held the curvature fixed
    return replace(
        parts,
        shapes=within_limits(shapes),
        axes=parts.axes @ rotation(step[:, TURN]),
        centres=parts.to_world(step[:, SHIFT, None])[..., 0],
    )


def within_limits(shapes: Tensor) -> Tensor:
    """In range, and never bent so far that the inner side folds through itself."""
    shapes = shapes.clamp(*_limits(shapes.device)[:2])
    steepest = SOLVER.steepest_taper * shapes[:, 2:3] / shapes[:, :2]
    shapes[:, TAPER] = shapes[:, TAPER].clamp(-steepest, steepest)
    widest = shapes[:, :2] * (1 + shapes[:, TAPER].abs())
    fold = (shapes[:, BEND].abs() * widest).sum(1) / (2 * shapes[:, 2]) / SOLVER.tightest_bend
    excess = fold.maximum(shapes[:, BEND].norm(dim=1) / MAX_BEND).clamp(min=1)
    shapes[:, BEND] /= excess[:, None]
    return shapes
