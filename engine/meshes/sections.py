"""The cross-section of a lathe or a sweep: a regular polygon with rounded corners.

Its radius is the distance to its sides, of which one faces +y. `corners` is the corners' radius
as a share of that, so that 1 gives a circle.
"""

from __future__ import annotations

import math

from ..lazy import np


def ring(sides: int, corners: float, resolution: int) -> np.ndarray:
    """(N, 2) anticlockwise at radius 1, from +y. In a circle, each corner's ends are doubled."""
    sector = 2 * math.pi / sides
    steps = math.ceil(4 * resolution / sides * math.sqrt(corners) - 1e-6)
    middles = math.pi / 2 + sector * (np.arange(sides)[:, None] + 0.5)
    angles = middles + sector * np.linspace(-0.5, 0.5, steps + 1)
    points = (1 - corners) / math.cos(sector / 2) * np.exp(1j * middles)
    points = (points + corners * np.exp(1j * angles)).ravel()
    return np.column_stack([points.real, points.imag])


def shown(sides: int, corners: float, resolution: int) -> tuple[int, float]:
    """Many sides stand for a circle, so a low resolution may draw that in their place."""
    return (4, 1.0) if corners == 1 or sides > max(12, 5 * resolution) else (sides, corners)


def radii(x: np.ndarray, y: np.ndarray, sides: int, corners: float) -> np.ndarray:
    """Of the sections through these points."""
    distance, half = np.hypot(x, y), math.pi / sides
    if corners >= 1:
        return distance
    angle = abs((np.arctan2(x, y) + half) % (2 * half) - half)  # from the middle of a side
    u, v, flat, slope = (
        distance * np.cos(angle),
        distance * np.sin(angle),
        1 - corners,
        math.tan(half),
    )
    a, b = flat**2 * (1 + slope**2) - corners**2, flat * (u + slope * v)
    rounded = distance**2 / (b + np.sqrt((b**2 - a * distance**2).clip(0))).clip(1e-30)
    return np.where(v <= flat * slope * u, u, rounded)
