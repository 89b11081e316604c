"""What a kind can be: a superquadric, a box or a free-form mesh. Each is centred on its origin."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from . import superquadric
from .cube import cube_grid
from .errors import AissrError

Mesh = tuple[np.ndarray, np.ndarray]  # vertices (V, 3), and outward faces (F, 3) or (F, 4)
MAX_RESOLUTION = 64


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


def _check(name: str, values: object, count: int, low: float, high: float) -> None:
    array = numbers(name, values)
    if array.shape != (count,) or not ((low <= array) & (array <= high)).all():
        raise AissrError(
            f"{name} must be {count} number(s) from {low:g} to {high:g}: {values!r:.60}"
        )


def _check_size(size: object) -> None:
    _check("size", size, 3, 1e-30, 1e30)


@dataclass(frozen=True)
class Superquadric:
    type: ClassVar[str] = "superquadric"
    size: tuple[float, ...]  # half-sizes along x, y and z
    exponents: tuple[float, ...] = (1.0, 1.0)  # profile along z, and cross-section
    taper: tuple[float, ...] = (0.0, 0.0)
    bend: tuple[float, ...] = (0.0, 0.0)  # radians from end to end, toward x and y
    resolution: int = 6  # quads along each edge of the cube

    def __post_init__(self) -> None:
        _check_size(self.size)
        _check("exponents", self.exponents, 2, *superquadric.EXPONENT_RANGE)
        _check("taper", self.taper, 2, -superquadric.MAX_TAPER, superquadric.MAX_TAPER)
        _check("bend", self.bend, 2, -superquadric.MAX_BEND, superquadric.MAX_BEND)
        _check("resolution", [self.resolution], 1, 1, MAX_RESOLUTION)
        object.__setattr__(self, "resolution", int(numbers("resolution", self.resolution, True)))

    @classmethod
    def from_shape(cls, shape: np.ndarray, resolution: int = 6) -> "Superquadric":
        """From the nine numbers of `superquadric`. Rounding past a limit is taken back."""
        shape = shape.astype(float)
        taper, bend = superquadric.MAX_TAPER, superquadric.MAX_BEND
        return cls(
            tuple(shape[superquadric.SIZE].tolist()),
            tuple(shape[superquadric.EXPONENTS].clip(*superquadric.EXPONENT_RANGE).tolist()),
            tuple(shape[superquadric.TAPER].clip(-taper, taper).tolist()),
            tuple(shape[superquadric.BEND].clip(-bend, bend).tolist()),
            resolution,
        )

    @property
    def shape(self) -> np.ndarray:
        return np.array([*self.size, *self.exponents, *self.taper, *self.bend])

    def mesh(self) -> Mesh:
        cube, quads = cube_grid(self.resolution)
        return superquadric.surface(np, self.shape, cube), quads


@dataclass(frozen=True)
class Box:
    type: ClassVar[str] = "box"
    size: tuple[float, ...]

    def __post_init__(self) -> None:
        _check_size(self.size)

    def mesh(self) -> Mesh:
        cube, quads = cube_grid(1)
        return cube * self.size, quads


@dataclass(frozen=True)
class FreeForm:
    type: ClassVar[str] = "free-form"
    size: tuple[float, ...]
    vertices: tuple[tuple[float, ...], ...]  # in units of `size`
    faces: tuple[tuple[int, ...], ...]  # all triangles or all quads

    def __post_init__(self) -> None:
        _check_size(self.size)
        vertices, faces = numbers("vertices", self.vertices), numbers("faces", self.faces, True)
        if vertices.shape[1:] != (3,):
            raise AissrError("a free-form mesh needs finite vertices of three numbers each")
        if faces.shape[1:] not in ((3,), (4,)) or not np.isin(faces, range(len(vertices))).all():
            raise AissrError("a free-form mesh needs triangles or quads that index its vertices")
        if not np.diff(np.sort(faces)).all():
            raise AissrError("a free-form mesh has a face that uses one vertex twice")

    def mesh(self) -> Mesh:
        return np.multiply(self.vertices, self.size), np.array(self.faces, dtype=int)


Geometry = Superquadric | Box | FreeForm
GEOMETRY_TYPES: dict[str, type[Geometry]] = {g.type: g for g in (Superquadric, Box, FreeForm)}
