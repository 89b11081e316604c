"""First guesses: the box around a set of points, and that box grown to fill the solid."""

from dataclasses import replace

import torch
from torch import Tensor

from ...ops.rotations import rotation
from ...primitives.superquadric import BEND, EXPONENTS, SIZE, TAPER
from ..config import SEARCH
from ..optimise.normal_equations import draw
from ..optimise.parts import Parts
from ..optimise.solver import within_limits
from ..optimise.target import Target


def boxes_around(sets: Tensor, target: Target) -> Parts:
    """A tight box for each set of surface points (P, S), with its axes from shortest to longest."""
    index = _some(sets)
    points, normals = target.points.T[index], target.normals.T[index]  # (P, I, 3)
    offsets = points - points.mean(1, keepdim=True)
    principal = torch.linalg.eigh((offsets.mT @ offsets).cpu()).eigenvectors  # MPS has no eigh
    principal = principal.to(points.device)

    # Try the principal axes, the shape's own, and frames that a few of the normals suggest.
    first = normals[:, :: SEARCH.box_points // SEARCH.box_normals]
    hints = torch.cat([principal[:, None, :, 2].expand_as(first), first.roll(2, 1)], 1)
    first = first.repeat(1, 2, 1)
    second = torch.linalg.cross(first, hints + hints.new_tensor([1e-4, 2e-4, 3e-4]))
    second = torch.nn.functional.normalize(second, dim=2, eps=1e-20)
    suggested = torch.stack([first, second, torch.linalg.cross(first, second)], 3)
    own = torch.eye(3, device=points.device).expand_as(principal)
    frames = torch.cat([own[:, None], principal[:, None], suggested], 1)  # (P, F, 3, 3)
    low, high = (frames.mT @ points.mT[:, None]).aminmax(dim=3)
    volumes = (high - low + 0.01).prod(2)
    volumes[:, 2:] *= SEARCH.askew_penalty
    best = torch.arange(len(sets)), volumes.argmin(1)

    sizes, order = ((high - low)[best] / 2).clamp(min=0.001).sort(stable=True)
    shapes = sizes.new_zeros(len(sets), 9)
    shapes[:, SIZE], shapes[:, EXPONENTS] = sizes, SEARCH.first_exponent
    centres = (frames[best] @ (low + high)[best][..., None])[..., 0] / 2
    axes = frames[best].gather(2, order[:, None].expand(-1, 3, 3))
    axes[:, :, 0] *= axes.det().sign()[:, None]
    return Parts.untied(shapes, axes, centres)


def _some(sets: Tensor) -> Tensor:
    return draw(sets.float() + 1e-9, SEARCH.box_points)


def shaped(boxes: Parts, sets: Tensor, target: Target) -> Parts:
    """The boxes around these sets, bent along the points' middle and tapered to their spread."""
    local = boxes.to_local(target.points[:, _some(sets)].transpose(0, 1))
    length = boxes.sizes[:, 2:]
    across, along = local[:, :2].mT, local[:, 2] / length  # (P, I, 2), (P, I)
    powers = torch.stack([along**0, along, along**2], 2)
    line = _regression(powers, across)  # (P, 3, 2) offset, tilt and sag
    spread = (across - powers @ line).abs()
    mean, rise = _regression(powers[..., :2], spread).unbind(1)
    taper = (rise / mean.clamp(min=1e-4)).clamp(-0.9, 0.9)

    shapes = boxes.shapes.clone()
    shapes[:, :2] = (spread / (1 + taper[:, None] * along[..., None])).quantile(0.9, 1)
    shapes[:, TAPER], shapes[:, BEND] = taper, 4 * line[:, 2] / length
    offset, tilt = torch.nn.functional.pad(line[:, :2], (0, 1)).unbind(1)
    turn = torch.linalg.cross(tilt.new_tensor([[0, 0, 1]]), tilt / length)
    centres = boxes.to_world(offset[..., None])[..., 0]
    return Parts.untied(within_limits(shapes), boxes.axes @ rotation(turn), centres)


def _regression(inputs: Tensor, outputs: Tensor) -> Tensor:
    """(P, N, I), (P, N, O) -> (P, I, O)"""
    gram = inputs.mT @ inputs + 0.1 * torch.eye(inputs.shape[2], device=inputs.device)
    return torch.linalg.solve_ex(gram, inputs.mT @ outputs).result


def grown(boxes: Parts, target: Target) -> Parts:
    """Push out each face, the ends first, for as long as it stays within the source."""
    growth = boxes.shapes.new_tensor(SEARCH.growth)
    spots = boxes.shapes.new_tensor([(0, 1, 1, -1, -1), (0, 1, -1, 1, -1), (0, 0, 0, 0, 0)]) * 0.6
    sides = boxes.shapes.new_tensor([1, -1])
    for axis in (2, 1, 0):
        local = (boxes.sizes[..., None] * spots.roll(axis + 1, 0))[:, :, None, None]
        local = local.repeat(1, 1, 2, len(growth), 1)  # (P, 3, side, growth, spot)
        local[:, axis] = (sides[:, None] * (boxes.sizes[:, axis, None, None] + growth))[..., None]
        protrusion = target.field.query(boxes.to_world(local.flatten(2))).protrusion
        fits = protrusion.view(len(boxes), 2, len(growth), -1).mean(3) < SEARCH.growth_tolerance
        gained = (fits.cumprod(2) * growth).amax(2)  # (P, side)
        shapes = boxes.shapes.clone()
        shapes[:, axis] += gained.mean(1)
        centres = boxes.centres + boxes.axes[:, :, axis] * (gained @ sides / 2)[:, None]
        boxes = replace(boxes, shapes=shapes, centres=centres)
    order = boxes.sizes.argsort(dim=1, stable=True)
    return boxes.rolled(order[:, 2] + 1)
