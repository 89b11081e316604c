"""An outline with holes, pulled along an axis.

Taper and bend act along z. So a beam is extruded along z, and its control points are x and y.
A plate is extruded along y, and its control points are z and x.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from ..errors import AissrError
from ..lazy import np
from ..meshes import caps, curves
from ..meshes.lofts import Island, loft
from .drawn import WALL, Drawn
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

    def _layers(self) -> list[tuple[float, float]]:
        """Each ring's depth, and how far it is set in."""
        half, bevel = self.half_depth, min(self.bevel, self.half_depth)
        angles = np.linspace(0, math.pi / 2, 2 + self.resolution // 3 if bevel else 1)
        top = [(half - bevel * (1 - math.sin(a)), bevel * (1 - math.cos(a))) for a in angles]
        middle = [] if self.plate else [(z, 0.0) for z in self.levels() if abs(z) < half - bevel]
        return [(-z, inset) for z, inset in top[::-1]] + middle + top

    def islands(self) -> list[Island]:
        loops, layers, levels = self.loops(), self._layers(), self.levels()
        metric = (STRIPS, 1) if self.plate and len(levels) else (1, 1)
        loops = [curves.distinct(loop, True) for loop in loops]
        loops = [curves.cut(loop, True, 0, levels) for loop in loops] if self.plate else loops
        islands, rims = [], []
        for loop in (loop for loop in loops if len(loop) > 2):
            insets = {
                inset: curves.offset(loop, True, inset) for _, inset in layers[len(layers) // 2 :]
            }
            rings = [np.insert(insets.get(inset, loop), 2, z, axis=1) for z, inset in layers]
            islands.append(loft(self.turned(np.array(rings))))
            rims.append(curves.distinct(rings[-1][:, :2], True))
        if not rims:
            raise AissrError("an extrusion's outline encloses nothing")
        cap = np.concatenate(rims)[caps.quads([rim * metric for rim in rims])]
        top, bottom = (
            Island(self.turned(np.insert(cap, 2, side * self.half_depth, axis=2)), cap)
            for side in (1, -1)
        )
        return [*islands, top, bottom.flipped()]

    def lifted(self, controls: np.ndarray) -> np.ndarray:
        return self.turned(np.insert(controls[:, :2], 2, self.half_depth, axis=1))

    def dropped(self, points: np.ndarray) -> np.ndarray:
        return self.turned(points, back=True)[:, :2]

    def noun(self, upright: np.ndarray) -> str:
        thin = self.size[1 if self.plate else 2] < 0.5 * sorted(self.size)[1]
        return "Sheet" if self.wall else "Plate" if thin else "Profile"


PRIMITIVE = Extrusion
