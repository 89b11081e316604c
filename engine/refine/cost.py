"""What a set of parts costs, as a mean distance in shares of the diagonal.

Each target point pays for its distance to the nearest part. Each part pays for the surface
points that it buries, for the free space that it takes, and for its area.
"""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from ..superquadric import deform
from .distance import Blend, signed_distances
from .parts import Parts
from .target import SOLID_DEPTH, Target

FACE_SAMPLES = 20


@cache
def _cube_samples(device: torch.device) -> Tensor:
    """(3, 6 * FACE_SAMPLES), face by face, with a different value of each coordinate."""
    steps = np.arange(FACE_SAMPLES)
    lattice = np.stack([steps + 0.5, steps * 9 % FACE_SAMPLES + 0.5]) / FACE_SAMPLES * 2 - 1
    top, bottom = np.insert(lattice, 0, 1, 0), np.insert(lattice * [[1], [-1]], 0, -1, 0)
    faces = [np.roll(face, axis, 0) for axis in range(3) for face in (top, bottom)]
    return torch.tensor(np.hstack(faces), dtype=torch.float32, device=device)


def skin(parts: Parts) -> tuple[Tensor, Tensor]:
    """Points (P, 3, I) on each part, and the area (P, I) that each would stand for, undeformed."""
    cube = _cube_samples(parts.shapes.device)
    sizes, profile_exponent, section_exponent, _ = parts.shapes[..., None].split((3, 1, 1, 4), 1)
    x, y, z = cube.abs()
    section = Blend(x, y, section_exponent)
    profile = Blend(section.norm, z, profile_exponent)
    unit = cube / profile.norm  # the cube's points, drawn in to the unit shape
    local = torch.stack(deform(torch, parts.shapes, *unit.unbind(1)), 1)

    share_x = profile.share * section.share
    shares = torch.cat([share_x, profile.share - share_x, 1 - profile.share], 1)
    gradient = shares.div_(unit).div_(sizes).square_().sum(1).sqrt_()
    patch = sizes.prod(1) * (4 / FACE_SAMPLES)
    return parts.to_world(local), gradient.mul_(patch).div_(profile.norm[:, 0] ** 3)


def overhang(parts: Parts, protrusion: Tensor) -> Tensor:
    """(P, I) the area that hangs out with each sample of the skin. A thin plate's rim has next
    to no area itself, but drags the plate's faces along."""
    longest = parts.sizes.roll(1, 1).maximum(parts.sizes.roll(2, 1)) * (2 / FACE_SAMPLES)
    return longest.repeat_interleave(2 * FACE_SAMPLES, 1) * protrusion


def costs(parts: Parts, target: Target) -> tuple[Tensor, Tensor]:
    """What each point would pay for each part (P, N), and what each part pays itself (P,)."""
    tariff, surface = target.tariff, slice(target.on_surface)
    distances = signed_distances(parts, target.points)
    buried = tariff.oversize(-distances[:, surface]) @ target.weights[surface]

    points, areas = skin(parts)
    core, volumes = _core(parts)
    seen = target.field.see(torch.cat([points, core], 2))
    protrusion, bulk = seen.protrusion.split(areas.shape[1], 1)
    protruding = tariff.oversize(protrusion) * (areas + overhang(parts, protrusion))
    upkeep = areas * (tariff.upkeep + tariff.hidden * (1 - seen.outside[:, : areas.shape[1]]))

    filling = tariff.oversize(bulk).mean(1) * volumes / SOLID_DEPTH
    own = buried + ((protruding + upkeep).sum(1) + filling) / target.area
    return tariff.shortfall(distances), own


def _core(parts: Parts) -> tuple[Tensor, Tensor]:
    """Points (P, 3, I) well inside each part, and roughly its volume (P,)."""
    cube = _cube_samples(parts.shapes.device)[:, ::4]
    ball = cube / cube.norm(dim=0) * torch.linspace(0.9, 0.3, 5, device=cube.device).repeat(6)
    local = torch.stack(deform(torch, parts.shapes, *ball[:, None]), 1)
    return parts.to_world(local), 6 * parts.sizes.prod(1)


def two_best(paid: Tensor, bare: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each point's least and second-least payment (N,), and a 1 in the rows of `paid` (P, N) that
    have the least. `bare` (N,) is what a point pays with no part."""
    paid = torch.cat([paid, bare[None]])
    best = paid.amin(0)
    wins = paid.clone().eq_(best)
    second = paid.add_(wins).amin(0).clamp_(max=bare)  # no payment comes near 1
    return best, second.lerp_(best, wins.sum(0).gt_(1)), wins[:-1]
