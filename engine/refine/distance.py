"""Signed distances to superquadrics, and how their surfaces move with the parameters.

This undoes `superquadric.deform`. Points are (P, 3, N), so that each coordinate is contiguous.
"""

import torch
from torch import Tensor

from ..superquadric import EXPONENTS, SIZE, TAPER, columns, curvature
from .parts import Parts

SOFTEST = 0.2  # the least exponent at which `Blend.growth` is taken
CHUNK = 40_000  # pairs of a part and a point at a time on a CPU, so that they stay in the cache


def _beyond(coordinate: Tensor, half: Tensor, slope: Tensor, widest: Tensor) -> Tensor:
    """How far points lie beyond a pair of tapered sides."""
    length = coordinate.abs()
    return (length - half).mul_((1 + slope**2).rsqrt()).maximum(length.sub_(widest))


class Straightened:
    """Points in each part's own frame with the bend undone, and their distance to its box."""

    def __init__(self, parts: Parts, points: Tensor) -> None:
        self.shapes = parts.shapes
        self.local = parts.to_local(points)
        x, y, z = self.local.unbind(1)
        self.bx, self.by, self.b = curvature(torch, parts.shapes)
        self.b = self.b.clamp(min=1e-6)
        self.inward = (-self.bx * x).addcmul_(self.by, y, value=-1).add_(1)
        self.along = self.b * z
        self.radius = self.along.square().addcmul_(self.inward, self.inward).sqrt_()
        lean = self.along / (self.inward + self.radius).clamp_(min=1e-6)  # tan of half the turn
        sag = lean * z
        self.x = x.addcmul(sag, self.bx / self.b, value=-1)
        self.y = y.addcmul(sag, self.by / self.b, value=-1)
        self.z = lean.atan_().mul_(2 / self.b)

        ax, ay, az = columns(parts.sizes)
        kx, ky = columns(parts.shapes[:, TAPER])
        self.height = (self.z / az).clamp_(-1, 1)
        self.width, self.depth = ax.addcmul(self.height, ax * kx), ay.addcmul(self.height, ay * ky)
        self.slope_x, self.slope_y = kx * ax / az, ky * ay / az
        beyond_x = _beyond(self.x, self.width, self.slope_x, ax * (1 + kx.abs()))
        beyond_y = _beyond(self.y, self.depth, self.slope_y, ay * (1 + ky.abs()))
        self.beyond = (beyond_x, beyond_y, self.z.abs().sub_(az))
        self.box = beyond_x.maximum(beyond_y).maximum(self.beyond[2])  # (P, N)

    def turned(self, x: Tensor, y: Tensor, z: Tensor, sign: int) -> tuple[Tensor, Tensor, Tensor]:
        """Directions from the straight frame to the bent one (`sign` 1), or back (-1)."""
        ux, uy = self.bx / self.b, self.by / self.b
        cos, sin = self.inward / (self.radius + 1e-9), self.along * sign / (self.radius + 1e-9)
        radial = (ux * x).addcmul_(uy, y)
        change = (radial * (cos - 1)).addcmul_(z, sin)
        return x.addcmul(ux, change), y.addcmul(uy, change), (z * cos).sub_(radial * sin)


class Blend:
    """The p-norm of two lengths, in logarithms, with p = 2 / exponent."""

    def __init__(self, log_a: Tensor, log_b: Tensor, exponent: Tensor) -> None:
        self._lead, self._exponent = log_a - log_b, exponent
        odds = (self._lead * (2 / exponent)).clamp_(-16, 16)
        total = odds.exp().add_(1)
        self.share = 1 - total.reciprocal()  # the first length's, of the norm's gradient
        self.log_norm = log_a.maximum(log_b).addcmul_(total.log_() - odds.relu(), exponent / 2)

    def growth(self) -> Tensor:
        """The derivative of `log_norm` by the exponent. That of a crisp edge is taken at a softer
        one, or no point would lie near enough to the edge to round it."""
        odds = (self._lead * (2 / self._exponent.clamp(min=SOFTEST))).clamp_(-16, 16)
        return (odds.exp().log1p_() - odds * odds.sigmoid()) / 2


class Probe(Straightened):
    """Adds `distance` (P, N): zero on the surface, and first-order accurate beside it.

    Outside its box a part is first inflated to reach the point. Otherwise the point's small
    height over a thin plate would hide how far it lies beyond the plate's edge.
    """

    def __init__(self, parts: Parts, points: Tensor) -> None:
        super().__init__(parts, points)
        margin = self.box.relu()
        straight = (self.x, self.y, self.z)
        self.halves = (self.width + margin, self.depth + margin, parts.sizes[:, 2:] + margin)
        self.lengths = [coordinate.abs().clamp_(min=1e-5) for coordinate in straight]
        log_x, log_y, log_z = (
            (a / b).log_() for a, b in zip(self.lengths, self.halves, strict=True)
        )
        profile, section = columns(parts.shapes[:, EXPONENTS])
        self.section = Blend(log_x, log_y, section)
        self.profile = Blend(self.section.log_norm, log_z, profile)
        self.shrink = self.profile.log_norm.neg().exp_()  # takes the point to the surface

        share_x = self.profile.share * self.section.share
        share_y = self.profile.share - share_x
        tilt = (share_x / self.halves[0]).mul_(self.slope_x)
        tilt.addcmul_(share_y / self.halves[1], self.slope_y)
        self.gx, self.gy = share_x.div_(self.lengths[0]), share_y.div_(self.lengths[1])
        self.gz = (1 - self.profile.share).div_(self.lengths[2]).copysign_(self.z).sub_(tilt)
        steepness = self.gx.square().addcmul_(self.gy, self.gy).addcmul_(self.gz, self.gz)
        self.reach = steepness.add_(1e-6).rsqrt_()
        self._estimate = margin.addcmul_(1 - self.shrink, self.reach)
        self.distance = self._estimate.maximum(self.box)

    def trust(self) -> Tensor:
        """(P, N) near 0 where the normal is wrong: a point just under a thin plate's face may be
        nearer, in shares of the plate's size, to its rim."""
        return ((self.distance.abs() + 1e-4) / (self._estimate.abs() + 1e-4)) ** 4

    def normals(self) -> Tensor:
        """(P, 3, N) outward, in each part's own frame."""
        gradient = self.gx.copysign(self.x), self.gy.copysign(self.y), self.gz
        return torch.stack(self.turned(*gradient, sign=1), 1).mul_(self.reach[:, None])

    def velocity(self, directions: Tensor, facing: Tensor) -> Tensor:
        """(P, 15, N) how fast the surface at each point moves along `directions` (P, 3, N).

        `facing` (P, N) is their cosine with the normals. A change of length keeps the curvature.
        """
        dx, dy, dz = directions.unbind(1)
        mx, my, mz = self.turned(dx, dy, dz, sign=-1)
        straight = zip((mx, my, mz), (self.x, self.y, self.z), self.halves, strict=True)
        wider, deeper, longer = ((m * c / h).mul_(self.shrink) for m, c, h in straight)
        ax, ay, az = columns(self.shapes[:, SIZE])
        rounder = -facing * self.reach
        sag = self.z.square() / 2
        lag = sag * self.z / 3
        x, y, z = self.local.unbind(1)
        rows = [
            wider * self.width / ax,
            deeper * self.depth / ay,
            longer,
            rounder * self.profile.growth(),
            rounder * self.section.growth() * self.profile.share,
            wider * self.height * ax,
            deeper * self.height * ay,
            (mx * sag + mz * (self.bx * lag - self.x * self.z)) / (2 * az),
            (my * sag + mz * (self.by * lag - self.y * self.z)) / (2 * az),
            *(dx, dy, dz),
            *(y * dz - z * dy, z * dx - x * dz, x * dy - y * dx),
        ]
        return torch.stack(rows, 1)


def chunks(parts: Parts, points: Tensor) -> list[slice]:
    step = max(1, CHUNK // points.shape[-1] if points.device.type == "cpu" else len(parts))
    return [slice(first, first + step) for first in range(0, len(parts), step)]


def signed_distances(parts: Parts, points: Tensor) -> Tensor:
    """(3, N) -> (P, N), negative inside."""
    return torch.cat([Probe(parts[some], points).distance for some in chunks(parts, points)])


def box_distances(parts: Parts, points: Tensor) -> Tensor:
    """A cheap lower bound of `signed_distances`."""
    return torch.cat([Straightened(parts[some], points).box for some in chunks(parts, points)])
