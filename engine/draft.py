"""Parts as a method leaves them, and how they become an Abstraction of the caller's input."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from . import superquadric
from .abstraction import Abstraction, Part
from .cube import cube_grid, triangulate
from .geometry import Geometry, Superquadric
from .source import Source
from .surface import Surface, mesh_surface

RESOLUTIONS = (6, 9, 12)
SAG = 4e-4  # of the diagonal: how far a mesh's faces may lie from the true surface, on average
FIT_DISTANCE = 0.01  # of the diagonal
FIT_SAMPLES = 6000


@dataclass(frozen=True)
class Draft:
    """In the source's normalised frame."""

    shapes: np.ndarray  # (K, 9) one for each kind
    kinds: np.ndarray  # (P,) each part's kind
    axes: np.ndarray  # (P, 3, 3) rotations or reflections
    translations: np.ndarray  # (P, 3)
    classes: np.ndarray  # (P,) each part's semantic class
    instance_labels: np.ndarray  # one for each of the source's sites
    semantic_labels: np.ndarray
    forms: Sequence[Geometry] = ()  # the kinds, where they are not the superquadrics of `shapes`


def plain_shapes(sizes: np.ndarray, exponent: float) -> np.ndarray:
    """(K, 9) with these half-sizes (K, 3), and no taper or bend."""
    return np.hstack([sizes, np.tile([exponent, exponent, 0, 0, 0, 0], (len(sizes), 1))])


def finish(draft: Draft, source: Source, surface: Surface) -> Abstraction:
    """Mesh the kinds, measure the fit, and go back to the input's coordinates."""
    kinds = draft.forms or [Superquadric.from_shape(s, _resolution(s)) for s in draft.shapes]
    left, _, right = np.linalg.svd(draft.axes.astype(float))  # exactly orthogonal again
    matrices = np.tile(np.eye(4), (len(draft.kinds), 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = left @ right, draft.translations
    parts = list(map(Part, draft.kinds.tolist(), matrices, draft.classes.tolist()))
    fit = _f_score(Abstraction([*kinds], parts, 0.0), surface)

    matrices[:, :3, 3] = matrices[:, :3, 3] * source.scale + source.centre  # parts hold views
    labels = np.full((2, len(source.kept)), -1, dtype=np.int32)
    labels[:, source.kept] = draft.instance_labels, draft.semantic_labels
    return Abstraction(
        [replace(kind, size=tuple(s * source.scale for s in kind.size)) for kind in kinds],
        parts,
        fit,
        instance_labels=labels[0],
        semantic_labels=labels[1],
    )


def _resolution(shape: np.ndarray) -> int:
    """The coarsest grid whose faces stay near the true surface."""
    for resolution in RESOLUTIONS:
        cube, quads = cube_grid(resolution)
        corners = superquadric.surface(np, shape, cube)[quads]  # (F, 4, 3)
        middles = superquadric.surface(np, shape, cube[quads].mean(1))
        normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
        sag = abs(((middles - corners.mean(1)) * normals).sum(1)).sum()
        if sag < SAG * np.linalg.norm(normals, axis=1).sum():
            break
    return resolution


def _f_score(abstraction: Abstraction, target: Surface) -> float:
    vertices, faces = zip(*abstraction.meshes(), strict=True)
    firsts = np.cumsum([0, *map(len, vertices[:-1])])
    triangles = [triangulate(f) + first for f, first in zip(faces, firsts, strict=True)]
    result = mesh_surface(np.concatenate(vertices), np.concatenate(triangles), FIT_SAMPLES)
    recall, precision = (
        float(np.mean(to.distances(start.points[: FIT_SAMPLES // 3]) < FIT_DISTANCE))
        for start, to in ((target, result), (result, target))
    )
    return 2 * recall * precision / max(recall + precision, 1e-9)
