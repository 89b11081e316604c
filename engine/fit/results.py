"""Between the refiner's parts in the own frame, and an Abstraction in the source's."""

from collections.abc import Collection, Sequence

import numpy as np

from ..meshes.poses import pose
from ..prepare.source import Source
from ..result.abstraction import Abstraction
from ..result.part import Part
from ..result.relations import Joint
from .cleanup.classes import semantic_classes
from .mixed.layout import Layout
from .mixed.twins import Twins
from .mixed.typed import as_twins
from .optimise.parts import dense

LABEL_CELL = 1 / 512  # sites in one such cell share a label, so that dense meshes cost no more
LABEL_BATCH = 40_000


def twins_of(result: Abstraction, rows: Collection[int]) -> list[Twins]:
    """These parts, by kind."""
    poses: dict[int, list[np.ndarray]] = {}
    for row in rows:
        poses.setdefault(result.parts[row].kind, []).append(result.parts[row].matrix)
    return [Twins(result.kinds[kind], np.array(each)) for kind, each in poses.items()]


def abstraction_of(kinds: Sequence[Twins]) -> Abstraction:
    parts = [Part(row, matrix) for row, twins in enumerate(kinds) for matrix in twins.matrices]
    return Abstraction([twins.kind for twins in kinds], parts)


def result_of(
    layout: Layout, joints: list[Joint], source: Source, frame: np.ndarray, scale: float
) -> Abstraction:
    """With a part for each of the layout's rows, and a label for each of the source's sites.

    The layout lies along the axes of `frame` (3, 3), with `scale` as its unit.
    """
    own, parts = as_twins(layout.parts), layout.parts
    ids = dense(parts.kinds).tolist()
    matrices = [*pose(parts.axes.cpu().numpy(), parts.centres.cpu().numpy())]
    for index, twins in enumerate(layout.fixed, len(own)):
        ids += [index] * len(twins)
        matrices += [*twins.matrices]
    axes = np.array(matrices)[:, :3, :3]
    classes = semantic_classes(np.array(ids), layout.sizes().cpu().numpy(), axes)
    labels = _labels(layout, source, frame / scale)
    result = Abstraction(
        kinds=[twins.kind for twins in (*own, *layout.fixed)],
        parts=[*map(Part, ids, matrices, classes.tolist())],
        instance_labels=labels,
        semantic_labels=classes[labels],
        relations=joints,
    )
    return result.transformed(pose(frame, np.zeros(3)), scale)


def _labels(layout: Layout, source: Source, to_own: np.ndarray) -> np.ndarray:
    """The part whose surface is nearest to each site."""
    sites = source.sites()
    cells = np.floor(sites.clip(-0.6, 0.6) / LABEL_CELL).astype(np.int32)
    keys = cells @ np.array([2**20, 2**10, 1], np.int32)
    _, first, cell = np.unique(keys, return_index=True, return_inverse=True)
    points = sites[first] @ to_own
    batches = np.split(points, range(LABEL_BATCH, len(points), LABEL_BATCH))
    nearest = [layout.nearest(some)[0] for some in batches]
    return np.concatenate(nearest)[cell]
