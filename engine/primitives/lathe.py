"""A profile turned round the z axis. Its control points are a radius and a height."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from ..lazy import np
from ..meshes import curves, sections
from ..meshes.lofts import Island, loft
from .drawn import CORNERS, SIDES, WALL, Drawn
from .sliders import BEND, RESOLUTION, SIZE, TAPER, Slider

STRETCH = Slider(
    "stretch", "stretch", "A straight length that is let in along X", 0, 1e30, unit="length"
)


@dataclass(frozen=True)
class Lathe(Drawn):
    type: ClassVar[str] = "lathe"
    sliders: ClassVar = (SIZE, WALL, SIDES, CORNERS, STRETCH, TAPER, BEND, RESOLUTION)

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

    def rings(self, profile: np.ndarray) -> np.ndarray:
        """(R, 2) -> (R, N, 3)"""
        ring = sections.ring(self.sides, self.corners, self.resolution)
        shift = np.where(np.arange(len(ring)) < len(ring) / 2, -0.5, 0.5) * self.stretch
        x, y = profile[:, 0, None] * ring.T[:, None]
        return np.stack([x + shift, y, np.broadcast_to(profile[:, 1:], x.shape)], 2)

    def islands(self) -> list[Island]:
        islands = []
        for loop in self.loops():
            loop = curves.cut(loop, True, 1, self.levels())
            on_axis = np.flatnonzero((loop[:, 0] == 0) & (np.roll(loop[:, 0], 1) == 0))
            if len(on_axis):
                runs = np.split(np.roll(loop, -on_axis[0], 0), on_axis[1:] - on_axis[0])
            else:
                runs = [np.vstack([loop, loop[:1]])]
            islands += [loft(self.rings(run)) for run in runs if len(run) > 1]
        return islands

    def lifted(self, controls: np.ndarray) -> np.ndarray:
        return np.insert(controls[:, :2], 0, 0, axis=1)

    def dropped(self, points: np.ndarray) -> np.ndarray:
        return np.maximum(points[:, 1:], (0, -np.inf))

    def noun(self, upright: np.ndarray) -> str:
        return "Ring" if self.closed else "Shell" if self.wall else "Lathe"


PRIMITIVE = Lathe
