"""What every part type is: a shape in the cube [-1, 1]^3, which is then sized, tapered and bent."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from ..lazy import np
from ..meshes.triangles import Mesh, triangulate
from ..meshes.uvs import projected_uvs
from .deformation import Deformation
from .sliders import SIZE, Slider

if TYPE_CHECKING:
    from .sketch import Sketch


@dataclass(frozen=True)
class Primitive(ABC):
    """A kind's geometry, centred on its origin. Its fields are numbers or tuples, and are all that
    is stored of it. A type that has the fields `taper` and `bend` is deformed by them."""

    type: ClassVar[str]  # its name in JSON and in the settings
    searched: ClassVar[bool] = True  # whether the setting `shapes` has it
    sliders: ClassVar[tuple[Slider, ...]] = (SIZE,)

    size: tuple[float, ...]  # half-sizes along x, y and z

    def __post_init__(self) -> None:
        for slider in self.sliders:
            object.__setattr__(self, slider.field, slider.checked(getattr(self, slider.field)))

    @classmethod
    def example(cls) -> Self | None:
        """What Add > Mesh makes, about a unit across. None keeps the type out of that menu."""
        return None

    @abstractmethod
    def grid(self) -> Mesh:
        """Each vertex's coordinates for `unit_surface` (V, 3), and the outward faces (F, K).

        Among quads, a triangle's last corner is -1.
        """

    def unit_surface(self, coordinates: np.ndarray) -> np.ndarray:
        """(N, 3) -> (N, 3) in the unit cube. Subdividing in Blender interpolates coordinates."""
        return coordinates

    @property
    def deformation(self) -> Deformation:
        taper, bend = (getattr(self, name, (0, 0)) for name in ("taper", "bend"))
        return Deformation(*(np.array(values, float) for values in (self.size, taper, bend)))

    @property
    def length_unit(self) -> float:
        """What the type's fields of length are measured in, other than `size`."""
        return 1.0

    @property
    def idle_sliders(self) -> tuple[Slider, ...]:
        """Those that do nothing while the others are as they are."""
        return ()

    def adjusted(self, slider: Slider, value: Any) -> Self:
        """After a user has moved the slider. Other fields may follow it."""
        return replace(self, **{slider.field: value})

    def carried(self, other: Self, coordinates: np.ndarray) -> np.ndarray:
        """About where places (N, 3) in the other's grid lie in this one's."""
        return coordinates

    def sketch(self) -> Sketch | None:
        """The points that Edit Curve shows."""
        return None

    def surface(self, coordinates: np.ndarray) -> np.ndarray:
        return self.deformation.apply(self.unit_surface(coordinates))

    def mesh(self) -> Mesh:
        """Vertices (V, 3), and outward faces that are all quads or all triangles."""
        coordinates, faces = self.grid()
        return self.surface(coordinates), triangulate(faces) if faces.min() < 0 else faces

    def uvs(self, positions: np.ndarray) -> np.ndarray:
        """(F, K, 2) for the faces of `grid`, whose vertices lie at these positions (V, 3)."""
        faces = self.grid()[1]
        return projected_uvs(positions, np.where(faces < 0, faces[:, :1], faces))

    @property
    def crease_angle(self) -> float:
        """Edges whose faces meet at more than this, in radians, are shaded sharp."""
        return math.radians(40)

    def convex_pieces(self) -> list[Mesh]:
        """Closed meshes that make up the part. Colliders cut any that is concave further."""
        return [self.mesh()]

    def tessellated(self, tolerance: float) -> Self:
        """At the least resolution whose faces stay about this near the true surface."""
        return self

    def scaled(self, factor: float) -> Self:
        return replace(self, size=tuple(half * factor for half in self.size))

    def resized(self, factors: tuple[float, ...]) -> Self:
        return replace(self, size=tuple(np.multiply(self.size, factors).tolist()))

    def noun(self, upright: np.ndarray) -> str:
        """A word for the part's name. `upright` (3,) says which of its axes stands vertical."""
        return self.type.title()


def blocky_noun(size: tuple[float, ...], upright: np.ndarray, round_section: bool = False) -> str:
    """For a part that fills much of its box."""
    thin, middle, long = np.argsort(size, kind="stable")
    if size[long] > 3 * size[middle] and size[long] * size[thin] > size[middle] ** 2:
        return "Post" if upright[long] else "Rod" if round_section else "Beam"
    if size[middle] > 3 * size[thin]:
        return "Disc" if round_section and thin == 2 else "Slab" if upright[thin] else "Panel"
    return "Cylinder" if round_section else "Block"
