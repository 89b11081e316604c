"""Signed distances to superquadrics, and how their surfaces move with the parameters.

This undoes `superquadric.deform`. Points are (P, 3, N), so that each coordinate is contiguous.
Most of a solve's time is spent here. So it works in place, and on x and y together, and it has
`exp2` and `atan2`, which are several times quicker than `exp` and `atan` on some CPUs.
"""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from ..config import SOLVER
from .parts import Parts

CHUNK = 48_000  # pairs of a part and a point at a time on a CPU, so that they stay in the cache
LOG2 = math.log(2)


class Straightened:
    """Points in each part's own frame with the bend undone, and their distance to its box."""

    def __init__(self, parts: Parts, points: Tensor) -> None:
        columns = parts.shapes[..., None].split_with_sizes((2, 1, 1, 1, 2, 2), 1)
        self.across, self.length, *self.exponents, taper, turn = columns  # each (P, 1 or 2, 1)
        self.bend = turn / (self.length + self.length)  # the curvature, as a vector
        self.b = torch.linalg.vector_norm(self.bend, dim=1, keepdim=True).clamp_(min=1e-6)
        self.toward = self.bend / self.b

        self.local = parts.to_local(points)
        xy, z = self.local.split_with_sizes((2, 1), 1)
        self.inward = (xy * self.bend).sum(1, keepdim=True).neg_().add_(1)
        self.along = z * self.b
        self.radius = self.along.square().addcmul_(self.inward, self.inward).sqrt_()
        sag = (self.along * z).div_((self.inward + self.radius).clamp_(min=1e-6))
        self.xy = (sag * self.toward).neg_().add_(xy)  # (P, 2, N)
        self.z = self.along.atan2(self.inward).div_(self.b)  # (P, 1, N)

        flare = self.across * taper
        self.slopes = flare / self.length
        self.height = (self.z / self.length).clamp_(-1, 1)
        self.widths = (self.height * flare).add_(self.across)
        self.wide, self.long = self.xy.abs(), self.z.abs()
        # How far the points lie beyond each pair of sides, and beyond the ends.
        self.sides = (self.wide - self.widths).mul_(self.slopes.square().add_(1).rsqrt_())
        self.sides.clamp_(min=self.wide - (self.across + flare.abs()))
        self.ends = self.long - self.length
        self.box = self.sides.amax(1, keepdim=True).clamp_(min=self.ends)  # (P, 1, N)

    def turned(self, xy: Tensor, z: Tensor, sign: int) -> tuple[Tensor, Tensor]:
        """Directions from the straight frame to the bent one (`sign` 1), or back (-1)."""
        radius = self.radius + 1e-9
        cos, sin = self.inward / radius, self.along / radius
        radial = (xy * self.toward).sum(1, keepdim=True)
        change = (radial * cos).sub_(radial).addcmul_(z, sin, value=sign)
        return (change * self.toward).add_(xy), (z * cos).addcmul_(radial, sin, value=-sign)


class PNorm:
    """The p-norm of two lengths, with p = 2 / exponent."""

    def __init__(self, a: Tensor, b: Tensor, exponent: Tensor) -> None:
        self._lead, self._half = (a / b).log_(), exponent / 2
        odds = (self._lead / self._half).clamp_(-16, 16)
        self.share = odds.sigmoid()  # the first length's, of the norm's gradient
        bulge = odds.abs_().mul_(-1 / LOG2).exp2_().log1p_().mul_(self._half / LOG2)
        self.norm = bulge.exp2_().mul_(a.maximum(b))

    def growth(self) -> Tensor:
        """The derivative of the norm's logarithm by the exponent. That of a crisp edge is taken at
        a softer one, or no point would lie near enough to the edge to round it."""
        odds = (
            (self._lead / self._half.clamp(min=SOLVER.softest_exponent / 2))
            .abs_()
            .clamp_(max=16)
            .neg_()
        )
        return (odds / LOG2).exp2_().log1p_().addcmul_(odds, odds.sigmoid(), value=-1).div_(2)


class DistanceQuery(Straightened):
    """Adds `distance` (P, N): zero on the surface, and first-order accurate beside it.

    Outside its box a part is first inflated to reach the point. Otherwise the point's small
    height over a thin plate would hide how far it lies beyond the plate's edge.
    """

    def __init__(self, parts: Parts, points: Tensor) -> None:
        super().__init__(parts, points)
        margin = self.box.relu()
        wide, long = self.wide.clamp_(min=1e-5), self.long.clamp_(min=1e-5)
        self.half_widths, self.half_length = self.widths + margin, margin + self.length
        profile, section = self.exponents
        x, y = (wide / self.half_widths).chunk(2, 1)
        self.section = PNorm(x, y, section)
        self.profile = PNorm(self.section.norm, long / self.half_length, profile)
        self.shrink = self.profile.norm.reciprocal()  # takes the point to the surface

        share_x = self.profile.share * self.section.share
        shares = torch.cat([share_x, self.profile.share - share_x], 1)
        tilt = (shares / self.half_widths).mul_(self.slopes).sum(1, keepdim=True)
        self.gxy = shares.div_(wide)
        self.gz = self.profile.share.neg().add_(1).div_(long).copysign_(self.z).sub_(tilt)
        steepness = self.gxy.square().sum(1, keepdim=True).addcmul_(self.gz, self.gz)
        self.reach = steepness.add_(1e-6).rsqrt_()
        self._estimate = margin.add_(self.reach).addcmul_(self.shrink, self.reach, value=-1)[:, 0]
        self.distance = self._estimate.maximum(self.box[:, 0])

    def trust(self) -> Tensor:
        """(P, N) near 0 where the normal is wrong: a point just under a thin plate's face may be
        nearer, in shares of the plate's size, to its rim."""
        ratio = self.distance.abs().add_(1e-4).div_(self._estimate.abs().add_(1e-4))
        return ratio.square_().square_()

    def normals(self) -> Tensor:
        """(P, 3, N) outward, in each part's own frame."""
        return torch.cat(self.turned(self.gxy.copysign(self.xy), self.gz, 1), 1).mul_(self.reach)

    def jacobian(self, directions: Tensor, facing: Tensor) -> list[Tensor]:
        """How fast the surface at each point moves along `directions` (P, 3, N): (P, 15, N), in
        pieces. `facing` (P, N) is their cosine with the normals. A new length keeps the curvature.
        """
        mxy, mz = self.turned(directions[:, :2], directions[:, 2:], -1)
        wider = (mxy * self.xy).div_(self.half_widths).mul_(self.shrink)
        rounder = (facing[:, None] * self.reach).neg_()
        sag = self.z.square().div_(2)
        lag = (sag * self.z).mul(self.bend / 3).addcmul_(self.xy, self.z, value=-1)
        around, ahead = self.local.repeat(1, 2, 1), directions.repeat(1, 2, 1)
        return [
            (wider * self.widths).div_(self.across),
            (mz * self.z).div_(self.half_length).mul_(self.shrink),
            self.profile.growth().mul_(rounder),
            self.section.growth().mul_(rounder).mul_(self.profile.share),
            wider.mul_(self.height).mul_(self.across),
            mxy.mul_(sag).addcmul_(mz, lag).div_(self.length + self.length),
            directions,
            (around[:, 1:4] * ahead[:, 2:5]).addcmul_(around[:, 2:5], ahead[:, 1:4], value=-1),
        ]


def chunks(parts: Parts, points: Tensor) -> Iterator[tuple[slice, Parts, Tensor]]:
    """Some rows at a time, with their parts and their points, which are (3, N) or (P, 3, N)."""
    count = math.ceil(len(parts) * points.shape[-1] / CHUNK) if points.is_cpu else 1
    step = math.ceil(len(parts) / count)
    for first in range(0, len(parts), step):
        rows = slice(first, first + step)
        yield rows, parts[rows], points[rows] if points.dim() == 3 else points


def signed_distances(parts: Parts, points: Tensor) -> Tensor:
    """(P, N), negative inside."""
    if not len(parts):
        return points.new_zeros(0, points.shape[-1])
    return torch.cat([DistanceQuery(some, own).distance for _, some, own in chunks(parts, points)])


def box_distances(parts: Parts, points: Tensor) -> Tensor:
    """A cheap lower bound of `signed_distances`."""
    return torch.cat([Straightened(some, own).box[:, 0] for _, some, own in chunks(parts, points)])
