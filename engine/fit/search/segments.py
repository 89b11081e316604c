"""Sets of surface samples that may each be one part: the network's, and the loose pieces."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...prepare.patch import face_pieces
from ...prepare.source import Source
from ...prepare.surface import Surface
from ...prepare.topology import welded
from ...result.abstraction import Abstraction
from ...settings import MOST_PARTS, Settings
from ..config import SEARCH
from ..prepared import PreparedShape

Proposer = Callable[[Surface, np.ndarray, Settings], Abstraction]  # labels the given sites


def network_segments(
    proposer: Proposer, prepared: PreparedShape, samples: np.ndarray, settings: Settings
) -> np.ndarray:
    """(K, S) bool, over these samples of the prepared surface.

    The network knows shapes that are square to the axes, and mostly upright. So it sees the own
    frame, with the axis on top that is nearest to the source's up.
    """
    if not settings.proposals:
        return np.zeros((0, len(samples)), dtype=bool)
    up = abs(prepared.frame[2]).argmax()
    turn = np.roll(np.eye(3), 2 - up, 1) * (1, 1, np.sign(prepared.frame[2, up]))
    points = prepared.surface.points @ turn
    points -= (points.min(0) + points.max(0)) / 2
    seen = replace(prepared.surface, points=points, normals=prepared.surface.normals @ turn)
    draft = proposer(seen, points[samples], replace(settings, max_parts=MOST_PARTS))
    return _sets(draft.instance_labels)


def loose_pieces(source: Source, surface: Surface, samples: np.ndarray) -> np.ndarray:
    """(K, S) bool, over these samples of the source's surface. A cloud is one piece."""
    if source.triangles is None or surface.triangles is None:
        return np.ones((1, len(samples)), dtype=bool)
    return _sets(face_pieces(welded(source.vertices, source.triangles))[surface.triangles[samples]])


def _sets(labels: np.ndarray) -> np.ndarray:
    values, counts = np.unique(labels, return_counts=True)
    largest = np.argsort(-counts, kind="stable")[: SEARCH.most_segments]
    return values[largest[counts[largest] >= SEARCH.least_segment], None] == labels
