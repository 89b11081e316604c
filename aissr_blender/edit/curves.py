"""Edit the control points of a kind's curves. Positions and lengths are in the mesh's space."""

import numpy as np
from bpy.types import Mesh
from numpy.typing import ArrayLike

from ...engine.errors import AissrError
from ...engine.primitives.drawn import Drawn
from ..store.arrays import axis_lengths, transformed, translation
from ..store.kinds.state import has_sliders, read_state
from ..store.kinds.storage import primitive_of
from ..store.properties import is_kind
from .sliders import reshape

_active: dict[int, int] = {}  # each mesh's active point, by `session_uid`. It is no edit.


def has_curve(mesh: Mesh) -> bool:
    return is_kind(mesh) and has_sliders(mesh) and primitive_of(mesh).sketch() is not None


class Curve:
    """A kind's curves as they are now. Each edit starts from that, so a drag can be taken back."""

    def __init__(self, mesh: Mesh) -> None:
        state = read_state(mesh) if has_curve(mesh) else None
        if state is None or (sketch := state.primitive.sketch()) is None:
            raise AissrError(f"{mesh.name} has no curve")
        self.mesh, self.sketch, self._frame = mesh, sketch, state.frame
        self.count = len(sketch)
        self._scale = float(np.median(axis_lengths(state.frame)))

    @property
    def active(self) -> int:
        return min(_active.get(self.mesh.session_uid, 0), self.count - 1)

    @active.setter
    def active(self, point: int) -> None:
        _active[self.mesh.session_uid] = max(point, 0)

    def points(self, matrix: ArrayLike | None = None) -> np.ndarray:
        """(N, 3), after a further matrix such as an object's."""
        return transformed(self._to(matrix), self.sketch.points)

    def lines(self, matrix: ArrayLike | None = None) -> list[np.ndarray]:
        return [transformed(self._to(matrix), line) for line in self.sketch.lines()]

    @property
    def location(self) -> list[float]:
        return self.points()[self.active].tolist()

    @location.setter
    def location(self, location: ArrayLike) -> None:
        self.apply(self.moved(location))

    @property
    def arc(self) -> bool:
        return bool(self.sketch.arcs[self.active])

    @arc.setter
    def arc(self, arc: bool) -> None:
        self.apply(self.sketch.with_arc(self.active, arc))

    @property
    def radius(self) -> float:
        return self.sketch.radius(self.active) * self._scale

    @radius.setter
    def radius(self, radius: float) -> None:
        self.apply(self.sketch.with_radius(self.active, radius / self._scale))

    def add(self) -> None:
        kind, point = self.sketch.added(self.active)
        self.apply(kind)
        self.active = point

    def remove(self) -> None:
        self.apply(self.sketch.removed(self.active))
        self.active -= 1

    def moved(
        self, location: ArrayLike, sight: ArrayLike | None = None, matrix: ArrayLike | None = None
    ) -> Drawn:
        """With the active point at the location, or on the line of sight through it."""
        back = np.linalg.pinv(self._to(matrix))
        position = transformed(back, np.array([location], float))[0]
        if not np.isfinite(position).all():
            raise AissrError("a point's location must be finite")
        along = None if sight is None else back[:3, :3] @ np.array(sight, float)
        return self.sketch.moved(self.active, position, along)

    def show(self, kind: Drawn) -> None:
        """While a point is dragged."""
        reshape(self.mesh, read_state(self.mesh), kind, self._frame)

    def apply(self, kind: Drawn) -> None:
        """The size follows, unless a taper or a bend goes by it and would move the other points."""
        kind, middle = (kind, np.zeros(3)) if kind.is_deformed else kind.reframed()
        reshape(self.mesh, read_state(self.mesh), kind, self._frame @ translation(middle))

    def _to(self, matrix: ArrayLike | None) -> np.ndarray:
        return self._frame if matrix is None else np.array(matrix) @ self._frame
