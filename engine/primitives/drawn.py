"""What lathes, extrusions and sweeps share: they are drawn with curves.

The *drawing* is the shape that the curves give, in their own units. It reaches `extent` from the
origin, and is stretched from there to `size`.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, ClassVar, Self

from ..errors import AissrError
from ..lazy import np
from ..meshes import curves
from ..meshes.lofts import Island, Skin, sewn
from ..meshes.triangles import Mesh, is_closed
from . import pieces
from .base import Primitive
from .sketch import Sketch
from .sliders import BEND, RESOLUTION, SIZE, TAPER, Slider, numbers

MOST_CONTROLS = 1000  # points, in all of a kind's curves
MOST_POINTS = 5000  # in the polylines of those
MOST_FACES = 250_000
FARTHEST = 1000  # extents that a drawing may reach
RESOLUTIONS = (2, 3, 4, 6, 8, 12, 16)  # that `tessellated` picks from
SAG = 0.15  # of an arc's chords at resolution 1, as a share of the half-diagonal

WALL = Slider("wall", "wall", "The wall's thickness. 0 is solid", 0, 1e30, unit="length")
SIDES = Slider(
    "sides",
    "sides",
    "Of the cross-section. Too many for the resolution give a circle",
    3,
    128,
    unit="count",
)
CORNERS = Slider("corners", "corners", "Of the cross-section: 0 is crisp, and 1 a circle", 0, 1)


@dataclass(frozen=True)
class Drawn(Primitive):
    columns: ClassVar[int] = 3  # in a control point, the last of which marks an arc's
    free_axes: ClassVar[tuple[int, ...]] = (1, 1, 1)  # along which the drawing can be shifted

    curves: tuple[Any, ...]  # each is rows of control points, kept as tuples: see `meshes.curves`
    extent: tuple[float, ...]
    closed: bool = False  # whether each curve's end is joined to its start
    wall: float = 0.0
    taper: tuple[float, ...] = (0.0, 0.0)
    bend: tuple[float, ...] = (0.0, 0.0)
    resolution: int = 8

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.curves, tuple | list) or not isinstance(self.closed, bool):
            raise AissrError("curves must be a list, and closed true or false")
        controls = [numbers("a curve", curve) for curve in self.curves]
        if not controls or any(c.shape[1:] != (self.columns,) or len(c) < 2 for c in controls):
            raise AissrError(f"the {self.type} needs curves of two or more rows of {self.columns}")
        if sum(map(len, controls)) > MOST_CONTROLS:
            raise AissrError(f"the {self.type} may have at most {MOST_CONTROLS} control points")
        if not all(np.ptp(c[:, :-1][:, :3], axis=0).any() for c in controls):
            raise AissrError(f"a curve of the {self.type} lies in one point")
        if not all(np.isin(c[:, -1], (0, 1)).all() for c in controls):
            raise AissrError("a control point's last number must be 0 or 1")
        object.__setattr__(self, "curves", tuple(tuple(map(tuple, c.tolist())) for c in controls))
        object.__setattr__(self, "extent", replace(SIZE, field="extent").checked(self.extent))

    @abstractmethod
    def islands(self) -> list[Island]:
        """The drawing's outward faces."""

    @abstractmethod
    def division(self, dent: float) -> pieces.Division:
        """The drawing as the hulls of sets of points, which bridge about `dent` times the slack."""

    @abstractmethod
    def lifted(self, controls: np.ndarray) -> np.ndarray:
        """Where control points (N, columns) lie in the drawing (N, 3)."""

    @abstractmethod
    def dropped(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `lifted`: the first columns of control points."""

    def sketch(self) -> Sketch:
        return Sketch(self)

    @property
    def is_deformed(self) -> bool:
        return any(self.taper) or any(self.bend)

    @property
    def is_tangled(self) -> bool:
        """Whether its curves cross, so that they bound no solid."""
        return not is_closed(self.grid()[1]) or (not self.wall and curves.crosses(self.loops()))

    def followed_by(self, other: Self) -> Self:
        """The other, unless that edit tangles the curves."""
        if other.is_tangled and not self.is_tangled:
            raise AissrError("the curve would cross itself or another")
        return other

    def adjusted(self, slider: Slider, value: Any) -> Self:
        """The size stays that of the whole part, as when a wall thickens."""
        other = super().adjusted(slider, value)
        if slider in (SIZE, TAPER, BEND, RESOLUTION) or other == self:
            return other
        return self.followed_by(other).reframed()[0]

    def reframed(self) -> tuple[Self, np.ndarray]:
        """With the drawing in the middle of an extent that just holds it. Also returns where that
        middle lay in the part (3,). The shape is the same, unless it is tapered or bent."""
        vertices, stretch = _skin(self).vertices, np.divide(self.size, self.extent)
        middle = (vertices.min(0) + vertices.max(0)) / 2 * self.free_axes
        extent = abs(vertices - middle).max(0)
        extent = extent.clip(1e-4 * extent.max())
        moved = [np.array(curve) for curve in self.curves]
        for rows in moved:
            first = self.dropped(self.lifted(rows) - middle)
            rows[:, : first.shape[1]] = first
        other = replace(self, size=tuple(extent * stretch), extent=tuple(extent), curves=(*moved,))
        return other, middle * stretch

    def carried(self, other: Self, coordinates: np.ndarray) -> np.ndarray:
        """Each moves as the nearest places on the curves have."""
        if self.curves == other.curves or len(self.curves) != len(other.curves):
            return coordinates
        steps = max(2, min(16, MOST_CONTROLS // sum(map(len, self.curves))))
        pairs = []
        for pair in zip(other.curves, self.curves, strict=True):
            lines = [curves.dense(np.array(curve), self.closed, steps)[:, :3] for curve in pair]
            if len(pair[0]) != len(pair[1]):
                lines = [curves.even(line, len(lines[0])) for line in lines]
            pairs.append(lines)
        old, new = np.concatenate(pairs, 1)
        points = coordinates * other.extent
        flat, moves = other.flattened(points), []
        for some in np.array_split(flat, 1 + len(flat) // 1000):
            gaps = np.linalg.norm(some[:, None] - old, axis=2) + 1e-9 * max(self.extent)
            weights = (gaps.min(1, keepdims=True) / gaps) ** 8
            moves.append(weights @ (new - old) / weights.sum(1, keepdims=True))
        return other.shifted(points, np.concatenate(moves)) / self.extent

    def flattened(self, points: np.ndarray) -> np.ndarray:
        """Any points of the drawing (N, 3), in the curves' coordinates."""
        return self.dropped(points)

    def shifted(self, points: np.ndarray, moves: np.ndarray) -> np.ndarray:
        """Points of the drawing (N, 3), after moves in the curves' coordinates."""
        return points + self.lifted(moves) - self.lifted(0 * moves)

    def in_drawing(self, points: np.ndarray) -> np.ndarray:
        """(N, 3) from the part's space."""
        return self.deformation.undo(points) * self.extent

    def polylines(self) -> list[np.ndarray]:
        tolerance = SAG / self.resolution**2 * math.hypot(*self.extent)
        lines = [curves.polyline(np.array(curve), self.closed, tolerance) for curve in self.curves]
        self.check_count(sum(map(len, lines)), "points", MOST_POINTS)
        return lines

    def check_count(self, count: int, what: str = "faces", most: int = MOST_FACES) -> None:
        if count > most:
            raise AissrError(
                f"the {self.type} would have over {most:,} {what}: lower its resolution"
            )

    def loops(self) -> list[np.ndarray]:
        """Round the plane figure of the curves, with the material on their left. The first curve
        is its outline and the others are holes, unless they have a wall."""
        lines = self.polylines()
        if self.wall:
            closed = [self.closed and len(line) > 2 for line in lines]
            lines = [line if curves.signed_area(line) >= 0 else line[::-1] for line in lines]
            pairs = zip(lines, closed, strict=True)
            return [loop for line, ring in pairs for loop in curves.stroke(line, ring, self.wall)]
        lines = [self.completed(line) for line in lines]
        wanted = (curves.signed_area(line) * (-1 if i else 1) > 0 for i, line in enumerate(lines))
        return [line if good else line[::-1] for line, good in zip(lines, wanted, strict=True)]

    def completed(self, line: np.ndarray) -> np.ndarray:
        """The loop that a polyline (N, 2) with no wall encloses."""
        return line

    def levels(self) -> np.ndarray:
        """The heights in the drawing at which a bend needs loops."""
        count = math.ceil(math.sqrt(math.hypot(*self.bend)) * self.resolution / 1.2)
        return np.linspace(-1, 1, count + 1)[1:-1] * self.extent[2]

    def grid(self) -> Mesh:
        skin = _skin(self)
        return skin.vertices / self.extent, skin.faces

    def uvs(self, positions: np.ndarray) -> np.ndarray:
        return _skin(self).uvs

    def convex_pieces(self) -> list[Mesh]:
        if not self.wall and self.is_tangled:  # it has no inside to divide
            return [self.mesh()]
        fine = replace(self, resolution=pieces.RESOLUTION)
        division = fine.division(pieces.DENT * math.hypot(*self.extent))
        return pieces.convex_pieces(division, self.extent, self.deformation) or [self.mesh()]

    @property
    def length_unit(self) -> float:
        return float(np.median(np.divide(self.size, self.extent)))

    def tessellated(self, tolerance: float) -> Self:
        enough = (r for r in RESOLUTIONS if SAG / r**2 * math.hypot(*self.size) < 1.5 * tolerance)
        kind = replace(self, resolution=next(enough, RESOLUTIONS[-1]))
        try:
            kind.grid()
        except AissrError:  # a sliver between two arcs needs the chords that it has
            return self
        return kind

    def scaled(self, factor: float) -> Self:
        fields = ["size", "extent", *(s.field for s in self.sliders if s.unit == "length")]
        lengths = {name: np.multiply(getattr(self, name), factor).tolist() for name in fields}
        rows = [np.multiply(c, [factor] * (self.columns - 1) + [1]) for c in self.curves]
        return replace(self, curves=tuple(rows), **lengths)


@lru_cache(maxsize=128)
def _skin(kind: Drawn) -> Skin:
    islands = [island for island in kind.islands() if len(island.corners)]
    if not islands or not len((skin := sewn(islands)).faces):
        raise AissrError(f"the curves of the {kind.type} enclose nothing")
    if not (abs(skin.vertices) <= FARTHEST * np.array(kind.extent)).all():
        raise AissrError(f"the {kind.type} reaches far beyond its extent")
    return skin
