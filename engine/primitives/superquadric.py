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
from ..meshes.cube import SHOULDER, bevelled_lines, cube_grid, grid_of
from ..meshes.triangles import Mesh
from ..meshes.uvs import cube_uvs
from . import sliders
from .base import Primitive, blocky_noun
from .deformation import Array, bent, columns, tapered
from .sliders import MAX_BEND, MAX_TAPER, Slider

SIZE, EXPONENTS, TAPER, BEND = slice(0, 3), slice(3, 5), slice(5, 7), slice(7, 9)
EXPONENT_RANGE = (0.01, 2.0)
RESOLUTIONS = (4, 6, 8, 12)  # that `tessellated` picks from
OUTLINE = 4  # how many times more than the mean it lets the worst face sag
CRISP = 0.03  # up to this exponent, a lean mesh has a sharp edge
BEVELLED = 0.6  # and up to this one, a line where its bevel starts
FLAT = 5e-4  # where a side of the unit shape sinks less, it needs no lines
LOOPS = 1.5  # segments along a bend of one radian, for each step of the resolution
COLLIDER_RESOLUTION = 10
ROUNDNESS = Slider(
    "exponents",
    "roundness",
    "Of the ends, and of the cross-section: 0 is square, 1 round and 2 pointed",
    *EXPONENT_RANGE,
    ("Ends", "Sides"),
)
LEAN = Slider("lean", "lean", "Divide the faces only where the shape curves", 0, 1, unit="switch")


@dataclass(frozen=True)
class Superquadric(Primitive):
    type: ClassVar[str] = "superquadric"
    sliders: ClassVar = (
        sliders.SIZE,
        ROUNDNESS,
        sliders.TAPER,
        sliders.BEND,
        sliders.RESOLUTION,
        LEAN,
    )

    exponents: tuple[float, ...] = (1.0, 1.0)  # profile along z, and cross-section
    taper: tuple[float, ...] = (0.0, 0.0)
    bend: tuple[float, ...] = (0.0, 0.0)  # radians from end to end, toward x and y
    resolution: int = 6  # quads along each edge of the cube
    lean: bool = False  # whether flat sides go undivided

    @classmethod
    def example(cls) -> Self:
        return cls((0.5, 0.5, 0.5), (0.4, 0.4), lean=True)

    @classmethod
    def from_shape(cls, shape: np.ndarray, resolution: int = 6) -> Self:
        """Rounding past a limit is taken back."""
        shape = shape.astype(float)
        return cls(
            tuple(shape[SIZE].tolist()),
            tuple(shape[EXPONENTS].round(7).clip(*EXPONENT_RANGE).tolist()),
            tuple(shape[TAPER].clip(-MAX_TAPER, MAX_TAPER).tolist()),
            tuple(shape[BEND].clip(-MAX_BEND, MAX_BEND).tolist()),
            resolution,
        )

    @property
    def shape(self) -> np.ndarray:
        return np.array([*self.size, *self.exponents, *self.taper, *self.bend])

    def grid(self) -> Mesh:
        return grid_of(self._lines()) if self.lean else cube_grid(self.resolution)

    def _lines(self) -> list[np.ndarray]:
        """The grid's, across x, y and z. They depend on neither the size nor the taper."""
        if not self.lean:
            return [bevelled_lines(self.resolution)] * 3
        across = _needed_lines(self.exponents, self.resolution)  # the ends' rings lie on them too
        along = _needed_lines(self.exponents[:1], self.resolution)
        return [across, across, _with_loops(along, math.hypot(*self.bend), self.resolution)]

    def unit_surface(self, coordinates: np.ndarray) -> np.ndarray:
        cube = coordinates / abs(coordinates).max(axis=1, keepdims=True).clip(1e-9)
        sharp = [self.lean and exponent <= CRISP for exponent in self.exponents]
        return np.stack(unit_surface(np, self.shape, cube, *sharp), 1)

    def uvs(self, positions: np.ndarray) -> np.ndarray:
        return cube_uvs(positions, tuple(len(lines) - 1 for lines in self._lines()))

    @property
    def crease_angle(self) -> float:
        return math.radians(70) if self.resolution > 2 else 0.0  # too coarse to have a bevel

    def convex_pieces(self) -> list[Mesh]:
        return [replace(self, resolution=COLLIDER_RESOLUTION).mesh()]

    def tessellated(self, tolerance: float) -> Self:
        """A fine grid may sag more than a coarse one, since its next step costs more faces."""
        for resolution in RESOLUTIONS:
            kind = replace(self, resolution=resolution, lean=True)
            cube, quads = kind.grid()
            corners, middles = kind.surface(cube)[quads], kind.surface(cube[quads].mean(1))
            normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
            areas = np.linalg.norm(normals, axis=1).clip(1e-300)
            sags = abs(((middles - corners.mean(1)) * normals).sum(1)) / areas
            # A disc's flat faces hide its rim in the mean, but the eye sees the outline.
            sag = max(np.average(sags, weights=areas), sags.max() / OUTLINE)
            if sag < tolerance * resolution / 2:
                break
        return kind

    def noun(self, upright: np.ndarray) -> str:
        profile, section = self.exponents
        if math.hypot(*self.bend) > 0.8:
            return "Arc"
        word = blocky_noun(self.size, upright, section > 0.6)
        return "Ball" if word == "Cylinder" and profile > 0.6 else word


PRIMITIVE = Superquadric


def _needed_lines(exponents: tuple[float, ...], resolution: int) -> np.ndarray:
    """From -1 to 1, for the superellipses with these exponents."""
    if not (curved := [exponent for exponent in exponents if exponent > CRISP]):
        return np.array([-1.0, 1.0])
    even = np.linspace(-1, 1, resolution + 1)
    lines = bevelled_lines(resolution) if min(curved) < BEVELLED else even
    heights = _superellipse(np, np.ones_like(lines), lines, np.array(max(curved)))[0]
    flat_end = abs(lines[heights > 1 - FLAT]).max(initial=0)
    return lines[abs(lines) > flat_end - 1e-9]


def _with_loops(lines: np.ndarray, turn: float, resolution: int) -> np.ndarray:
    """With each span divided evenly, as a bend of so many radians needs."""
    segments = LOOPS * resolution * math.sqrt(turn)
    counts = np.ceil((segments * np.diff(lines) / 2).round(6)).astype(int).clip(1)
    spans = map(np.linspace, lines, lines[1:], counts + 1)
    return np.concatenate([lines[:1], *(span[1:] for span in spans)])


def surface(xp: ModuleType, shape: Array, cube: Array) -> Array:
    """Map points on the cube [-1, 1]^3 to the surface: (..., 9), (..., N, 3) -> (..., N, 3)."""
    return xp.stack(deform(xp, shape, *unit_surface(xp, shape, cube)), -1)


def deform(xp: ModuleType, shape: Array, x: Array, y: Array, z: Array) -> tuple[Array, ...]:
    """Size, taper and bend points of the unit shape. Each coordinate is (..., N)."""
    size = shape[..., SIZE]
    return bent(xp, size, shape[..., BEND], *tapered(size, shape[..., TAPER], x, y, z))


def unit_surface(
    xp: ModuleType, shape: Array, cube: Array, sharp_ends: bool = False, sharp_sides: bool = False
) -> tuple[Array, Array, Array]:
    """The surface at unit size, with no taper or bend: x, y and z, each (..., N).

    Square rings of the cube become the cross-section's rings, so the cube's edges land on a
    box's edges and on a cylinder's rims, and there are no poles. What is sharp has an exponent
    of exactly 0.
    """
    profile, section = columns(shape[..., EXPONENTS])
    x, y, z = cube[..., 0], cube[..., 1], cube[..., 2]
    ring = xp.maximum(abs(x), abs(y))
    on_axis = ring == 0
    safe_ring = xp.where(on_axis, 1.0, ring)
    x, y = xp.where(on_axis, 1.0, x / safe_ring), y / safe_ring
    x, y = (x, y) if sharp_sides else _superellipse(xp, x, y, section)
    radius, z = (ring, z) if sharp_ends else _superellipse(xp, ring, z, profile)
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
