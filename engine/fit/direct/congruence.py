"""Which patches are copies of each other, and how each copy lies."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...meshes.poses import pose
from ...prepare.patch import Patch
from ...prepare.rays import unit
from .config import DIRECT

MOST_TIES = 16  # of corners that are equally far out


class Copies(NamedTuple):
    patches: list[Patch]
    matrices: list[np.ndarray]  # (4, 4) from the first patch to each


def congruent(patches: list[Patch], mirrors: np.ndarray) -> list[Copies]:
    """The largest first. Pairs and fours are images under `mirrors` (M, 4, 4) if they can be."""
    found: list[Copies] = []
    keys: list[np.ndarray] = []
    for patch in sorted(patches, key=lambda p: (-round(np.log(p.area), 2), *p.moments[0].round(3))):
        key = np.append(patch.moments[1], np.sqrt(patch.area))
        slack = DIRECT.rough_congruence if patch.noise else DIRECT.mesh_congruence
        alike = (abs(np.reshape(keys, (-1, 4)) - key) <= slack * (key + 0.02 * key[2])).all(1)
        for row in np.flatnonzero(alike):
            first = found[row].patches[0]
            if (matrix := _matching(first, patch, _placements(first, patch))) is not None:
                found[row].patches.append(patch)
                found[row].matrices.append(matrix)
                break
        else:
            found.append(Copies([patch], [np.eye(4)]))
            keys.append(key)
    for (first, *others), matrices in (copies for copies in found if len(copies.patches) in (2, 4)):
        for place, patch in enumerate(others, 1):
            images = mirrors[:, :3] @ np.append(first.moments[0], 1)
            near = np.linalg.norm(images - patch.moments[0], axis=1) < 0.02 * patch.scale
            linear = mirrors[near, :3, :3]
            if (matrix := _matching(first, patch, iter([linear]))) is not None:
                matrices[place] = matrix
    return found


def _matching(first: Patch, patch: Patch, batches: Iterator[np.ndarray]) -> np.ndarray | None:
    """The first of these turns (K, 3, 3) that lays `first` on the patch, or a much better one."""
    probes, limit = patch.probes(), DIRECT.congruence_error * patch.scale + 8 * patch.noise
    for turns in (batch for batch in batches if len(batch)):
        matrices = pose(turns, patch.moments[0] - turns @ first.moments[0])
        local = ((probes - matrices[:, None, :3, 3]) @ turns).reshape(-1, 3)
        misses = first.distances(local).reshape(len(turns), -1)
        fits = np.quantile(misses, 0.9, axis=1) < limit
        if fits.any():
            means = np.where(fits, misses.mean(1), np.inf)
            return matrices[(means < 1.3 * means.min() + limit / 100).argmax()]
    return None


def _placements(first: Patch, patch: Patch) -> Iterator[np.ndarray]:
    """No turn, if the moments allow it, and then the others from the least."""
    tensors = [axes * spreads**2 @ axes.T for _, spreads, axes in (first.moments, patch.moments)]
    if abs(tensors[0] - tensors[1]).max() < (0.1 if patch.noise else 1e-4) * abs(tensors[0]).max():
        yield np.eye(3)[None]
    spreads = first.moments[1]
    distinct = np.diff(spreads) > (0.2 if patch.noise else 0.04) * spreads[1:]
    turns = np.concatenate([*_frames(patch, distinct)]) @ next(_frames(first, distinct))[0].T
    yield turns[np.argsort(-turns.trace(0, 1, 2) + 2 * (np.linalg.det(turns) < 0), kind="stable")]


def _frames(patch: Patch, distinct: np.ndarray) -> Iterator[np.ndarray]:
    """The frames (K, 3, 3) that the moments allow, with far corners where two moments are equal."""
    centre, _, principal = patch.moments
    offsets = patch.vertices - centre

    def directions(axis: int | None, across: np.ndarray) -> np.ndarray:
        if axis is not None:
            return np.array([principal[:, axis], -principal[:, axis]])
        flat = offsets - (offsets @ across)[:, None] * across
        reach = np.linalg.norm(flat, axis=1)
        far = unit(flat[reach > 0.995 * reach.max()][: 8 * MOST_TIES])
        return far[~np.tril(far @ far.T > 0.9999, -1).any(1)][:MOST_TIES]

    for z in directions(2 if distinct[1] else 0 if distinct[0] else None, np.zeros(3))[:8]:
        x = directions(0 if distinct.all() else None, z).repeat(2, 0)
        y = np.cross(z, x) * np.resize([1, -1], (len(x), 1))
        yield np.stack([x, y, np.broadcast_to(z, x.shape)], 2)
