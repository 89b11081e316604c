"""From placed parts to rigid bodies of convex colliders. Twins share their convex shapes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..errors import AissrError
from ..meshes.triangles import Mesh, areas, triangulate
from ..result.abstraction import Abstraction
from .config import COLLIDER
from .cutting import convex_pieces
from .natives import recognise

DENSITY = 1000  # kg/m^3, which is MuJoCo's default
Placed = tuple[Mesh, np.ndarray]  # a part: a mesh, which twins share, and any affine matrix (4, 4)


@dataclass(frozen=True, eq=False)
class Convex:
    """Centred on its origin. A native shape has a mesh too, for targets that lack that shape."""

    shape: str  # "hull", or a shape of `natives.Native`
    size: np.ndarray  # (3,) half-sizes
    vertices: np.ndarray  # (V, 3), at most 64
    triangles: np.ndarray  # (F, 3), facing outward


class Collider(NamedTuple):
    convex: Convex
    matrix: np.ndarray  # (4, 4): it turns and moves, and never scales or mirrors

    @property
    def vertices(self) -> np.ndarray:
        return self.convex.vertices @ self.matrix[:3, :3].T + self.matrix[:3, 3]


class Body(NamedTuple):
    name: str
    colliders: list[Collider]

    def inertia(self) -> tuple[float, np.ndarray, np.ndarray]:
        """The mass, its centre (3,), and the inertia tensor (3, 3) there. Overlaps count twice."""
        corners = np.concatenate([c.vertices[c.convex.triangles] for c in self.colliders])
        apex = corners.mean(axis=(0, 1))
        corners = corners - apex  # each triangle is the base of a tetrahedron
        masses, sums = DENSITY * np.linalg.det(corners) / 6, corners.sum(axis=1)
        mass = float(masses.sum())
        centre = masses @ sums / 4 / mass
        terms = np.concatenate([corners, sums[:, None]], axis=1)
        moments = np.einsum("f,fki,fkj->ij", masses, terms, terms) / 20
        moments -= mass * np.outer(centre, centre)
        return mass, centre + apex, np.trace(moments) * np.eye(3) - moments


def bodies_of(abstraction: Abstraction, owners: Sequence[str]) -> list[Body]:
    """`owners` names each part's body."""
    pieces = [kind.convex_pieces() for kind in abstraction.kinds]
    parts: dict[str, list[Placed]] = {}
    for owner, part in zip(owners, abstraction.parts, strict=True):
        parts.setdefault(owner, []).extend((mesh, part.matrix) for mesh in pieces[part.kind])
    return make_bodies(parts)


def make_bodies(parts: dict[str, list[Placed]]) -> list[Body]:
    """A body for each name."""
    kinds: dict[int, list[_Kind]] = {}  # by mesh: one for each way in which it is stretched
    bodies = []
    for name, placed in parts.items():
        points = np.concatenate([mesh[0] @ m[:3, :3].T + m[:3, 3] for mesh, m in placed])
        diagonal = float(np.linalg.norm(np.ptp(points, axis=0)))
        if not np.isfinite(diagonal):
            raise AissrError(f"a part of {name} has vertices that are not finite")
        colliders = []
        for mesh, matrix in placed:
            left, scales, right = np.linalg.svd(matrix[:3, :3])
            pose, stretch = matrix.copy(), right.T * scales @ right
            pose[:3, :3] = left @ right
            known = kinds.setdefault(id(mesh), [])
            kind = next(
                (k for k in known if abs(k.stretch - stretch).max() < 1e-5 * scales[0]), None
            )
            if kind is None:
                known.append(kind := _Kind(mesh, stretch, diagonal))
            colliders += kind.place(pose)
        if not colliders:
            raise AissrError(f"the parts of {name} have no surface")
        bodies.append(Body(name, colliders))
    return bodies


def distinct(bodies: list[Body]) -> list[Convex]:
    return list(dict.fromkeys(c.convex for body in bodies for c in body.colliders))


class _Kind:
    """One mesh's colliders in its own frame, and those for its mirror twins."""

    def __init__(self, mesh: Mesh, stretch: np.ndarray, diagonal: float) -> None:
        self.stretch = stretch
        vertices = mesh[0] @ stretch
        self._colliders = _colliders(vertices[triangulate(mesh[1])], diagonal)
        # A symmetric part's mirror image is the same part, turned.
        symmetric = [axis for axis in range(3) if _is_symmetric(vertices, axis)]
        self._flip = np.eye(4)
        self._flip[(symmetric or [0])[0]] *= -1
        self._mirrored = self._colliders if symmetric else list(map(_flipped, self._colliders))

    def place(self, pose: np.ndarray) -> list[Collider]:
        own = self._colliders
        if np.linalg.det(pose) < 0:
            own, pose = self._mirrored, pose @ self._flip
        placed = [Collider(convex, pose @ matrix) for convex, matrix in own]
        for convex, matrix in placed:
            if convex.shape == "sphere":  # Unreal wants its bounding box to be a cube
                matrix[:3, :3] = np.eye(3)
        return placed


def _colliders(corners: np.ndarray, diagonal: float) -> list[Collider]:
    """Of triangles (F, 3, 3). There are none for a part that was scaled to nothing."""
    tolerance = COLLIDER.tolerance * diagonal
    if areas(corners).sum() <= 1e-6 * tolerance**2:
        return []
    if np.linalg.det(corners - corners.mean(axis=(0, 1))).sum() < 0:  # it is inside out
        corners = corners[:, ::-1]
    if found := recognise(corners):
        native, pose = found
        return [Collider(Convex(*native, *native.mesh(tolerance)), pose)]
    colliders = []
    for vertices, triangles in convex_pieces(corners, COLLIDER.hollow * diagonal, tolerance):
        low, high = vertices.min(axis=0), vertices.max(axis=0)
        pose = np.eye(4)
        pose[:3, 3] = (low + high) / 2
        convex = Convex("hull", (high - low) / 2, vertices - pose[:3, 3], triangles)
        colliders.append(Collider(convex, pose))
    return colliders


def _is_symmetric(vertices: np.ndarray, axis: int) -> bool:
    """Sums of waves over the vertices tell two sets apart, in whatever order they come."""
    vertices = vertices / np.ptp(vertices, axis=0).max().clip(1e-30)
    image = vertices * np.where(np.arange(3) == axis, -1, 1)
    waves = np.random.default_rng(0).normal(0, 20, (3, 16))
    return bool(abs(np.sin(vertices @ waves).sum(0) - np.sin(image @ waves).sum(0)).max() < 1e-2)


def _flipped(collider: Collider) -> Collider:
    """Its mirror image along X. A native shape is its own."""
    convex, flip = collider.convex, np.diag([-1, 1, 1, 1])
    if convex.shape == "hull":
        vertices, triangles = convex.vertices * (-1, 1, 1), convex.triangles[:, ::-1]
        convex = replace(convex, vertices=vertices, triangles=triangles)
    return Collider(convex, flip @ collider.matrix @ flip)
