"""Kinds that were fitted apart but came out alike become one."""

import numpy as np

from ...meshes import triangles
from ...meshes.poses import axis_renamings, pose
from ..mixed.twins import Twins
from .config import DIRECT

RENAMINGS = axis_renamings()


def linked(kinds: list[Twins]) -> list[Twins]:
    """The kind with more parts gives its shape."""
    found: list[Twins] = []
    sizes = np.zeros((0, 3))
    for twins in sorted(kinds, key=lambda twins: -len(twins)):
        size = np.sort(twins.kind.size)
        slack = DIRECT.link_share * size + DIRECT.link_distance * size[2]
        for row in np.flatnonzero((abs(sizes - size) < slack).all(1)):
            if (turn := _turn(found[row], twins)) is not None:
                matrices = np.concatenate([found[row].matrices, twins.matrices @ turn])
                found[row] = Twins(found[row].kind, matrices)
                break
        else:
            found.append(twins)
            sizes = np.vstack([sizes, size])
    return found


def _turn(model: Twins, other: Twins) -> np.ndarray | None:
    """(4, 4) from the model's frame to the other kind's, if their surfaces then agree."""
    size = np.array(other.kind.size)
    limit = DIRECT.link_share * size.min() + DIRECT.link_distance * size.max()
    alike = (abs(abs(RENAMINGS) @ model.kind.size - size) < 2 * limit).all(1)
    if not len(turns := RENAMINGS[alike]):
        return None
    own, others = (triangles.spread(twins.corners, 100)[0] for twins in (model, other))
    there = other.local_distances((own @ turns.swapaxes(1, 2)).reshape(-1, 3))
    back = model.local_distances((others @ turns).reshape(-1, 3))
    misses = np.quantile(
        abs(np.hstack([there.reshape(-1, 100), back.reshape(-1, 100)])), 0.97, axis=1
    )
    if misses.min() > limit:
        return None
    # Of those that fit, the one that is most like a shift or a mirror image.
    relative = other.matrices[0, :3, :3] @ turns @ model.matrices[0, :3, :3].T
    change = 3 - relative.trace(0, 1, 2) + 10 * (misses > misses.min() + limit / 3)
    return pose(turns[change.argmin()], np.zeros(3))
