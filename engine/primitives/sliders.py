"""How a part type declares a parameter that users can set, and those that types have in common."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ..errors import AissrError
from ..lazy import np

MAX_TAPER = 0.98
MAX_BEND = math.pi


@dataclass(frozen=True)
class Slider:
    """Types that use one name must use one Slider, since it becomes one property in Blender."""

    field: str  # of the primitive, and its key in JSON
    name: str  # of the property on `mesh.aissr`
    description: str
    low: float
    high: float
    labels: tuple[str, ...] = ()  # one for each number of a tuple; none for a single number
    # "angle"; "count" for a whole number; "switch" for a bool; "length", in units of `length_unit`
    unit: str = ""

    def checked(self, value: object) -> tuple[float, ...] | float:
        """As plain numbers, or a bool."""
        if self.unit == "switch":
            if not isinstance(value, bool):
                raise AissrError(f"{self.field} must be true or false: {value!r:.60}")
            return value
        array, count = numbers(self.field, value, self.unit == "count"), len(self.labels)
        within = ((self.low <= array) & (array <= self.high)).all()
        if array.shape != ((count,) if count else ()) or not within:
            limits = f"{count or 1} number(s) from {self.low:g} to {self.high:g}"
            raise AissrError(f"{self.field} must be {limits}: {value!r:.60}")
        return tuple(array.tolist()) if count else array.item()


def numbers(name: str, values: object, whole: bool = False) -> np.ndarray:
    """A number, or rows of them, as an array. As in JSON, 6.0 counts as whole."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise AissrError(f"{name} must be rows of equal length") from error
    if array.dtype.kind not in "fiu" or not (abs(array) <= (2**31 - 1 if whole else 1e30)).all():
        raise AissrError(f"{name} must be finite number(s) of a usable size: {values!r:.60}")
    if whole and (array % 1).any():
        raise AissrError(f"{name} must be whole number(s): {values!r:.60}")
    return array.astype(np.int32 if whole else float)


SIZE = Slider("size", "size", "The full size along the part's own axes", 1e-30, 1e30, (*"XYZ",))
TAPER = Slider(
    "taper",
    "taper",
    "Widen one end of the part's Z axis, and narrow the other",
    -MAX_TAPER,
    MAX_TAPER,
    (*"XY",),
)
BEND = Slider(
    "bend",
    "bend",
    "How far the part's Z axis turns from end to end",
    -MAX_BEND,
    MAX_BEND,
    (*"XY",),
    "angle",
)
RESOLUTION = Slider(
    "resolution", "resolution", "How finely curved surfaces are divided", 1, 64, unit="count"
)
