"""What a set of parts costs, as a mean distance in shares of the diagonal.

Each target point pays for its distance to the nearest part. Each part pays for the surface
points that it buries, and for its own surface that sticks out into free space.
"""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from ..superquadric import EXPONENTS, columns, deform
from .distance import Blend, signed_distances
from .parts import Parts
from .target import SOLID_DEPTH, Target

REACH = 0.04  # no distance costs more than this
NOTICED = 0.01  # the distance at which a wrong surface starts to show
HARSH = 1.5
UPKEEP = 5e-4  # for all of a part's area
HIDDEN = 1.2e-3  # and for what lies inside the solid, which is most of a plating part's
RIM = 2.0
FACE_SAMPLES = 20


def penalty(distances: Tensor) -> Tensor:
    """Like the distance when it is small, and never over `REACH`."""
    return distances / (1 + distances / REACH)


def slope(distances: Tensor) -> Tensor:
    """The derivative of `penalty`."""
    return (1 + distances / REACH).square().reciprocal()


def harshness(distances: Tensor) -> Tensor:
    """The factor on `penalty` for a part that is too large by these distances.

    Small errors are paid twice, as buried points and as protruding surface, so it starts at a
    half. It grows, because a filled hole is worse than a missing detail.
    """
    return 0.5 + HARSH * distances / (distances + NOTICED)


@cache
def _cube_samples(device: torch.device) -> Tensor:
    """(3, 6 * FACE_SAMPLES), face by face, with a different value of each coordinate."""
    steps = np.arange(FACE_SAMPLES)
    lattice = np.stack([steps + 0.5, steps * 9 % FACE_SAMPLES + 0.5]) / FACE_SAMPLES * 2 - 1
    top, bottom = np.insert(lattice, 0, 1, 0), np.insert(lattice * [[1], [-1]], 0, -1, 0)
    faces = [np.roll(face, axis, 0) for axis in range(3) for face in (top, bottom)]
    return torch.tensor(np.hstack(faces), dtype=torch.float32, device=device)


def skin(parts: Parts) -> tuple[Tensor, Tensor]:
    """Points (P, 3, I) on each part, and roughly the area (P, I) that each stands for."""
    cube = _cube_samples(parts.shapes.device)
    log_x, log_y, log_z = cube.abs().log().expand(len(parts), -1, -1).unbind(1)
    profile, section = columns(parts.shapes[:, EXPONENTS])
    shrink = Blend(Blend(log_x, log_y, section).log_norm, log_z, profile).log_norm.neg().exp()
    local = torch.stack(deform(torch, parts.shapes, *(cube[:, None] * shrink)), 1)
    faces = 4 * parts.sizes.prod(1, keepdim=True) / parts.sizes / FACE_SAMPLES
    return parts.to_world(local), faces.repeat_interleave(2 * FACE_SAMPLES, 1) * shrink**3


def overhang(parts: Parts, protrusion: Tensor) -> Tensor:
    """(P, I) the area that hangs out with each sample of the skin. A thin plate's rim has next
    to no area itself, but drags the plate's faces along."""
    longest = parts.sizes.roll(1, 1).maximum(parts.sizes.roll(2, 1)) * (RIM / FACE_SAMPLES)
    return longest.repeat_interleave(2 * FACE_SAMPLES, 1) * protrusion


def costs(parts: Parts, target: Target) -> tuple[Tensor, Tensor]:
    """What each point would pay for each part (P, N), and what each part pays itself (P,)."""
    distances = signed_distances(parts, target.points)
    surface = slice(target.on_surface)
    buried = _oversize(distances[:, surface].neg(), target) @ target.weights[surface]

    points, areas = skin(parts)
    distance, outside, _ = target.field.look(points)
    protrusion = distance * outside
    protruding = _oversize(protrusion, target) * (areas + overhang(parts, protrusion))
    upkeep = areas * (UPKEEP + HIDDEN * ~outside)

    core, volumes = _core(parts)
    filling = _oversize(target.field.protrusion(core)[0], target).mean(1) * volumes / SOLID_DEPTH
    own = buried + ((protruding + upkeep).sum(1) + filling) / target.area
    return penalty(distances.sub_(target.tolerance).relu_()), own


def _oversize(distances: Tensor, target: Target) -> Tensor:
    distances = (distances - target.tolerance).relu_()
    return penalty(distances) * harshness(distances)


def _core(parts: Parts) -> tuple[Tensor, Tensor]:
    """Points (P, 3, I) well inside each part, and roughly its volume (P,)."""
    cube = _cube_samples(parts.shapes.device)[:, ::4]
    ball = cube / cube.norm(dim=0) * torch.linspace(0.9, 0.3, 5, device=cube.device).repeat(6)
    local = torch.stack(deform(torch, parts.shapes, *ball[:, None]), 1)
    return parts.to_world(local), 6 * parts.sizes.prod(1)


def without(paid: Tensor, removed: Tensor) -> Tensor:
    """What each point pays (T, N) when the parts marked in each row of `removed` (T, P) are gone."""
    masks, row = removed.unique(dim=0, return_inverse=True)
    paid = torch.cat([paid, torch.full_like(paid[:1], REACH)])
    kept = torch.nn.functional.pad(~masks, (0, 1), value=True)
    return torch.stack([paid[some].amin(0) for some in kept])[row]


def rivals(paid: Tensor) -> Tensor:
    """What each point pays (P, N) without each one of the parts."""
    best = paid.amin(0)
    wins = paid == best
    second = torch.where(wins.sum(0) > 1, best, paid.masked_fill(wins, REACH).amin(0))
    return torch.where(wins, second, best)
