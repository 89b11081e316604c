"""Damped Gauss-Newton steps on the cost, for a batch of parts at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..network.decoders import rotation_matrix
from ..superquadric import BEND, EXPONENT_RANGE, MAX_BEND, MAX_TAPER, SIZE, TAPER
from . import cost
from .distance import Probe, Straightened, chunks
from .parts import SHAPE, SHIFT, TURN, Parts, dense, membership
from .target import Target

THINNEST = 4e-4
STEEPEST = 1.5  # the slope of a tapered side; distances to a flatter cone come out too short
ROUNDEST = 1.3  # beyond it a shape is a turned box, which edits badly
LOWEST = (*[THINNEST] * 3, *[EXPONENT_RANGE[0]] * 2, *[-MAX_TAPER] * 2, *[-MAX_BEND] * 2)
HIGHEST = (*[1.0] * 3, *[ROUNDEST] * 2, *[MAX_TAPER] * 2, *[MAX_BEND] * 2)
LONGEST_STEP = (*[0.04] * 3, *[0.3] * 2, *[0.3] * 2, *[0.5] * 2, *[0.04] * 3, *[0.25] * 3)
DAMPING = 3e-3
STRIDE = 1.3  # reweighted least squares steps short
STEPS_PER_DRAW = 3
SOFT = 1.0
SHRINK = 3e-4
ELEVER = 0.3
MARQ = 0.1


@dataclass(frozen=True)
class Pins:
    """Points that parts must hold, some way under their surfaces."""

    points: Tensor  # (P, 3, J)
    strengths: Tensor  # (P, J)
    depths: Tensor  # (P,)


def fit(
    parts: Parts,
    target: Target,
    rivals: Tensor,
    blurs: Sequence[float],
    draws: int,
    strides: Tensor | float = 1.0,
    pins: Pins | None = None,
) -> Parts:
    """Improve each part with its ties kept, by a few steps for each blur.

    `rivals` (P, N) is what each point pays without the part. Each part works on `draws` points.
    Distances under the blur count as squares.
    """
    for blur in blurs:
        evidence = _draw(parts, target, rivals, draws)
        for _ in range(STEPS_PER_DRAW):
            systems = [
                _normal_equations(parts[some], target, *(e[some] for e in evidence), blur=blur)
                for some in chunks(parts, evidence[0])
            ]
            system = torch.cat(systems) + (_pinned(parts, pins) if pins else 0)
            parts = _moved(parts, _solve(parts, system) * strides)
    return parts


def draw(chances: Tensor, count: int) -> Tensor:
    """(P, N) -> (P, count) indices, evenly spread in proportion to the chances."""
    total = chances.cumsum(1)
    marks = (torch.arange(count, device=chances.device) + 0.5) / count * total[:, -1:]
    return torch.searchsorted(total, marks).clamp_(max=chances.shape[1] - 1)


def _draw(parts: Parts, target: Target, rivals: Tensor, count: int) -> tuple[Tensor, ...]:
    """The points that matter to each part: where they are, their weights, their rivals'
    price, and whether they are on the surface."""
    batches = chunks(parts, target.points)
    chances = torch.cat([_chances(parts[some], target, rivals[some]) for some in batches])
    index = draw(chances, count)
    weights = (
        target.weights[index] * chances.sum(1, keepdim=True) / chances.gather(1, index) / count
    )
    points = target.points[:, index].transpose(0, 1)
    return points, weights, rivals.gather(1, index), index < target.on_surface


def _chances(parts: Parts, target: Target, rivals: Tensor) -> Tensor:
    """(P, N) for near points that the part could win. Each pair of its faces gets an equal
    share, or the few points at a rod's ends would be missed."""
    near = Straightened(parts, target.points)
    distances = near.box.relu()
    chances = cost.slope(distances) * (cost.penalty(distances) < rivals + 0.004)
    chances *= distances < 2 * cost.REACH
    chances[:, target.on_surface :] *= near.box[:, target.on_surface :] > -0.03
    faces = [chances * (beyond > near.box - 0.008) for beyond in near.beyond]
    return sum(face / (face.sum(1, keepdim=True) + 10) for face in faces).add_(1e-10)


def _normal_equations(
    parts: Parts,
    target: Target,
    points: Tensor,
    weights: Tensor,
    rivals: Tensor,
    on_surface: Tensor,
    blur: float,
) -> Tensor:
    """(P, 16, 16): the Hessian, with the right-hand side as the last column."""
    count = points.shape[2]
    skin, areas = cost.skin(parts)
    protrusion, away = target.field.protrusion(skin)
    areas = areas + cost.overhang(parts, protrusion)
    probe = Probe(parts, torch.cat([points, skin], 2))
    normals = probe.normals()
    directions = torch.cat([normals[..., :count], parts.axes.mT @ away], 2)

    distance = probe.distance[:, :count]
    wanted = cost.penalty(distance.relu()) < rivals
    weights = weights * torch.where(distance > 0, wanted, on_surface * probe.trust()[:, :count])
    weights = torch.cat([weights, areas * (protrusion > 0) / target.area], 1)
    residual = torch.cat([distance, -protrusion], 1)
    error = residual.abs()
    weights = weights * cost.slope(error) / error.clamp(min=blur)
    weights = weights.where(residual > 0, weights * cost.harshness(error * SOFT))

    system = _system(probe.velocity(directions, (directions * normals).sum(1)), residual, weights)
    girths = parts.sizes.sum(1, keepdim=True) - parts.sizes
    system[:, SIZE, -1] -= 8 * girths * SHRINK / target.area  # the area's gradient
    return system


def _pinned(parts: Parts, pins: Pins) -> Tensor:
    probe = Probe(parts, pins.points)
    residual = (probe.distance + pins.depths[:, None]).relu()
    velocity = probe.velocity(probe.normals(), torch.ones_like(residual))
    return _system(velocity, residual, pins.strengths * (residual > 0))


def _system(velocity: Tensor, residual: Tensor, weights: Tensor) -> Tensor:
    """The weighted least squares (P, 16, 16) that moves the surface by `residual` (P, N)."""
    rows = torch.cat([velocity, residual[:, None]], 1)
    return (rows * weights[:, None]) @ rows.mT


def _solve(parts: Parts, systems: Tensor) -> Tensor:
    """(P, 15) steps. An orbit shares one whole step, and a kind the shape's share of it."""
    hessian, pull = systems[:, :-1, :-1], systems[:, :-1, -1]
    strength = hessian[:, SHIFT, SHIFT].diagonal(dim1=1, dim2=2).sum(1, keepdim=True) + 1e-3
    sizes, ones = parts.sizes, torch.ones_like(parts.sizes)
    levers = (sizes.square().sum(1, keepdim=True) - sizes.square()).sqrt()
    middle = ELEVER * sizes.median(1, keepdim=True).values.expand(-1, 2)
    motion = torch.cat([ones, middle, sizes[:, :2], sizes[:, [2, 2]] / 4, ones, levers], 1)
    damping = DAMPING * strength * motion.square() + MARQ * hessian.diagonal(dim1=1, dim2=2)
    hessian = hessian + damping.diag_embed()

    orbits, kinds = membership(parts.orbits).float(), membership(parts.kinds).float()
    outward = (kinds.T @ kinds) @ pull[:, SHAPE]
    stuck = (parts.shapes <= ones.new_tensor(LOWEST)) & (outward < 0)
    stuck |= (parts.shapes >= ones.new_tensor(HIGHEST)) & (outward > 0)
    free = parts.free.clone()
    free[:, SHAPE] = (kinds.T @ kinds) @ (stuck | ~free[:, SHAPE]).float() == 0
    hessian = hessian * free[:, None] * free[:, :, None] + (~free).float().diag_embed()
    system = torch.cat([hessian, (pull * free)[..., None]], 2)
    system = (orbits @ system.flatten(1)).view(-1, *system.shape[1:])  # (O, 15, 16)

    # Eliminate each orbit's pose, solve for each kind's shape, and put the poses back.
    pose, rest = slice(9, 15), [*range(9), 15]
    coupling = torch.linalg.solve_ex(system[:, pose, pose], system[:, pose, rest]).result
    reduced = system[:, SHAPE, rest] - system[:, SHAPE, pose] @ coupling  # (O, 9, 10)
    owned = (kinds @ orbits.T > 0).float()  # (K, O)
    reduced = (owned @ reduced.flatten(1)).view(-1, 9, 10)
    shape_step = owned.T @ torch.linalg.solve_ex(reduced[..., :9], reduced[..., 9]).result
    pose_step = coupling[..., 9] - (coupling[..., :9] @ shape_step[..., None])[..., 0]
    step = STRIDE * torch.cat([shape_step, pose_step], 1)[dense(parts.orbits)].nan_to_num()
    return step.clamp(-ones.new_tensor(LONGEST_STEP), ones.new_tensor(LONGEST_STEP))


def _moved(parts: Parts, step: Tensor) -> Parts:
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
    shapes = shapes.clamp(shapes.new_tensor(LOWEST), shapes.new_tensor(HIGHEST))
    steepest = STEEPEST * shapes[:, 2:3] / shapes[:, :2]
    shapes[:, TAPER] = shapes[:, TAPER].clamp(-steepest, steepest)
    widest = shapes[:, :2] * (1 + shapes[:, TAPER].abs())
    fold = (shapes[:, BEND].abs() * widest).sum(1) / (2 * shapes[:, 2]) / 0.95
    excess = fold.maximum(shapes[:, BEND].norm(dim=1) / MAX_BEND).clamp(min=1)
    shapes[:, BEND] /= excess[:, None]
    return shapes


def rotation(turns: Tensor) -> Tensor:
    """Rotation vectors (P, 3) -> matrices (P, 3, 3)."""
    half = turns.norm(dim=1, keepdim=True) / 2
    return rotation_matrix(torch.cat([half.cos(), turns / 2 * torch.sinc(half / torch.pi)], 1))
