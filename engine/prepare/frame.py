"""A shape's own axes, so that the search sees it alike in any pose."""

import numpy as np
from scipy.spatial.transform import Rotation

from .config import PREPARE
from .rays import unit
from .surface import Surface


def own_frame(surface: Surface) -> np.ndarray:
    """(3, 3) a rotation whose columns are the axes: of the flat faces, or else the principal."""
    principal = np.linalg.eigh(np.cov(surface.points.T, bias=True))[1]
    frame = flat_frame(surface.normals[:1500], principal)
    local = surface.points @ frame
    local = local - local.mean(0)
    order = np.argsort(local.var(0))
    frame = (frame * np.where((local**3).sum(0) < 0, -1, 1))[:, order]
    frame[:, 0] *= np.linalg.det(frame)
    return Rotation.from_matrix(frame).as_matrix()


def flat_frame(normals: np.ndarray, principal: np.ndarray) -> np.ndarray:
    """(3, 3) the axes that most normals (N, 3) lie along, or else the principal ones."""
    normals = normals.astype(float)
    first, second = np.resize(normals, (2, PREPARE.frame_starts, 3))
    # A round top or a sheet fixes one axis only, so the principal axes break the tie.
    second = np.where(abs((first * second).sum(1, keepdims=True)) > 0.9, principal[:, 2], second)
    second = unit(np.cross(first, second))
    frames = np.concatenate(
        [np.eye(3)[None], principal[None], np.stack([first, second, np.cross(first, second)], 2)]
    )
    for sharpness in (8, 32, 32, 256, 256, 2048):
        cosines = normals @ frames  # (F, N, 3)
        pull = normals.T @ (cosines * np.exp(sharpness * (cosines**2 - 1)))
        left, _, right = np.linalg.svd(pull + 1e-3 * frames)
        frames = left @ right
    flat = (abs(normals @ frames).max(2) > np.cos(np.radians(PREPARE.flat_degrees))).mean(1)
    flat[:2] += 0.03, 0.02  # in a tie: the axes it came in, then the principal ones
    return frames[flat.argmax()] if flat.max() > PREPARE.flat_share else principal
