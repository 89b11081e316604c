"""A mesh's shells, and which side of each the air is on."""

from dataclasses import dataclass

import numpy as np

from ..meshes.triangles import area_vectors
from .config import PREPARE
from .rays import Occluder, unit
from .topology import components, face_pairs, turns, welded


@dataclass(frozen=True)
class Shells:
    facing: np.ndarray  # (T,) 1 for a triangle that faces the air as it is wound, and else -1
    labels: np.ndarray  # (T,) each triangle's shell
    hosts: np.ndarray  # (K, 2) a triangle of each cavity's shell, and one of the shell around it


def find_shells(
    vertices: np.ndarray, triangles: np.ndarray, rows: np.ndarray, sides: np.ndarray, keep: bool
) -> Shells:
    """Given samples' triangles (N,), and the side (N,) from which each shows: 1, -1 or 0.

    A closed shell within another bounds a cavity if it is wound the other way, or with `keep`.
    """
    faces = welded(vertices, triangles)
    pairs, facing = face_pairs(faces) // 3, turns(faces)
    labels = components(len(faces), *pairs.T)
    count, corners = labels.max() + 1, vertices[faces].astype(float)

    def each(shells: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(shells, values, count)

    closed = each(labels[pairs[:, 0]]) > 1.49 * each(labels)
    cones = np.einsum("ni,ni->n", corners[:, 0], area_vectors(corners)) / 3
    volumes, votes = each(labels, facing * cones), each(labels[rows], sides * facing[rows])
    outward = np.where(closed, volumes, np.where(votes, votes, votes.sum())) >= 0  # as it is wound
    samples = each(labels[rows])
    hidden = closed & (each(labels[rows], abs(sides)) < PREPARE.hidden_share * samples)

    low, high = np.full((2, count, 3), [[[np.inf]], [[-np.inf]]])
    np.minimum.at(low, labels, corners.min(1))
    np.maximum.at(high, labels, corners.max(1))
    volumes, hollow, hosts = abs(volumes), np.zeros(count, dtype=bool), []
    firsts = np.unique(labels, return_index=True)[1]
    large = closed & (samples > PREPARE.least_host * len(rows))
    for host in sorted(np.flatnonzero(large), key=lambda shell: -volumes[shell]):
        boxed = ((low > low[host] - PREPARE.crack) & (high < high[host] + PREPARE.crack)).all(1)
        held = np.flatnonzero(hidden & boxed & (volumes < 0.999 * volumes[host]))
        opposed = keep | (outward[held] != outward[host])
        if not (hollow[host] or opposed.any()):
            continue
        wall = Occluder(vertices, faces[labels == host])
        spots = [vertices[np.unique(faces[labels == shell])] for shell in held]
        within = np.array([_within(wall, own, -PREPARE.crack) for own in spots], dtype=bool)
        if hollow[host]:  # what stands in a cavity is solid
            hollow[held[within]] = False
            continue
        inner = np.flatnonzero(within & opposed)
        if samples[held[inner]].sum() < PREPARE.least_contents * samples[host]:
            continue
        clear = all(_within(wall, spots[row], 2 * PREPARE.clearance) for row in inner)
        fills = volumes[held[inner]].max() > PREPARE.inner_wall * volumes[host]
        if fills or (clear and outward[host] and not outward[held[inner]].all()):
            hollow[held[inner]] = True
            hosts += [(shell, host) for shell in held[inner]]
        else:  # a room that is one sheet, with furniture
            hollow[host] = True
    links = np.reshape([pair for pair in hosts if hollow[pair[0]]], (-1, 2)).astype(int)
    return Shells(facing * np.where(outward != hollow, 1, -1)[labels], labels, firsts[links])


def _within(wall: Occluder, points: np.ndarray, margin: float) -> bool:
    """Whether the wall closes the points (N, 3) in, once they have moved out by the margin."""
    ways = unit(points - points.mean(0))[:: len(points) // PREPARE.probes + 1]
    starts = points[:: len(points) // PREPARE.probes + 1] + margin * ways
    return not (wall.escapes(starts, ways) | wall.escapes(starts, -ways)).any()
