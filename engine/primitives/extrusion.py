"""An outline with holes, pulled along an axis.

Taper and bend act along z. So a beam is extruded along z, and its control points are x and y.
A plate is extruded along y, and its control points are z and x.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, ClassVar, Self

from ..errors import AissrError
from ..lazy import np
from ..meshes import caps, cells, curves
from ..meshes.lofts import Island, loft
from .drawn import MOST_POINTS, WALL, Drawn
from .pieces import BORE, Division
from .sliders import BEND, RESOLUTION, SIZE, TAPER, Slider

BEVEL = Slider("bevel", "bevel", "The radius of the rims", 0, 1e30, unit="length")
STRIPS = 30  # how much a bent plate's faces prefer to run across the bend


@dataclass(frozen=True)
class Extrusion(Drawn):
    type: ClassVar[str] = "extrusion"
    sliders: ClassVar = (SIZE, WALL, BEVEL, TAPER, BEND, RESOLUTION)

    closed: bool = True
    plate: bool = False
    bevel: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.plate, bool):
            raise AissrError("plate must be true or false")

    @classmethod
    def of(cls, outlines: list[np.ndarray], depth: float, **fields: Any) -> tuple[Self, np.ndarray]:
        """At the size at which it is drawn. Also returns where its middle lay (3,)."""
        reach = (float(np.ptp(outlines[0][:, :2], axis=0).max()),) * 3
        rough = cls(reach, tuple(outlines), reach, **fields)
        points = np.concatenate(rough.loops())
        middle, halves = (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0) / 2
        extent = tuple(rough.turned(np.append(halves, depth / 2)).clip(1e-4 * reach[0]))
        moved = tuple(outline - (*middle, 0) for outline in outlines)
        centre = rough.turned(np.append(middle, 0))
        return replace(rough, size=extent, extent=extent, curves=moved), centre

    @classmethod
    def example(cls) -> Self:
        bracket = [(0, 0, 0), (1, 0, 0), (1.15, 0.15, 1), (1, 0.3, 0), (0.3, 0.3, 0), (0.3, 1, 0)]
        hole = [(0.92, 0.15, 0), (1, 0.07, 1), (1.08, 0.15, 0), (1, 0.23, 1)]
        return cls.of([np.array([*bracket, (0, 1, 0)]), np.array(hole)], 0.1, plate=True)[0]

    def turned(self, points: np.ndarray, back: bool = False) -> np.ndarray:
        """(..., 3) from the outline's two coordinates and a depth, to x, y and z."""
        return np.roll(points, self.plate * (1 if back else -1), axis=-1)

    @property
    def half_depth(self) -> float:
        return self.extent[1 if self.plate else 2]

    @property
    def rim(self) -> float:
        """The bevel's radius, up to where rims would run into each other."""
        rim = min(self.bevel, self.half_depth, 0.49 * self.wall or math.inf)
        return rim if self.wall or not rim else _widest_inset(self, rim)

    def _layers(self) -> tuple[list[float], list[float]]:
        """Each ring's depth, and how far it is set in."""
        half, rim = self.half_depth, self.rim
        angles = np.linspace(0, math.pi / 2, 2 + self.resolution // 3 if rim else 1)
        top = [(half - rim * (1 - math.sin(a)), rim * (1 - math.cos(a))) for a in angles]
        middle = [] if self.plate else [(z, 0.0) for z in self.levels() if abs(z) < half - rim]
        layers = [(-z, inset) for z, inset in top[::-1]] + middle + top
        return [z for z, _ in layers], [inset for _, inset in layers]

    def _cut(self, lines: list[np.ndarray], closed: bool) -> np.ndarray:
        """Lines (N, 2) that run side by side, with the points that a bend needs (L, M, 2)."""
        columns = np.hstack([np.mean(lines, 0), *lines])
        columns = curves.cut(columns, closed, 0, self.levels()) if self.plate else columns
        return columns[:, 2:].reshape(len(columns), -1, 2).swapaxes(0, 1)

    def _solid(self, insets: list[float]) -> list[np.ndarray]:
        """Each loop at these insets (L, N, 2)."""
        loops = [curves.distinct(loop, True) for loop in self.loops()]
        if len(loops[0]) < 3 or curves.signed_area(loops[0]) < 1e-12 * np.ptp(loops[0]) ** 2:
            raise AissrError("an extrusion's outline encloses nothing")
        return [_inset(loop, insets) for loop in loops if len(loop) > 2]

    def _walls(self, insets: list[float]) -> list[tuple[np.ndarray, np.ndarray, bool]]:
        """Each curve's right and left side at these insets (L, N, 2), and whether they close."""
        walls = []
        for line in self.polylines():
            closed = self.closed and len(line) > 2
            lines = {inset: line if closed else curves.shortened(line, inset) for inset in insets}
            sides = [
                curves.offset(lines[inset], closed, side * (self.wall / 2 - inset))
                for side in (-1, 1)
                for inset in insets
            ]
            right, left = np.split(self._cut(sides, closed), 2)
            walls.append((right, left, closed))
        return walls

    def _stacked(self, rings: np.ndarray, depths: list[float]) -> np.ndarray:
        """(L, N, 2) -> (L, N, 3)"""
        return self.turned(np.insert(rings, 2, np.array(depths)[:, None], axis=2))

    def islands(self) -> list[Island]:
        depths, insets = self._layers()
        points = sum(len(self._cut([line], self.closed)[0]) for line in self.polylines())
        self.check_count(points, "points", MOST_POINTS)
        self.check_count(points * len(depths) * (2 if self.wall else 1))
        loops: list[np.ndarray] = []  # each at every layer
        if self.wall:  # its caps are strips, which close even where it runs into itself
            strips = []
            for right, left, closed in self._walls(insets):
                pair = [right, left[:, ::-1]]
                loops += pair if closed else [np.hstack(pair)]
                ends = np.stack([right[-1], left[-1]], 1)
                quads = np.hstack([ends[:, :1], np.roll(ends, -1, 0), ends[:, 1:]])
                strips.append(quads if closed else quads[:-1])
            cap = np.concatenate(strips)
        else:
            loops = [self._cut([*rings], True) for rings in self._solid(insets)]
            rims = [curves.distinct(rings[-1], True) for rings in loops]
            metric = (STRIPS, 1) if self.plate and len(self.levels()) else (1, 1)
            cap = np.concatenate(rims)[caps.quads([rim * metric for rim in rims])]
        top, bottom = (
            Island(self.turned(np.insert(cap, 2, side * self.half_depth, axis=2)), cap)
            for side in (1, -1)
        )
        return [*(loft(self._stacked(rings, depths)) for rings in loops), top, bottom.flipped()]

    def division(self, dent: float) -> Division:
        """Prisms on stretches of a wall, or on cells of the outline."""
        straight = replace(self, bend=(0, 0))
        depths, insets = straight._layers()
        if self.wall:
            sides = (np.vstack(wall[:2]) for wall in straight._walls(insets))
            rails = [self._stacked(both, depths * 2).swapaxes(0, 1) for both in sides]
            rails = [np.vstack([r, r[:1]]) if self.closed else r for r in rails]
            return lambda slack: [
                each[stretch].reshape(-1, 3)
                for each in rails
                for stretch in cells.stretches(each, dent * slack)
            ]
        rings = self._solid(insets)
        loops = [each[insets.index(0)] for each in rings]
        radii = [math.sqrt(abs(curves.signed_area(loop)) / math.pi) for loop in loops[1:]]
        figure = cells.Figure(loops, [dent, *(np.clip(BORE * r, dent / 4, dent) for r in radii)])
        points = self._stacked(np.hstack(rings), depths)
        return lambda slack: [
            points[:, list(cell)].reshape(-1, 3) for cell in figure.merged(figure.triangles, slack)
        ]

    def lifted(self, controls: np.ndarray) -> np.ndarray:
        """On the face that is seen from the front or from above."""
        depth = -self.half_depth if self.plate else self.half_depth
        return self.turned(np.insert(controls[:, :2], 2, depth, axis=1))

    def dropped(self, points: np.ndarray) -> np.ndarray:
        return self.turned(points, back=True)[:, :2]

    def noun(self, upright: np.ndarray) -> str:
        thin = self.size[1 if self.plate else 2] < 0.5 * sorted(self.size)[1]
        return "Sheet" if self.wall else "Plate" if thin else "Profile"


PRIMITIVE = Extrusion


def _inset(loop: np.ndarray, insets: list[float]) -> np.ndarray:
    """(N, 2) -> (L, N, 2)"""
    moved = {inset: curves.offset(loop, True, inset) if inset else loop for inset in set(insets)}
    return np.array([moved[inset] for inset in insets])


@lru_cache(maxsize=64)
def _widest_inset(kind: Extrusion, most: float) -> float:
    """At which the loops still bound a figure."""

    def fits(inset: float) -> bool:
        rims = [curves.distinct(rings[0], True) for rings in kind._solid([1.02 * inset])]
        areas = [curves.signed_area(rim) for rim in rims]
        turned = min(areas[0], sum(areas), *(-area for area in areas[1:])) <= 0
        return not (turned or curves.crosses(rims))

    if fits(most):
        return most
    low, step = 0.0, most
    for _ in range(10):
        step /= 2
        low += step * fits(low + step)
    return low
