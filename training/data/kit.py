"""The pieces that generated shapes are built from. A shape faces +y, and x is its mirror axis."""

import numpy as np
from numpy.typing import ArrayLike

from ...engine.primitives.base import Primitive as Geometry
from ...engine.primitives.superquadric import Superquadric
from ...engine.result.abstraction import Abstraction, Part

BOX, CYLINDER, CAPSULE, BALL = (0.08, 0.08), (0.1, 1.0), (0.5, 1.0), (1.0, 1.0)
Pair = tuple[float, float]
# Each symmetry is the list of maps that give a piece's twins.
ONCE = [np.eye(3)]
PAIR = [np.eye(3), np.diag([-1.0, 1, 1])]
FORE_AND_AFT = [np.eye(3), np.diag([1.0, -1, 1])]
CORNERS = [a @ b for a in PAIR for b in FORE_AND_AFT]


def ring(count: int) -> list[np.ndarray]:
    angles = np.arange(count) * 2 * np.pi / count
    turns = zip(np.cos(angles), np.sin(angles), strict=True)
    return [np.array([[c, -s, 0], [s, c, 0], [0, 0, 1]]) for c, s in turns]


class Kit:
    """Each piece is one kind, and pieces with the same role are one semantic class."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.kinds: list[Geometry] = []
        self.parts: list[Part] = []
        self.roles: list[str] = []

    def between(self, low: float, high: float) -> float:
        return self.rng.uniform(low, high)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def block(
        self,
        role: str,
        centre: ArrayLike,
        size: tuple[float, float, float],
        form: Pair = BOX,
        taper: Pair = (0, 0),
        twins: list[np.ndarray] = ONCE,
        shifts: ArrayLike = ((0, 0, 0),),
    ) -> None:
        """An upright piece with these half-sizes."""
        self._add(role, Superquadric(size, form, taper), np.eye(3), centre, twins, shifts)

    def bar(
        self,
        role: str,
        start: ArrayLike,
        end: ArrayLike,
        section: Pair,
        form: Pair = CYLINDER,
        taper: float = 0,
        bend: Pair = (0, 0),
        twins: list[np.ndarray] = ONCE,
        shifts: ArrayLike = ((0, 0, 0),),
    ) -> None:
        """A piece from `start` to `end`, where a negative taper narrows it.

        `section` is its half-width along x (along y, if it runs mostly along x), and across that.
        """
        span = np.subtract(end, start)
        length = float(np.linalg.norm(span))
        z = span / length
        y = np.cross(z, (0, 1, 0) if abs(z[0]) > 0.6 else (1, 0, 0))
        y /= np.linalg.norm(y)
        kind = Superquadric((*section, length / 2), form, (taper, taper), bend)
        axes = np.column_stack([np.cross(y, z), y, z])
        self._add(role, kind, axes, np.add(start, end) / 2, twins, shifts)

    def _add(
        self,
        role: str,
        kind: Superquadric,
        axes: np.ndarray,
        centre: ArrayLike,
        twins: list[np.ndarray],
        shifts: ArrayLike,
    ) -> None:
        if role not in self.roles:
            self.roles.append(role)
        for place in np.add(centre, shifts):
            for twin in twins:
                matrix = np.eye(4)
                matrix[:3] = twin @ np.column_stack([axes, place])
                self.parts.append(Part(len(self.kinds), matrix, self.roles.index(role)))
        self.kinds.append(kind)

    def finished(self) -> Abstraction:
        return Abstraction(self.kinds, self.parts, fit=1.0)
