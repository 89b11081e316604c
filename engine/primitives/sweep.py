"""A cross-section run along a path. Its control points are x, y, z and the section's radius."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

from ..errors import AissrError
from ..lazy import np
from ..meshes import cells, curves, sections
from ..meshes.lofts import Island, convex_quads, loft
from ..meshes.triangles import is_closed
from .drawn import CORNERS, SIDES, WALL, Drawn
from .pieces import Division
from .sliders import BEND, RESOLUTION, SIZE, TAPER, Slider

SECTION = Slider(
    "section", "section", "Factors on the cross-section's size", 0.01, 100, ("Width", "Depth")
)
STRAP = Slider(
    "strap",
    "strap",
    "A fixed width, so that only the depth follows the radii",
    0,
    1e30,
    unit="length",
)
ROLL = Slider("roll", "roll", "Turn the cross-section", -math.pi, math.pi, unit="angle")
NARROWING = 0.25  # the most of a bore's radius that a convex piece may bridge


class Path(NamedTuple):
    """A closed one repeats its start."""

    points: np.ndarray  # (S + 1, 3)
    radii: np.ndarray  # (S + 1,)
    frames: np.ndarray  # (S, 3, 3) each segment's two axes across and its direction, as rows


def transported(points: np.ndarray, closed: bool, roll: float) -> np.ndarray:
    """Frames (S, 3, 3) that twist least along a polyline (S + 1, 3). With no roll, the first one's
    second axis is as near to y as it can be."""
    ahead = np.diff(points, axis=0)
    ahead /= np.linalg.norm(ahead, axis=1, keepdims=True).clip(1e-300)
    start = np.eye(3)[1 if abs(ahead[0, 1]) < 0.999 else 0]
    ups = [start - (start @ ahead[0]) * ahead[0]]
    for before, after in zip(ahead, np.roll(ahead, -1, 0), strict=True):
        ups.append(ups[-1] - (before + after) * (ups[-1] @ after) / max(1 + before @ after, 1e-6))
    up = np.array(ups)
    up /= np.linalg.norm(up, axis=1, keepdims=True).clip(1e-300)
    side, angles = np.cross(up[:-1], ahead), np.full((len(ahead), 1), float(roll))
    if closed:  # spread the turn by which the ends miss each other
        miss = math.atan2(up[-1] @ side[0], up[-1] @ up[0])
        angles += miss * np.linspace(0, 1, len(ahead), endpoint=False)[:, None]
    cos, sin = np.cos(angles), np.sin(angles)
    return np.stack([cos * side + sin * up[:-1], cos * up[:-1] - sin * side, ahead], 1)


@dataclass(frozen=True)
class Sweep(Drawn):
    type: ClassVar[str] = "sweep"
    sliders: ClassVar = (SIZE, SECTION, STRAP, WALL, SIDES, CORNERS, ROLL, TAPER, BEND, RESOLUTION)
    columns: ClassVar[int] = 5

    section: tuple[float, ...] = (1.0, 1.0)
    strap: float = 0.0
    sides: int = 4
    corners: float = 1.0
    roll: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.curves) > 1 or min(row[3] for row in self.curves[0]) <= 0:
            raise AissrError("a sweep needs one path, with radii over 0")

    @classmethod
    def of(cls, path: np.ndarray, **fields: Any) -> tuple[Self, np.ndarray]:
        """At the size at which it is drawn. Also returns where its middle lay (3,)."""
        reach = (float(np.ptp(path[:, :3], axis=0).max()),) * 3
        rough = cls(reach, (path,), reach, **fields)
        points = rough.rings(rough.path(), 0).reshape(-1, 3)
        middle, extent = (points.min(0) + points.max(0)) / 2, tuple(np.ptp(points, axis=0) / 2)
        moved = (path - (*middle, 0, 0),)
        return replace(rough, size=extent, extent=extent, curves=moved), middle

    @classmethod
    def example(cls) -> Self:
        handle = [(0, -0.4, 0), (0.2, -0.4, 0), (0.6, 0, 1), (0.2, 0.4, 0), (0, 0.4, 0)]
        return cls.of(np.array([(x, 0, z, 0.06, arc) for x, z, arc in handle]))[0]

    @property
    def idle_sliders(self) -> tuple[Slider, ...]:
        oval = self.strap or self.section[0] != self.section[1]
        return () if self.corners < 1 else (SIDES,) if oval else (SIDES, ROLL)

    @property
    def is_tangled(self) -> bool:
        """A path may cross itself."""
        return not is_closed(self.grid()[1])

    def path(self) -> Path:
        line = curves.cut(self.polylines()[0], self.closed, 2, self.levels())
        line = np.vstack([line, line[:1]]) if self.closed else line
        return Path(line[:, :3], line[:, 3], transported(line[:, :3], self.closed, self.roll))

    def halves(self, radii: np.ndarray, inset: float) -> np.ndarray:
        """(N,) -> (N, 2) the section's half-width and half-depth."""
        outer = radii[:, None] * self.section
        if self.strap:
            outer[:, 0] = self.strap / 2
        return np.maximum(outer - inset, 0.01 * outer)

    def ring(self) -> np.ndarray:
        """(N, 2). A thin tube needs fewer faces round it than the path's arcs do."""
        share = max(row[3] for row in self.curves[0]) * max(self.section) / math.hypot(*self.extent)
        steps = max(math.ceil(self.resolution * 1.3 * math.sqrt(share)), min(self.resolution, 3))
        sides, corners = sections.shown(self.sides, self.corners, self.resolution)
        return curves.distinct(sections.ring(sides, corners, steps), True)

    def rings(self, path: Path, inset: float) -> np.ndarray:
        """(S + 1, N, 3), each in the plane that halves its corner."""
        first, last = (path.frames[-1:], path.frames[:1])[:: 1 if self.closed else -1]
        before, after = np.vstack([first, path.frames]), np.vstack([path.frames, last])
        offsets = (self.ring() * self.halves(path.radii, inset)[:, None]) @ after[:, :2]
        mitre = before[:, None, 2] + after[:, None, 2]
        slant = (mitre * after[:, None, 2]).sum(2).clip(2 / curves.LONGEST_MITRE**2)
        offsets -= ((offsets * mitre).sum(2) / slant)[..., None] * after[:, None, 2]
        return path.points[:, None] + offsets

    def islands(self) -> list[Island]:
        path = self.path()
        self.check_count(len(path.points) * len(self.ring()) * (2 if self.wall else 1))
        outer = self.rings(path, 0)
        if self.wall:
            inner = self.rings(path, self.wall)
            ends = np.array([[inner[0], outer[0]], [outer[-1], inner[-1]]])
            return [loft(outer), loft(inner[::-1]), *([] if self.closed else map(loft, ends))]
        quads = convex_quads(outer.shape[1])
        caps = [Island(outer[i][quads], (outer[i] @ path.frames[i, :2].T)[quads]) for i in (0, -1)]
        return [loft(outer), *([] if self.closed else [caps[0].flipped(), caps[1]])]

    def division(self, dent: float) -> Division:
        """Stretches of the path, and staves round each where there is a bore worth keeping."""
        path = replace(self, bend=(0, 0)).path()
        outer, inner = (self.rings(path, inset) for inset in (0, self.wall))
        bore = self.halves(path.radii, self.wall).min(1).max() if self.wall else 0

        def divided(slack: float) -> list[np.ndarray]:
            if bore < 2 * dent:
                return [outer[s].reshape(-1, 3) for s in cells.stretches(outer, dent * slack)]
            both = np.array([[cells.halved(ring) for ring in rings] for rings in (outer, inner)])
            sag = min(dent * slack, NARROWING * bore)
            return [
                both[:, stretch, stave].reshape(-1, 3)
                for stretch in cells.stretches(outer, sag)
                for stave in cells.stretches(both[1, stretch].swapaxes(0, 1), sag)
            ]

        return divided

    def lifted(self, controls: np.ndarray) -> np.ndarray:
        return controls[:, :3]

    def dropped(self, points: np.ndarray) -> np.ndarray:
        return points

    def noun(self, upright: np.ndarray) -> str:
        return "Sheet" if self.strap else "Loop" if self.closed else "Pipe" if self.wall else "Tube"


PRIMITIVE = Sweep
