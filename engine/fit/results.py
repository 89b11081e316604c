"""Between the refiner's parts in the own frame, and an Abstraction in the source's."""

from collections.abc import Collection

import numpy as np

from ..meshes.poses import pose
from ..result.abstraction import Abstraction
from ..result.part import Part
from ..result.relations import Joint
from .cleanup.classes import semantic_classes
from .config import CLEANUP
from .mixed.layout import Layout
from .mixed.twins import Twins
from .mixed.typed import as_twins
from .optimise.parts import dense
from .prepared import PreparedShape

LABEL_CELL = 1 / 512  # sites in one such cell share a label, so that dense meshes cost no more
LABEL_BATCH = 40_000


def twins_of(result: Abstraction, rows: Collection[int]) -> list[Twins]:
    """These parts, by kind."""
    poses: dict[int, list[np.ndarray]] = {}
    for row in rows:
        poses.setdefault(result.parts[row].kind, []).append(result.parts[row].matrix)
    return [Twins(result.kinds[kind], np.array(each)) for kind, each in poses.items()]


def result_of(layout: Layout, joints: list[Joint], prepared: PreparedShape) -> Abstraction:
    """With a part for each of the layout's rows, and a label for each of the source's sites."""
    own, parts = as_twins(layout.parts), layout.parts
    ids = dense(parts.kinds).tolist()
    matrices = [*pose(parts.axes.cpu().numpy(), parts.centres.cpu().numpy())]
    for index, twins in enumerate(layout.fixed, len(own)):
        ids += [index] * len(twins)
        matrices += [*twins.matrices]
    axes = np.array(matrices)[:, :3, :3]
    classes = semantic_classes(np.array(ids), layout.sizes().cpu().numpy(), axes)
    labels = _labels(layout, prepared)
    result = Abstraction(
        kinds=[twins.kind for twins in (*own, *layout.fixed)],
        parts=[*map(Part, ids, matrices, classes.tolist())],
        instance_labels=labels,
        semantic_labels=classes[labels],
        relations=joints,
    )
    return prepared.to_source(result)


def _labels(layout: Layout, prepared: PreparedShape) -> np.ndarray:
    """The part whose surface is nearest to each site."""
    sites = prepared.source.sites()
    cells = np.floor(sites.clip(-0.6, 0.6) / LABEL_CELL).astype(np.int32)
    keys = cells @ np.array([2**20, 2**10, 1], np.int32)
    _, first, cell = np.unique(keys, return_index=True, return_inverse=True)
    points = sites[first] @ prepared.frame / prepared.scale
    batches = np.split(points, range(LABEL_BATCH, len(points), LABEL_BATCH))
    nearest = [abs(layout.distances(some, CLEANUP.small_gap)).argmin(0) for some in batches]
    return np.concatenate(nearest)[cell]
