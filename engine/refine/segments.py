"""Sets of surface samples that may each be one part: the network's, and the loose pieces."""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..network.predict import predict
from ..settings import MOST_PARTS, Settings
from ..source import Source
from ..surface import Surface

LEAST_SAMPLES = 6


def segments(
    source: Source, surface: Surface, samples: np.ndarray, settings: Settings
) -> np.ndarray:
    """(K, S) bool, over these samples of the surface. The first set is the whole."""
    network = predict(surface, surface.points[samples], replace(settings, max_parts=MOST_PARTS))
    labellings = [network.instance_labels]
    if source.triangles is not None and surface.triangles is not None:
        labellings.append(_pieces(source.vertices, source.triangles)[surface.triangles[samples]])
    sets = [np.ones((1, len(samples)), dtype=bool)]
    for labels in labellings:
        values, counts = np.unique(labels, return_counts=True)
        largest = np.argsort(-counts, kind="stable")[:MOST_PARTS]
        sets.append(values[largest[counts[largest] >= LEAST_SAMPLES], None] == labels)
    return np.vstack(sets)


def _pieces(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """(T,) each triangle's loose piece. Vertices in one place count as one."""
    places = np.round(vertices * 2**19).astype(np.int64) @ np.array([2**42, 2**21, 1])
    welded = np.unique(places, return_inverse=True)[1].astype(np.int32)[triangles]
    edges = np.ones(2 * len(welded), dtype=bool), (welded[:, :2].ravel(), welded[:, 1:].ravel())
    graph = coo_array(edges, shape=(len(vertices), len(vertices)))
    return connected_components(graph, directed=False)[1][welded[:, 0]]
