"""The deformable superquadric. Its formulas serve numpy and torch alike: `xp` is either module.

The networks and the solver hold one as a *shape* of nine numbers: half-sizes (x, y, z), exponents
(profile along z, cross-section), taper (x, y) and bend (x, y).
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from types import ModuleType
from typing import ClassVar, Self

from ..lazy import np
from ..meshes.cube import SHOULDER, cube_grid
from ..meshes.triangles import Mesh
from ..meshes.uvs import cube_uvs
from . import sliders
from .base import Primitive, blocky_noun
from .deformation import Array, bent, columns, tapered
from .sliders import MAX_BEND, MAX_TAPER, Slider

SIZE, EXPONENTS, TAPER, BEND = slice(0, 3), slice(3, 5), slice(5, 7), slice(7, 9)
EXPONENT_RANGE = (0.01, 2.0)
RESOLUTIONS = (6, 9, 12)  # that `tessellated` picks from
COLLIDER_RESOLUTION = 10
ROUNDNESS = Slider(
    "exponents",
    "roundness",
    "Of the ends, and of the cross-section: 0 is square, 1 round and 2 pointed",
    *EXPONENT_RANGE,
    ("Ends", "Sides"),
)


@dataclass(frozen=True)
class Superquadric(Primitive):
    type: ClassVar[str] = "superquadric"
    sliders: ClassVar = (sliders.SIZE, ROUNDNESS, sliders.TAPER, sliders.BEND, sliders.RESOLUTION)

    exponents: tuple[float, ...] = (1.0, 1.0)  # profile along z, and cross-section
    taper: tuple[float, ...] = (0.0, 0.0)
    bend: tuple[float, ...] = (0.0, 0.0)  # radians from end to end, toward x and y
    resolution: int = 6  # quads along each edge of the cube

    @classmethod
    def example(cls) -> Self:
        return cls((0.5, 0.5, 0.5), (0.4, 0.4))

    @classmethod
    def from_shape(cls, shape: np.ndarray, resolution: int = 6) -> Self:
        """Rounding past a limit is taken back."""
        shape = shape.astype(float)
        return cls(
            tuple(shape[SIZE].tolist()),
            tuple(shape[EXPONENTS].clip(*EXPONENT_RANGE).tolist()),
            tuple(shape[TAPER].clip(-MAX_TAPER, MAX_TAPER).tolist()),
            tuple(shape[BEND].clip(-MAX_BEND, MAX_BEND).tolist()),
            resolution,
        )

    @property
    def shape(self) -> np.ndarray:
        return np.array([*self.size, *self.exponents, *self.taper, *self.bend])

    def grid(self) -> Mesh:
        return cube_grid(self.resolution)

    def unit_surface(self, coordinates: np.ndarray) -> np.ndarray:
        cube = coordinates / abs(coordinates).max(axis=1, keepdims=True).clip(1e-9)
        return np.stack(unit_surface(np, self.shape, cube), 1)

    def uvs(self, positions: np.ndarray) -> np.ndarray:
        return cube_uvs(positions, self.resolution)

    @property
    def crease_angle(self) -> float:
        return math.radians(70) if self.resolution > 2 else 0.0  # too coarse to have a bevel

    def convex_pieces(self) -> list[Mesh]:
        return [replace(self, resolution=COLLIDER_RESOLUTION).mesh()]

    def tessellated(self, tolerance: float) -> Self:
        for resolution in RESOLUTIONS:
            cube, quads = cube_grid(resolution)
            corners, middles = self.surface(cube)[quads], self.surface(cube[quads].mean(1))
            normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
            sag = abs(((middles - corners.mean(1)) * normals).sum(1)).sum()
            if sag < tolerance * np.linalg.norm(normals, axis=1).sum():
                break
        return replace(self, resolution=resolution)

    def noun(self, upright: np.ndarray) -> str:
        profile, section = self.exponents
        if math.hypot(*self.bend) > 0.8:
            return "Arc"
        word = blocky_noun(self.size, upright, section > 0.6)
        return "Ball" if word == "Cylinder" and profile > 0.6 else word


PRIMITIVE = Superquadric


def surface(xp: ModuleType, shape: Array, cube: Array) -> Array:
    """Map points on the cube [-1, 1]^3 to the surface: (..., 9), (..., N, 3) -> (..., N, 3)."""
    return xp.stack(deform(xp, shape, *unit_surface(xp, shape, cube)), -1)


def deform(xp: ModuleType, shape: Array, x: Array, y: Array, z: Array) -> tuple[Array, ...]:
    """Size, taper and bend points of the unit shape. Each coordinate is (..., N)."""
    size = shape[..., SIZE]
    return bent(xp, size, shape[..., BEND], *tapered(size, shape[..., TAPER], x, y, z))


def unit_surface(xp: ModuleType, shape: Array, cube: Array) -> tuple[Array, Array, Array]:
    """The surface at unit size, with no taper or bend: x, y and z, each (..., N).

    Square rings of the cube become the cross-section's rings, so the cube's edges land on a
    box's edges and on a cylinder's rims, and there are no poles.
    """
    profile, section = columns(shape[..., EXPONENTS])
    x, y, z = cube[..., 0], cube[..., 1], cube[..., 2]
    ring = xp.maximum(abs(x), abs(y))
    on_axis = ring == 0
    safe_ring = xp.where(on_axis, 1.0, ring)
    x, y = _superellipse(xp, xp.where(on_axis, 1.0, x / safe_ring), y / safe_ring, section)
    radius, z = _superellipse(xp, ring, z, profile)
    return radius * x, radius * y, z


def _superellipse(xp: ModuleType, u: Array, v: Array, exponent: Array) -> tuple[Array, Array]:
    """Map points on the square to a superellipse, crowding them where it turns sharply."""
    bevel = math.tan(SHOULDER * math.pi / 4) ** xp.clip(exponent, 0.0, 1.0)

    def crowd(t: Array) -> Array:
        flat = xp.clip(t, -SHOULDER, SHOULDER)
        return flat * (bevel / SHOULDER) + (t - flat) * ((1 - bevel) / (1 - SHOULDER))

    u, v = crowd(u), crowd(v)
    smaller = xp.clip(xp.minimum(abs(u), abs(v)), 1e-9, 1.0)  # the larger is 1
    norm = (1 + smaller ** (2 / exponent)) ** (exponent / 2)
    return u / norm, v / norm
