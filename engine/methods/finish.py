"""From what a method gives, in the source's normalised frame, to the caller's coordinates."""

from dataclasses import replace

import numpy as np

from ..flaws.find import find_flaws
from ..meshes.poses import pose
from ..meshes.triangles import Mesh, triangulate
from ..prepare.source import Source
from ..prepare.surface import Surface, mesh_surface
from ..result.abstraction import Abstraction
from ..result.flaws import Flaw
from .config import FINISH


def finish(
    draft: Abstraction, source: Source, surface: Surface, cavities: bool = True
) -> Abstraction:
    """Mesh the kinds and judge the parts. The draft has a label for each of the source's sites."""
    parts = []
    for part in draft.parts:
        left, _, right = np.linalg.svd(part.matrix[:3, :3])  # exactly orthogonal again
        parts.append(replace(part, matrix=pose(left @ right, part.matrix[:3, 3])))
    draft = replace(
        draft, kinds=[kind.tessellated(FINISH.sag) for kind in draft.kinds], parts=parts
    )
    labels = np.full((2, len(source.kept)), -1, dtype=np.int32)
    labels[:, source.kept] = draft.instance_labels, draft.semantic_labels
    fit, flaws = judged(draft.meshes(), source, surface, cavities)
    return replace(
        replace(draft, flaws=flaws).transformed(pose(np.eye(3), source.centre), source.scale),
        fit=fit,
        instance_labels=labels[0],
        semantic_labels=labels[1],
        notes=source.notes + draft.notes,
    )


def normalised(result: Abstraction, source: Source) -> Abstraction:
    """The way back, for parts to start from."""
    return result.transformed(pose(np.eye(3), -source.centre)).transformed(
        np.eye(4), 1 / source.scale
    )


def judged(
    meshes: list[Mesh], source: Source, surface: Surface, cavities: bool = True
) -> tuple[float, list[Flaw]]:
    """The fit and the flaws of parts that lie in the source's normalised frame.

    Without `cavities`, sealed space may be filled.
    """
    mesh, counts = joined(meshes)
    parts = mesh_surface(*mesh, FINISH.fit_samples)
    return _f_score(parts, surface), find_flaws(source, surface, parts, mesh, counts, cavities)


def joined(meshes: list[Mesh]) -> tuple[Mesh, np.ndarray]:
    """As one mesh of triangles, and how many each has (P,)."""
    vertices, faces = zip(*meshes, strict=True)
    firsts = np.cumsum([0, *map(len, vertices[:-1])])
    triangles = [triangulate(f) + first for f, first in zip(faces, firsts, strict=True)]
    return (np.concatenate(vertices), np.concatenate(triangles)), np.array([*map(len, triangles)])


def _f_score(result: Surface, target: Surface) -> float:
    recall, precision = (
        float(np.mean(to.distances(start.points[: FINISH.fit_samples // 3]) < FINISH.fit_distance))
        for start, to in ((target, result), (result, target))
    )
    return 2 * recall * precision / max(recall + precision, 1e-9)
