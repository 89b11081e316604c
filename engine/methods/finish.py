"""From what a method gives, in the source's normalised frame, to the caller's coordinates."""

from dataclasses import replace

import numpy as np

from ..meshes.poses import pose
from ..meshes.triangles import triangulate
from ..prepare.source import Source
from ..prepare.surface import Surface, mesh_surface
from ..result.abstraction import Abstraction
from .config import FINISH


def finish(draft: Abstraction, source: Source, surface: Surface) -> Abstraction:
    """Mesh the kinds and measure the fit. The draft has a label for each of the source's sites."""
    parts = []
    for part in draft.parts:
        left, _, right = np.linalg.svd(part.matrix[:3, :3])  # exactly orthogonal again
        parts.append(replace(part, matrix=pose(left @ right, part.matrix[:3, 3])))
    draft = replace(
        draft, kinds=[kind.tessellated(FINISH.sag) for kind in draft.kinds], parts=parts
    )
    labels = np.full((2, len(source.kept)), -1, dtype=np.int32)
    labels[:, source.kept] = draft.instance_labels, draft.semantic_labels
    return replace(
        draft.transformed(pose(np.eye(3), source.centre), source.scale),
        fit=_f_score(draft, surface),
        instance_labels=labels[0],
        semantic_labels=labels[1],
        notes=source.notes,
    )


def normalised(result: Abstraction, source: Source) -> Abstraction:
    """The way back, for parts to start from."""
    return result.transformed(pose(np.eye(3), -source.centre)).transformed(
        np.eye(4), 1 / source.scale
    )


def _f_score(abstraction: Abstraction, target: Surface) -> float:
    vertices, faces = zip(*abstraction.meshes(), strict=True)
    firsts = np.cumsum([0, *map(len, vertices[:-1])])
    triangles = [triangulate(f) + first for f, first in zip(faces, firsts, strict=True)]
    result = mesh_surface(np.concatenate(vertices), np.concatenate(triangles), FINISH.fit_samples)
    recall, precision = (
        float(np.mean(to.distances(start.points[: FINISH.fit_samples // 3]) < FINISH.fit_distance))
        for start, to in ((target, result), (result, target))
    )
    return 2 * recall * precision / max(recall + precision, 1e-9)
