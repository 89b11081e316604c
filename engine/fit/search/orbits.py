"""Make parts symmetric: centre those that lie across a mirror plane, and copy the others."""

from dataclasses import replace

import torch
from torch import Tensor

from ...ops.rotations import rotation
from ...primitives.superquadric import BEND, TAPER
from ..config import SYMMETRY
from ..optimise.distance import box_distances
from ..optimise.parts import SHAPE, SHIFT, TURN, Parts
from ..optimise.target import Target
from .symmetry import Symmetry


def symmetric_shares(parts: Parts, symmetry: Symmetry, target: Target) -> Tensor:
    """(P, G) the share of the source near each part for which each map holds."""
    near = (
        box_distances(parts, target.points[:, : target.on_surface]) < SYMMETRY.surroundings
    ).float()
    return (near @ symmetry.holds.float().T + 1e-3) / (near.sum(1, keepdim=True) + 1e-3)


def _images(parts: Parts, symmetry: Symmetry) -> tuple[Tensor, Tensor]:
    """Axes (P, G, 3, 3) and centres (P, G, 3)."""
    centres = (symmetry.linear @ parts.centres[:, None, :, None])[..., 0] + symmetry.shifts
    return symmetry.linear @ parts.axes[:, None], centres


def _coincide(parts: Parts, symmetry: Symmetry) -> Tensor:
    """(P, G) whether each image mostly covers the part itself, judged by their moments."""
    axes, centres = _images(parts, symmetry)
    variances = (parts.sizes + 0.003).square() / 3
    spreads = (axes * variances[:, None, None]) @ axes.mT
    mean = (spreads + spreads[:, :1]) / 2
    offsets = centres - centres[:, :1]
    apart = (offsets * torch.linalg.solve_ex(mean, offsets[..., None]).result[..., 0]).sum(2) / 8
    return apart + (mean.det() / variances.prod(1, keepdim=True)).log() / 2 < SYMMETRY.same_place


def centred(parts: Parts, symmetry: Symmetry, valid: Tensor) -> Parts:
    """Parts that are nearly their own mirror image become exactly so, and are held there."""
    across = _coincide(parts, symmetry) & valid
    for plane, normal in zip(symmetry.planes, symmetry.normals, strict=True):
        local = normal @ parts.axes  # (P, 3)
        axis = torch.nn.functional.one_hot((local.abs() * parts.free[:, SHIFT]).argmax(1), 3).bool()
        along = axis * local.sign()
        turn = torch.linalg.cross(along, local)
        turn = turn / torch.sinc(turn.norm(dim=1, keepdim=True).clamp(max=1).asin() / torch.pi)
        height = (parts.centres - symmetry.shifts[plane] / 2) @ normal

        held = torch.zeros_like(parts.free)
        held[:, TAPER], held[:, BEND] = axis[:, 2:], axis[:, :2]
        held[:, SHIFT], held[:, TURN] = axis, ~axis
        parts = replace(
            parts,
            shapes=parts.shapes * ~held[:, :9],
            axes=parts.axes @ rotation(turn),
            centres=parts.centres - height[:, None] * normal,
            free=parts.free & ~held,
        ).where(across[:, plane], parts)
    return parts


def regrouped(parts: Parts, symmetry: Symmetry, valid: Tensor) -> Parts:
    """Twins that are nearly images of each other become exactly so, as one orbit."""
    loose = replace(parts.alone(), kinds=parts.kinds)
    held = centred(loose, symmetry, valid)
    parts = held.where((held.shapes - loose.shapes).abs().amax(1) < 0.05, loose)
    same_kind = parts.kinds[:, None] == parts.kinds
    fixed = same_kind.float() @ (~parts.free[:, SHAPE]).float() > 0
    parts = replace(parts, shapes=parts.shapes * ~fixed)

    axes, centres = _images(parts, symmetry)
    waiting = torch.ones_like(same_kind[0])
    for first in range(len(parts)):
        if waiting[first]:
            waiting[first] = False
            turned = (axes[first, :, None] - parts.axes).abs().amax(
                (2, 3)
            ) / SYMMETRY.near_turn  # (G, P)
            moved = (centres[first, :, None] - parts.centres).norm(dim=2) / SYMMETRY.near_shift
            misses = turned.maximum(moved)[1:].masked_fill(~valid[first, 1:, None], 1)
            miss, image = torch.cat([torch.ones_like(turned[:1]), misses]).min(0)
            rows = (waiting & same_kind[first] & (miss < 1)).nonzero()[:, 0]
            images = parts[torch.full_like(rows, first)]
            images = replace(
                images, axes=axes[first, image[rows]], centres=centres[first, image[rows]]
            )
            parts, waiting[rows] = parts.put(rows, images), False
    return parts


def with_images(parts: Parts, symmetry: Symmetry, valid: Tensor) -> tuple[Parts, Tensor]:
    """Each part with its distinct images, as an orbit. Also the part that each came from."""
    linear = symmetry.linear
    relative = linear.mT[None] @ linear[:, None]  # (G, G, 3, 3) takes image h to image g
    quotient = (relative[:, :, None] - linear).abs().sum((3, 4)).argmin(2)
    same = _coincide(parts, symmetry)[:, quotient]  # (P, G, G)
    kept = valid.clone()
    for g in range(1, len(linear)):
        kept[:, g] &= ~(same[:, g, :g] & kept[:, :g]).any(1)
    origin, image = kept.nonzero().T
    axes, centres = _images(parts, symmetry)
    images = replace(parts[origin], axes=axes[origin, image], centres=centres[origin, image])
    return replace(images, orbits=origin, kinds=origin), origin
