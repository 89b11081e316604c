"""A profile turned round the z axis. Its control points are a radius and a height."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from ..lazy import np
from ..meshes import cells, curves, sections
from ..meshes.lofts import Island, loft
from .drawn import CORNERS, SIDES, WALL, Drawn
from .pieces import BORE, Division
from .sliders import BEND, RESOLUTION, SIZE, TAPER, Slider

STRETCH = Slider(
    "stretch", "stretch", "A straight length that is let in along X", 0, 1e30, unit="length"
)
WEDGE_SAGS = (0.3, 0.14, 0.08, 0.05, 0.035, 0.02, 0.012)  # of their chords, at radius 1


@dataclass(frozen=True)
class Lathe(Drawn):
    type: ClassVar[str] = "lathe"
    sliders: ClassVar = (SIZE, WALL, SIDES, CORNERS, STRETCH, TAPER, BEND, RESOLUTION)
    free_axes: ClassVar = (0, 0, 1)

    sides: int = 4
    corners: float = 1.0
    stretch: float = 0.0

    @classmethod
    def of(cls, profiles: list[np.ndarray], **fields: Any) -> tuple[Self, np.ndarray]:
        """At the size at which it is drawn. Also returns where its middle lay (3,)."""
        reach = (float(max(np.ptp(p[:, :2], axis=0).max() for p in profiles)),) * 3
        rough = cls(reach, tuple(profiles), reach, **fields)
        points = np.concatenate(rough.loops())
        low, high = points.min(0), points.max(0)
        middle, half = (low + high)[1] / 2, max((high - low)[1] / 2, 1e-4 * reach[0])
        extent = (*abs(rough.rings(high[None])[0, :, :2]).max(0), half)
        moved = tuple(profile - (0, middle, 0) for profile in profiles)
        return replace(rough, size=extent, extent=extent, curves=moved), np.array([0, 0, middle])

    @classmethod
    def example(cls) -> Self:
        bowl = [(0, 0, 0), (0.2, 0, 0), (0.41, 0.15, 1), (0.49, 0.4, 0)]
        return cls.of([np.array(bowl)], wall=0.02)[0]

    def completed(self, line: np.ndarray) -> np.ndarray:
        ends = line[[0, -1]] * (0, 1)
        return line if self.closed else curves.distinct(np.vstack([ends[0], line, ends[1]]), True)

    def loops(self) -> list[np.ndarray]:
        """A wall that ends on the axis is closed there."""
        loops = super().loops()
        for loop, line in zip(loops, self.polylines(), strict=False):
            if self.wall and not self.closed:
                for end in line[[0, -1]][line[[0, -1], 0] <= 0]:
                    loop[np.hypot(*(loop - end).T) < 0.501 * self.wall, 0] = 0
        return [np.maximum(loop, (0, -np.inf)) for loop in loops]

    @property
    def idle_sliders(self) -> tuple[Slider, ...]:
        return (SIDES,) if self.corners == 1 else ()

    @property
    def steps(self) -> int:
        """In a quarter of a circle. A slim lathe needs fewer than a wide one."""
        share = self.extent[1] / math.hypot(*self.extent)
        return max(round(self.resolution * math.sqrt(share)), min(self.resolution, 4))

    def tessellated(self, tolerance: float) -> Self:
        """A polygon with more sides than a circle needs becomes that circle, of the same area."""
        kind = super().tessellated(tolerance)
        if kind.corners == 1 or kind.sides <= 5 * kind.steps:
            return kind
        circle = replace(kind, sides=4, corners=1.0)
        old, new = (
            curves.signed_area(sections.ring(k.sides, k.corners, k.steps)) for k in (kind, circle)
        )
        return circle.resized((math.sqrt(old / new), math.sqrt(old / new), 1))

    def rings(self, profile: np.ndarray) -> np.ndarray:
        """(R, 2) -> (R, N, 3)"""
        ring = sections.ring(*sections.shown(self.sides, self.corners, self.resolution), self.steps)
        left = ring[: (len(ring) + 1) // 2]
        x, y = profile[:, 0, None] * left.T[:, None]
        half = np.stack([x - self.stretch / 2, y, np.broadcast_to(profile[:, 1:], x.shape)], 2)
        return np.hstack([half, half[:, ::-1] * (-1, 1, 1)])

    def islands(self) -> list[Island]:
        loops = [curves.cut(loop, True, 1, self.levels()) for loop in self.loops()]
        self.check_count(sum(map(len, loops)) * self.rings(loops[0][:1]).shape[1])
        runs = (run for loop in loops for run in _runs(loop))
        return [loft(self.rings(run)) for run in runs]

    def division(self, dent: float) -> Division:
        """Whole rings where those fill no hollow, and wedges elsewhere."""
        loops = [_divided_along_axis(loop) for loop in _joined_along_axis(self.loops())]
        figure = cells.Figure(loops, [dent] * len(loops), turned=True)

        def divided(slack: float) -> list[np.ndarray]:
            found = figure.merged(figure.triangles, slack, 0)
            whole = [cell for cell in found if figure.dent(cell, 0) <= slack]
            sets = [self.rings(cells.hull(figure.points[list(cell)])) for cell in whole]
            rest = [cell for cell in found if cell not in whole]
            for cell in figure.merged(rest, 0.7 * slack):
                sags = (sag for sag in WEDGE_SAGS if figure.dent(cell, 1 - sag) <= 1.3 * slack)
                sag = min(next(sags, WEDGE_SAGS[-1]), BORE * slack**2)
                profile = cells.hull(figure.points[list(cell)])
                rings = np.array([cells.halved(ring) for ring in self.rings(profile)])
                widest = rings[profile[:, 0].argmax(), :, None]
                sets += [rings[:, w] for w in cells.stretches(widest, sag * profile[:, 0].max())]
            return [points.reshape(-1, 3) for points in sets]

        return divided

    @property
    def _widening(self) -> float:
        """How far the section of radius 1 reaches along x."""
        return 1 / float(sections.radii(np.ones(1), np.zeros(1), self.sides, self.corners)[0])

    def lifted(self, controls: np.ndarray) -> np.ndarray:
        profile = controls[:, :2] * (self._widening, 1) + (self.stretch / 2, 0)
        return np.insert(profile, 1, 0, axis=1)

    def dropped(self, points: np.ndarray) -> np.ndarray:
        profile = (points[:, ::2] - (self.stretch / 2, 0)) / (self._widening, 1)
        return np.where(profile > (1e-9 * self.extent[1], -np.inf), profile, 0)

    def _spokes(self, points: np.ndarray) -> np.ndarray:
        """(N, 3) -> (N, 2) from the axis, without the stretch."""
        return points[:, :2] - points[:, :1].clip(-self.stretch / 2, self.stretch / 2) * (1, 0)

    def flattened(self, points: np.ndarray) -> np.ndarray:
        x, y = self._spokes(points).T
        return np.column_stack([sections.radii(x, y, self.sides, self.corners), points[:, 2]])

    def shifted(self, points: np.ndarray, moves: np.ndarray) -> np.ndarray:
        radii = self.flattened(points)[:, :1].clip(1e-6 * self.extent[1])
        return points + np.hstack([self._spokes(points) * moves[:, :1] / radii, moves[:, 1:]])

    def noun(self, upright: np.ndarray) -> str:
        return "Ring" if self.closed else "Shell" if self.wall else "Lathe"


PRIMITIVE = Lathe


def _runs(loop: np.ndarray) -> list[np.ndarray]:
    """Its polylines between edges on the axis. With none, it is one that repeats its start."""
    on_axis = np.flatnonzero((loop[:, 0] == 0) & (np.roll(loop[:, 0], 1) == 0))
    if not len(on_axis):
        return [np.vstack([loop, loop[:1]])]
    runs = np.split(np.roll(loop, -on_axis[0], 0), on_axis[1:] - on_axis[0])
    return [run for run in runs if len(run) > 1]


def _joined_along_axis(loops: list[np.ndarray]) -> list[np.ndarray]:
    """A cavity on the axis becomes a dent in the loop round it, so that no edges overlap."""
    runs, joined = [run for loop in loops for run in _runs(loop)], []
    while runs:
        chain = [runs.pop(0)]
        while (end := chain[-1][-1])[0] == 0:
            below = [i for i, run in enumerate(runs) if run[0, 0] == 0 and run[0, 1] <= end[1]]
            nearest = max(below, key=lambda i: runs[i][0, 1], default=None)
            if nearest is None or runs[nearest][0, 1] <= chain[0][0, 1] <= end[1]:
                break
            chain.append(runs.pop(nearest))
        joined.append(np.concatenate(chain))
    return joined


def _divided_along_axis(loop: np.ndarray) -> np.ndarray:
    """With a point on the axis at each other point's height, so that cells can be slices."""
    loop = curves.distinct(loop, True)
    heights, runs = np.unique(loop[:, 1]), []
    for start, end in zip(loop, np.roll(loop, -1, 0), strict=True):
        passed = heights[(end[1] < heights) & (heights < start[1]) & (start[0] == end[0] == 0)]
        runs += [start[None], passed[::-1, None] * (0, 1)]
    return curves.distinct(np.concatenate(runs), True)
