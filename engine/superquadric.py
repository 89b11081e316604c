"""The deformable superquadric's formulas, for numpy and torch alike: `xp` is either module.

A shape is nine numbers: half-sizes (x, y, z), exponents (profile along z, cross-section),
taper (x, y), and bend (x, y), whose length is the turn from end to end in radians.
"""

import math
from types import ModuleType
from typing import Any

Array = Any  # a numpy array or a torch tensor

SIZE, EXPONENTS, TAPER, BEND = slice(0, 3), slice(3, 5), slice(5, 7), slice(7, 9)
EXPONENT_RANGE = (0.01, 2.0)
MAX_TAPER = 0.98
MAX_BEND = math.pi
SHOULDER = 2 / 3  # the cube coordinate at which a box's bevel starts


def columns(array: Array) -> list[Array]:
    """(..., C) as C arrays of (..., 1), which broadcast against points."""
    return [array[..., i, None] for i in range(array.shape[-1])]


def surface(xp: ModuleType, shape: Array, cube: Array) -> Array:
    """Map points on the cube [-1, 1]^3 to the surface: (..., 9), (..., N, 3) -> (..., N, 3)."""
    return xp.stack(deform(xp, shape, *unit_surface(xp, shape, cube)), -1)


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
    lesser = xp.clip(xp.minimum(abs(u), abs(v)), 1e-9, 1.0)  # the greater is 1
    norm = (1 + lesser ** (2 / exponent)) ** (exponent / 2)
    return u / norm, v / norm


def deform(xp: ModuleType, shape: Array, x: Array, y: Array, z: Array) -> tuple[Array, ...]:
    """Size, taper and bend points of the unit shape. Each coordinate is (..., N)."""
    ax, ay, az, _, _, kx, ky, _, _ = columns(shape)
    x, y, z = x * ax * (1 + kx * z), y * ay * (1 + ky * z), z * az
    bx, by, b = curvature(xp, shape)
    stretch = 1 - bx * x - by * y
    half_turn = z * (b / 2)
    chord = z * xp.sinc(half_turn / math.pi)
    sag = stretch * chord * chord / 2
    return x + sag * bx, y + sag * by, stretch * chord * xp.cos(half_turn)


def curvature(xp: ModuleType, shape: Array) -> tuple[Array, Array, Array]:
    """The bend's curvature vector and its length, each (..., 1). The length is never zero."""
    length = 2 * shape[..., 2, None]
    turn_x, turn_y = columns(shape[..., BEND])
    return turn_x / length, turn_y / length, xp.sqrt(turn_x**2 + turn_y**2 + 1e-18) / length
