"""What a set of parts costs, as a mean distance in shares of the diagonal.

Each target point pays for its distance to the nearest part. Each part pays for the surface
points that it buries, for the free space that it takes, and for its area.
"""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from ..superquadric import EXPONENTS, columns, deform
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
    log_x, log_y, log_z = cube.abs().log().expand(len(parts), -1, -1).unbind(1)
    profile_exponent, section_exponent = columns(parts.shapes[:, EXPONENTS])
    section = Blend(log_x, log_y, section_exponent)
    profile = Blend(section.log_norm, log_z, profile_exponent)
    shrink = profile.log_norm.neg().exp()
    unit = cube * shrink[:, None]  # the cube's points, drawn in to the unit shape
    local = torch.stack(deform(torch, parts.shapes, *unit.unbind(1)), 1)

    share_x = profile.share * section.share
    shares = torch.stack([share_x, profile.share - share_x, 1 - profile.share], 1)
    gradient = (shares / unit / parts.sizes[..., None]).square().sum(1).sqrt()
    patch = 4 * parts.sizes.prod(1, keepdim=True) / FACE_SAMPLES
    return parts.to_world(local), patch * gradient * shrink**3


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
    distance, outside, _ = target.field.look(points)
    protrusion = distance * outside
    protruding = tariff.oversize(protrusion) * (areas + overhang(parts, protrusion))
    upkeep = areas * (tariff.upkeep + tariff.hidden * ~outside)

    core, volumes = _core(parts)
    filling = tariff.oversize(target.field.protrusion(core)[0]).mean(1) * volumes / SOLID_DEPTH
    own = buried + ((protruding + upkeep).sum(1) + filling) / target.area
    return tariff.shortfall(distances), own


def _core(parts: Parts) -> tuple[Tensor, Tensor]:
    """Points (P, 3, I) well inside each part, and roughly its volume (P,)."""
    cube = _cube_samples(parts.shapes.device)[:, ::4]
    ball = cube / cube.norm(dim=0) * torch.linspace(0.9, 0.3, 5, device=cube.device).repeat(6)
    local = torch.stack(deform(torch, parts.shapes, *ball[:, None]), 1)
    return parts.to_world(local), 6 * parts.sizes.prod(1)


def two_best(paid: Tensor, bare: Tensor | float) -> tuple[Tensor, Tensor, Tensor]:
    """Each point's least and second-least payment (N,), and which rows of `paid` (P, N) have
    the least. `bare` is what a point pays with no part."""
    paid = torch.cat([paid, paid.new_zeros(1, paid.shape[1]) + bare])
    best = paid.amin(0)
    wins = paid == best
    second = torch.where(wins.sum(0) > 1, best, torch.where(wins, paid[-1], paid).amin(0))
    return best, second, wins[:-1]
