"""Endless shapes with known parts, classes and repeats."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import trimesh

from ...engine.meshes.triangles import triangulate
from ...engine.prepare.surface import mesh_surface
from ...engine.result.abstraction import Abstraction
from .cloud import POINTS, Cloud, normalised
from .families import FAMILIES
from .kit import Kit

ENDLESS = 2**40
OVERSAMPLING = 2  # since samples inside other parts are dropped


def build(family: str, rng: np.random.Generator) -> Abstraction:
    kit = Kit(rng)
    FAMILIES[family](kit)
    return kit.finished()


def triangles_of(shape: Abstraction) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All parts as one mesh: vertices (V, 3), triangles (T, 3) and each triangle's part (T,)."""
    vertices, faces = zip(*shape.meshes(), strict=True)
    triangles = [triangulate(some) for some in faces]
    owners = np.arange(len(triangles)).repeat([len(some) for some in triangles])
    return *trimesh.util.append_faces(vertices, triangles), owners


@dataclass(frozen=True)
class Generated(Sequence[Cloud]):
    """The families take turns. An index always gives the same shape, and the splits share none."""

    families: tuple[str, ...]
    split: str
    length: int
    points: int = POINTS

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: int) -> Cloud:  # type: ignore[override]
        if index not in range(self.length):
            raise IndexError(index)
        number, turn = divmod(index, len(self.families))
        family = self.families[turn]
        shape = build(family, np.random.default_rng([number, *f"{self.split} {family}".encode()]))
        vertices, triangles, owners = triangles_of(shape)
        surface = mesh_surface(normalised(vertices), triangles, OVERSAMPLING * self.points)
        points, instance = surface.points[: self.points], owners[surface.triangles][: self.points]
        labels = {
            "instance": instance,
            "semantic": np.array([part.semantic for part in shape.parts])[instance],
            "kind": np.array([part.kind for part in shape.parts])[instance],
        }
        parts = replace(_normalised(_normalised(shape, vertices), points), instance_labels=instance)
        return Cloud(normalised(points), family, f"{family}/{number}", labels, parts)


def _normalised(shape: Abstraction, points: np.ndarray) -> Abstraction:
    """Moved and scaled as `normalised` does these points."""
    low, high = points.min(0), points.max(0)
    scale = float(np.linalg.norm(high - low))
    kinds = [replace(kind, size=tuple(s / scale for s in kind.size)) for kind in shape.kinds]
    matrices = np.array([part.matrix for part in shape.parts])
    matrices[:, :3, 3] = (matrices[:, :3, 3] - (low + high) / 2) / scale
    parts = [replace(part, matrix=m) for part, m in zip(shape.parts, matrices, strict=True)]
    return replace(shape, kinds=kinds, parts=parts)
