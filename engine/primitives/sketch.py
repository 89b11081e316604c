"""A drawn part's control points as a user edits them. They are numbered through all its curves."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ..errors import AissrError
from ..lazy import np
from ..meshes import curves

if TYPE_CHECKING:
    from .drawn import Drawn

EDGE_ON = 0.05  # a direction that shows less than this share of its length cannot be dragged along
SMOOTH = 24  # pieces of each line that is drawn on a deformed part


class Sketch:
    """Positions are in the part's space. Each edit gives another kind, or an AissrError."""

    def __init__(self, kind: Drawn) -> None:
        self.kind = kind
        self._curves = [np.array(curve) for curve in kind.curves]
        self._rows = np.concatenate(self._curves)
        self.has_radii = kind.columns > 4

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def points(self) -> np.ndarray:
        """(N, 3)"""
        return self._placed(self._rows)

    @property
    def arcs(self) -> np.ndarray:
        """(N,) whether each point lies within an arc. Any other is a corner."""
        return self._rows[:, -1] != 0

    def radius(self, point: int) -> float:
        return float(self._rows[point, 3]) * self.kind.length_unit if self.has_radii else 0.0

    def lines(self) -> list[np.ndarray]:
        """The curves as polylines (M, 3). A closed one repeats its start."""
        steps = SMOOTH if self.kind.is_deformed else 1
        found = []
        for line in self.kind.polylines():
            line = np.vstack([line, line[:1]]) if self.kind.closed else line
            places = np.arange((len(line) - 1) * steps + 1) / steps
            found.append(self._placed(curves.interpolated(line, np.arange(len(line)), places)))
        return found

    def moved(self, point: int, position: np.ndarray, sight: np.ndarray | None = None) -> Drawn:
        """As near to the position (3,) as the point can go, or to the line of sight through it."""
        curve, i = self._find(point)
        row, free = self._curves[curve][i].copy(), min(self.kind.columns - 1, 3)
        seen = np.eye(3) if sight is None else np.eye(3) - np.outer(sight, sight) / (sight @ sight)
        units = np.linalg.norm(self.kind.extent) * np.eye(free, len(row))
        for _ in range(5):  # Gauss-Newton, since a taper or a bend curves the drawing
            here, *near = self._placed(np.vstack([row, row + 1e-6 * units]))
            jacobian = (near - here).T / 1e-6
            lengths = np.linalg.norm(jacobian, axis=0).clip(1e-300)
            step = np.linalg.lstsq(seen @ jacobian / lengths, seen @ (position - here), EDGE_ON)[0]
            row += step / lengths @ units
        row[:free] = self.kind.dropped(self.kind.lifted(row[None]))[0]
        return self._spliced(curve, i, [row])

    def with_radius(self, point: int, radius: float) -> Drawn:
        if not self.has_radii:
            raise AissrError(f"the points of this {self.kind.type} have no radius")
        curve, i = self._find(point)
        row = self._curves[curve][i].copy()
        row[3] = radius / self.kind.length_unit
        return self._spliced(curve, i, [row])

    def with_arc(self, point: int, arc: bool) -> Drawn:
        """An arc runs between two corners, so its neighbours become those."""
        curve, i = self._find(point)
        rows = self._curves[curve].copy()
        if arc and not (self.kind.closed or 0 < i < len(rows) - 1):
            raise AissrError("the end of a curve cannot be an arc")
        if arc:
            rows[[i - 1, (i + 1) % len(rows)], -1] = 0
        rows[i, -1] = arc
        return self._with(curve, rows)

    def added(self, point: int) -> tuple[Drawn, int]:
        """With a corner after this point, and that corner's number. The shape stays: an arc
        becomes two. Past its last point, an open curve grows."""
        curve, i = self._find(point)
        rows, first = self._curves[curve], point - i
        after = (i + 1) % len(rows)
        if not after and not self.kind.closed:
            row = rows[i].copy()
            beyond = self.kind.lifted(1.5 * rows[i:] - 0.5 * rows[i - 1 : i])
            row[: min(len(row) - 1, 3)] = self.kind.dropped(beyond)[0]
            return self._spliced(curve, i, [rows[i], row]), point + 1
        if not rows[[i, after], -1].any():
            return self._spliced(curve, i, [rows[i], (rows[i] + rows[after]) / 2]), point + 1
        i = i if rows[i, -1] else after
        line = curves.polyline(rows[[i - 1, i, (i + 1) % len(rows)]], False, 1e-300)
        places = curves.arc_lengths(line[:, :3])
        middles = curves.interpolated(line, places, places[-1] * np.array([0.25, 0.5, 0.75]))
        return self._spliced(curve, i, [*np.column_stack([middles, (1, 0, 1)])]), first + i + 1

    def removed(self, point: int) -> Drawn:
        """A hole that has too few points left goes altogether."""
        curve, i = self._find(point)
        rows = np.delete(self._curves[curve], i, 0)
        if len(rows) >= (3 if self.kind.closed else 2):
            rows[:, -1] *= np.roll(rows[:, -1], 1) == 0
            rows[[0, -1], -1] *= self.kind.closed
            return self._with(curve, rows)
        if not curve:
            raise AissrError(f"the curve needs its last {len(rows) + 1} points")
        return self._with(curve, None)

    def _placed(self, rows: np.ndarray) -> np.ndarray:
        return self.kind.surface(self.kind.lifted(rows) / self.kind.extent)

    def _find(self, point: int) -> tuple[int, int]:
        """Its curve, and its place in that."""
        for curve, rows in enumerate(self._curves):
            if 0 <= point < len(rows):
                return curve, point
            point -= len(rows)
        raise AissrError(f"the points are numbered from 0 to {len(self) - 1}")

    def _spliced(self, curve: int, place: int, new: list[np.ndarray]) -> Drawn:
        rows = self._curves[curve]
        return self._with(curve, np.vstack([rows[:place], *new, rows[place + 1 :]]))

    def _with(self, curve: int, rows: np.ndarray | None) -> Drawn:
        found = [
            *self._curves[:curve],
            *([] if rows is None else [rows]),
            *self._curves[curve + 1 :],
        ]
        return self.kind.followed_by(replace(self.kind, curves=tuple(found)))
