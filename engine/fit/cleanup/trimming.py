"""No part runs on through another."""

from dataclasses import replace

import torch
from torch import Tensor

from ...ops.rotations import rotation
from ...primitives.superquadric import BEND, EXPONENTS, TAPER, deform
from ..config import CLEANUP
from ..optimise.distance import signed_distances
from ..optimise.parts import SHIFT, Parts, membership


def trimmed(parts: Parts) -> Parts:
    """Cut off flat ends that lie inside other parts. Their faces would flicker through."""
    for members in membership(parts.kinds):
        rows = members.nonzero()[:, 0]
        for axis in _flat_axes(parts.shapes[rows[0]]):
            parts = parts.put(rows, cut(parts[rows], axis, *_hidden_ends(parts, rows, axis)))
    return parts


def _flat_axes(shape: Tensor) -> list[int]:
    """The axes along which a cut leaves the rest of the shape as it is."""
    profile, section = shape[EXPONENTS].tolist()
    if profile > CLEANUP.flat_exponent:
        return []
    return (
        [2]
        if section > CLEANUP.flat_exponent or shape[TAPER].any() or shape[BEND].any()
        else [0, 1, 2]
    )


def _hidden_ends(parts: Parts, rows: Tensor, axis: int) -> Tensor:
    """(2,) how much of the half-size can go at the high and the low end of a kind's twins."""
    twins = parts[rows]
    shares = torch.linspace(1, 0, CLEANUP.cuts + 1, device=twins.shapes.device)[:-1]
    spots = shares.new_tensor([(0, 1, 1, -1, -1), (0, 1, -1, 1, -1)]) * 0.7
    depths = torch.stack([shares, -shares])[None, ..., None].expand(-1, -1, -1, 5)
    unit = torch.cat([depths, spots[:, None, None].expand(-1, 2, CLEANUP.cuts, -1)]).roll(axis, 0)
    local = torch.stack(deform(torch, twins.shapes, *unit.flatten(1)[:, None]), 1)
    points = twins.to_world(local).transpose(0, 1).flatten(1)
    outside = signed_distances(parts, points).view(len(parts), len(twins), 2, CLEANUP.cuts, 5)

    def removable() -> Tensor:
        hidden = (outside.amin(0).amax((0, 3)) < CLEANUP.flush).cumprod(1).sum(1)
        cuts = ((hidden - 1) / CLEANUP.cuts - 2 * CLEANUP.flush / twins.sizes[0, axis]).clamp(min=0)
        return cuts * (hidden < CLEANUP.cuts).all()

    outside[rows, torch.arange(len(rows))] = torch.inf
    shared = removable() / 2  # where twins overlap, each gives way by half
    outside[rows] = torch.inf
    cuts = torch.stack([removable().maximum(shared), removable()])
    if not twins.free[:, SHIFT][:, axis].all():
        cuts = cuts.amin(1, keepdim=True).expand(2, 2)
    if cuts[0].equal(cuts[1]):
        return cuts[0]
    # Twins that meet at a corner would both leave it.
    left = signed_distances(parts.put(rows, cut(twins, axis, *cuts[0])), points).amin(0)
    return cuts[
        int(left.max() > 2 * CLEANUP.flush + signed_distances(parts, points).amin(0).max().relu())
    ]


def cut(parts: Parts, axis: int, high: Tensor, low: Tensor) -> Parts:
    """Shorter at each end of an axis, by these shares of the half-size."""
    middle, left = (low - high) / 2, 1 - (low + high) / 2
    unit = middle * torch.eye(3, device=middle.device)[axis, :, None, None]
    centres = parts.to_world(torch.stack(deform(torch, parts.shapes, *unit), 1))[..., 0]
    shapes, axes = parts.shapes.clone(), parts.axes
    shapes[:, axis] *= left
    if axis == 2:
        x, y = shapes[:, BEND].unbind(1)
        axes = axes @ rotation(torch.stack([-y, x, 0 * x], 1) * middle / 2)
        widening = 1 + shapes[:, TAPER] * middle
        shapes[:, :2] *= widening
        shapes[:, TAPER] *= left / widening
        shapes[:, BEND] *= left
    return replace(parts, shapes=shapes, axes=axes, centres=centres)
