"""Take out each bend, taper, roundness and tilt that the source does not call for."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from ...ops.rotations import rotation
from ...primitives.superquadric import BEND, EXPONENT_RANGE, EXPONENTS, SIZE, TAPER
from ..config import CLEANUP
from ..mixed.typed import conformed
from ..optimise.assembly import Assembly
from ..optimise.parts import TURN, Parts, dense, leaders
from .links import is_round


def simplify(assembly: Assembly, progress: Callable[[float], None]) -> Assembly:
    if not len(assembly.parts):
        return assembly
    assembly = _tried(assembly, _resectioned(assembly.parts), 0.0, CLEANUP.simplify_scales)
    changes: list[Callable[[Parts], Parts]] = [
        _simplest,
        partial(_zeroed, columns=[7, 8]),
        partial(_zeroed, columns=[5, 6]),
        partial(_smaller_zeroed, pair=BEND),
        partial(_smaller_zeroed, pair=TAPER),
        partial(_snapped, column=4),
        partial(_snapped, column=3),
        partial(_upright, axes=1),
        partial(_upright, axes=2),
    ]
    for done, change in enumerate(changes):
        robust_scales = (
            CLEANUP.simplify_scales if change is _simplest else CLEANUP.simplify_scales[1:]
        )
        assembly = _tried(assembly, change(assembly.parts), CLEANUP.simplify_harm, robust_scales)
        progress((done + 1) / len(changes))
    return _tried(assembly, _evened(assembly.parts), CLEANUP.simplify_harm, ())


def _tried(
    assembly: Assembly, trial: Parts, harm: float, robust_scales: Sequence[float]
) -> Assembly:
    """Fit the kinds that differ in `trial`, and keep those that do little harm."""
    parts, trial = assembly.parts, conformed(trial)
    differs = (trial.shapes != parts.shapes).any(1) | (trial.free != parts.free).any(1)
    if not len(rows := assembly.kinds_of(differs)):
        return assembly
    fitted = assembly.fitted(rows, trial[rows], robust_scales)
    return assembly.attempt(rows, fitted, harm * assembly.shares()[rows])[0]


def _resectioned(parts: Parts) -> Parts:
    """Square sections made round, and round ones square. Small steps seldom get there."""
    shapes, square = parts.shapes.clone(), parts.shapes[:, 4:5] < 0.6
    shapes[:, 4:5] = torch.where(square, 1.0, 0.1)
    shapes[:, :2] *= torch.where(square, 1.1, 0.9)
    return replace(parts, shapes=shapes).where(conformed(parts.alone()).free[:, 4], parts)


def _simplest(parts: Parts) -> Parts:
    """All at once, because a stray taper and a stray tilt can hide each other."""
    return _upright(_snapped(_snapped(_zeroed(parts, [5, 6, 7, 8]), 3), 4), 2)


def _fixed(parts: Parts, chosen: Tensor, values: Tensor | float) -> Parts:
    """The chosen (P, 9) numbers of the shapes set, and no longer free."""
    free = parts.free & ~torch.nn.functional.pad(chosen, (0, 6))
    return replace(parts, shapes=torch.where(chosen, values, parts.shapes), free=free)


def _zeroed(parts: Parts, columns: list[int]) -> Parts:
    chosen = torch.zeros_like(parts.shapes, dtype=torch.bool)
    chosen[:, columns] = True
    return _fixed(parts, chosen, 0.0)


def _smaller_zeroed(parts: Parts, pair: slice) -> Parts:
    chosen = torch.zeros_like(parts.shapes, dtype=torch.bool)
    chosen[:, pair] = parts.shapes[:, pair].abs() < parts.shapes[:, pair].flip(1).abs()
    return _fixed(parts, chosen, 0.0)


def _snapped(parts: Parts, column: int) -> Parts:
    """One exponent made crisp or round, whichever is nearer."""
    chosen = torch.zeros_like(parts.shapes, dtype=torch.bool)
    chosen[:, column] = True
    rounded = parts.shapes > CLEANUP.snap_exponent
    # Across a sheet's thickness the exponent shows only as a frayed outline.
    across = parts.sizes[:, :2] if column == 4 else parts.sizes[:, 1:].flip(1)
    thin = across.amin(1) if column == 4 else across[:, 0]
    rounded &= ~((thin < CLEANUP.sheet) & (across.amax(1) > 10 * CLEANUP.sheet))[:, None]
    return _fixed(parts, chosen, torch.where(rounded, 1.0, EXPONENT_RANGE[0]))


def _upright(parts: Parts, axes: int) -> Parts:
    """One or two of each part's axes laid along the source's own, where they nearly are."""
    heads = leaders(parts.orbits)[dense(parts.orbits)]  # an orbit turns as its first part does
    for _ in range(axes):
        lead = parts[heads]
        cosines, nearest = lead.axes.abs().max(1)  # (P, 3) for each of the part's axes
        held = ~lead.free[:, TURN].roll(1, 1) & ~lead.free[:, TURN].roll(2, 1)
        axis = cosines.masked_fill(held, -1).argmax(1)
        rows = torch.arange(len(parts), device=axis.device)
        along = torch.nn.functional.one_hot(axis, 3).bool()
        wanted = lead.axes[rows, nearest[rows, axis]]  # the source's axis, in the part's frame
        turn = torch.linalg.cross(along.float(), wanted * wanted[rows, axis, None].sign())
        sine = turn.norm(dim=1, keepdim=True).clamp(max=1)
        spins = is_round(lead.shapes) & (turn[:, :2].norm(dim=1) < 1e-3)
        allowed = ((sine[:, 0] < CLEANUP.stray_tilt) | spins) & (
            (turn * ~lead.free[:, TURN]).norm(dim=1) < 1e-3
        )
        turn = turn * lead.free[:, TURN] / torch.sinc(sine.asin() / torch.pi)
        free = parts.free.clone()
        free[:, TURN] &= along
        parts = replace(parts, axes=parts.axes @ rotation(turn), free=free).where(allowed, parts)
    return parts


def _evened(parts: Parts) -> Parts:
    """Width and depth made equal, with their tapers, where they nearly are."""
    shapes = parts.shapes.clone()
    for pair in (slice(0, 2), TAPER):
        shapes[:, pair] = shapes[:, pair].mean(1, keepdim=True)
    near = (parts.sizes[:, :2].log().diff().abs() < 0.1) & (
        parts.shapes[:, TAPER].diff().abs() < 0.1
    )
    return replace(parts, shapes=shapes).where(near[:, 0], parts)


def lengthwise(parts: Parts) -> Parts:
    """Plain boxes and ellipsoids get their longest axis as z, the one that tapers and bends."""
    shapes = parts.shapes
    any_axis = (shapes[:, EXPONENTS].diff()[:, 0] == 0) & ~shapes[:, 5:].any(1)
    return parts.rolled((shapes[:, SIZE].argmax(1) + 1) * any_axis)
