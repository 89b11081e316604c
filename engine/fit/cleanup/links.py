"""Give one shape to kinds that are alike, wherever and however they are placed."""

from dataclasses import replace

import torch
from torch import Tensor

from ...meshes.poses import axis_renamings
from ...ops.rotations import rotation
from ...primitives.superquadric import BEND, EXPONENTS, SIZE, TAPER
from ..config import CLEANUP, SEARCH
from ..optimise import cost
from ..optimise.assembly import Assembly
from ..optimise.distance import DistanceQuery
from ..optimise.parts import SHAPE, SHIFT, TURN, Parts, leaders
from ..optimise.solver import fit

RENAMINGS = torch.tensor(axis_renamings(), dtype=torch.float32)


def linked(assembly: Assembly) -> Assembly:
    """No link may cost more than a part."""
    refused: set[tuple[int, int]] = set()
    while len(assembly.parts) > 1 and (pairs := _pairs(assembly, refused)):
        parts, target = assembly.parts, assembly.target
        members = torch.stack([(parts.kinds == a) | (parts.kinds == b) for a, b in pairs])
        trial, origin = members.nonzero().T
        others = assembly.without(members)
        tied = Parts.join(*(_tied(parts, a, b) for a, b in pairs))
        new = Assembly.of(
            fit(tied, target, others[trial], CLEANUP.trial_scales, SEARCH.close_samples), target
        )
        old = assembly[origin]
        rise = new.by_group(trial, others) - old.by_group(trial, others)
        rise /= (CLEANUP.link_harm * members.float() @ assembly.shares()).clamp(
            1e-9, target.cost_weights.part
        )

        changed: set[int] = set()
        for ratio, i in sorted((ratio, i) for i, ratio in enumerate(rise.tolist())):
            if ratio > 1:
                refused.add(pairs[i])
            elif changed.isdisjoint(pairs[i]):
                changed.update(pairs[i])
                rows = origin[trial == i]
                kinds = torch.full_like(rows, pairs[i][0])
                parts = parts.put(
                    rows, replace(new.parts[trial == i], orbits=parts.orbits[rows], kinds=kinds)
                )
        assembly = Assembly.of(parts, target)
    return assembly


def _pairs(assembly: Assembly, refused: set[tuple[int, int]]) -> list[tuple[int, int]]:
    """Kinds of about one size. The first of a pair gives its shape to the second."""
    heads = assembly.parts[leaders(assembly.parts.kinds)]
    sizes = (heads.sizes.sort().values + 0.005).log()
    unlike = (sizes[:, None] - sizes).abs().amax(2).exp()
    unlike[heads.types[:, None] != heads.types] = torch.inf
    ids, pairs = heads.kinds.tolist(), []
    for a, row in zip(ids, unlike.tolist(), strict=True):
        near = sorted(
            (gap, b) for gap, b in zip(row, ids, strict=True) if gap < CLEANUP.link_ratio and b != a
        )
        pairs += [(a, b) for _, b in near[: CLEANUP.link_partners] if (a, b) not in refused]
    return pairs


def _tied(parts: Parts, first: int, second: int) -> Parts:
    """The parts of both kinds, in order, as one kind with the first kind's shape."""
    own, others = parts[parts.kinds == second], parts[parts.kinds == first]
    model = others[(others.centres - own.centres[0]).norm(dim=1).argmin()[None]]
    renaming, spin = _correspondence(model, own[:1])
    order = renaming.abs().argmax(0)
    free = torch.cat(
        [own.free[:, SHAPE], own.free[:, SHIFT][:, order], own.free[:, TURN][:, order]], 1
    )
    free[:, TAPER], free[:, BEND] = free[:, SHIFT][:, 2:], free[:, SHIFT][:, :2].clone()
    own = replace(own, axes=own.axes @ renaming @ spin, free=free)

    rows = (parts.kinds == first) | (parts.kinds == second)
    both = parts.put((parts.kinds == second).nonzero()[:, 0], own)[rows]
    shapes = model.shapes.repeat(len(both), 1)
    for pair in (TAPER, BEND):  # what a mirror plane forbids one part, the kind cannot have
        shapes[:, pair] *= both.free[:, pair].all(0)
    return replace(both, shapes=shapes, kinds=torch.zeros_like(both.kinds))


def _correspondence(model: Parts, part: Parts) -> tuple[Tensor, Tensor]:
    """How to rename the axes of `part`, and then spin them, so that `model`'s shape lies on it.

    Of the ways that fit, it takes the one most like a plain shift, or a turn about the middle.
    """
    renamings = RENAMINGS.to(model.axes.device)
    axes = part.axes @ renamings  # (48, 3, 3)
    spins = torch.eye(3, device=axes.device).expand(len(axes), 3, 3)
    if is_round(model.shapes)[0] and part.free[0, TURN].all():
        x, y, _ = (model.axes[0, :, 0] @ axes).unbind(1)
        spins = rotation(y.atan2(x)[:, None] * axes.new_tensor([0, 0, 1]))
        axes = axes @ spins
    samples = model.to_local(cost.sample_surfaces(model)[0])[0]
    placed = axes @ samples + part.centres[0, :, None]  # (48, 3, I)
    misfit = (
        DistanceQuery(part, placed.transpose(0, 1).flatten(1))
        .distance.abs()
        .view(len(axes), -1)
        .mean(1)
    )
    shifted = (axes - model.axes).norm(dim=(1, 2))
    turned = (part.centres @ axes - model.centres @ model.axes).norm(dim=(1, 2))
    turned = (
        0.3 + turned / (model.centres.norm() + 1e-6) + 0.1 * (axes.det() * model.axes.det() < 0)
    )
    best = (misfit + (2e-4 + 0.3 * misfit.min()) * shifted.minimum(turned)).argmin()
    return renamings[best], spins[best]


def is_round(shapes: Tensor) -> Tensor:
    """(P,) whether turning about z makes next to no difference."""
    width, depth, _ = shapes[:, SIZE].unbind(1)
    even = ((width / depth).log().abs() < CLEANUP.round_ratio) & (
        shapes[:, TAPER].diff().abs()[:, 0] < 0.15
    )
    return (
        even
        & (shapes[:, EXPONENTS][:, 1] > CLEANUP.round_exponent)
        & (shapes[:, BEND].norm(dim=1) < 0.1)
    )
