"""A very dense mesh gives way to a coarser one, since parts show nothing that fine."""

from dataclasses import replace

import numpy as np

from ..meshes.triangles import areas
from .config import PREPARE
from .source import Source
from .topology import components, welded


def coarsened(source: Source) -> Source:
    """Vertices merge within small cells, but only along edges, so thin walls keep both sides."""
    if source.triangles is None or len(source.triangles) < PREPARE.most_fitted:
        return source
    vertices, triangles = source.vertices, welded(source.vertices, source.triangles)
    cells = (vertices / PREPARE.coarse_cell + 512).astype(np.int32).clip(0, 1023)
    cells = cells @ np.array([2**20, 2**10, 1], np.int32)
    edges = (triangles[:, pair] for pair in ([0, 1], [1, 2], [2, 0]))
    short = np.concatenate([ends[cells[ends[:, 0]] == cells[ends[:, 1]]] for ends in edges])
    labels = components(len(vertices), *short.T)
    triangles = labels[triangles]
    triangles = triangles[(triangles != np.roll(triangles, 1, 1)).all(1)]
    sums = np.column_stack([np.bincount(labels, column) for column in vertices.T])
    vertices = (sums / np.bincount(labels)[:, None]).astype(np.float32)
    sizes = areas(vertices[triangles])
    if source.areas is None or sizes.sum() < 0.9 * source.areas.sum():  # it is all fine detail
        return source
    return replace(source, vertices=vertices, triangles=triangles, areas=sizes, original=source)
