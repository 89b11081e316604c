"""A part's shape and place at one moment, and how points move when that changes."""

from typing import Any, NamedTuple

import numpy as np

from ...engine.primitives.deformation import Deformation
from ...engine.primitives.superquadric import BEND, SIZE, TAPER, deform
from ..arrays import checksum, read, transformed
from ..kinds.state import has_sliders, read_state
from ..transforms import world_of

SNAP = (
    0.25  # a region that stops this near an end of its part, in half-sizes, counts as reaching it
)
_kinds: dict[int, tuple[Any, np.ndarray, np.ndarray]] = {}  # each mesh's last shape and frame


class Pose(NamedTuple):
    shape: np.ndarray  # (9,) the numbers of `engine.superquadric`
    matrix: np.ndarray  # (4, 4) from the formulas' space to the root's

    @classmethod
    def load(cls, numbers: Any) -> "Pose":
        values = np.array(numbers, float)
        return cls(values[:9], values[9:].reshape(4, 4))


def pose_numbers(part: Any, root: Any) -> tuple[float, ...]:
    """A part's pose as a .blend stores it, so that an unchanged one compares equal."""
    shape, frame = _shape_and_frame(part.data)
    numbers = np.concatenate([shape, (to_root(part, root) @ frame).ravel()])
    return tuple(numbers.astype(np.float32).tolist())


def to_root(part: Any, root: Any) -> np.ndarray:
    if root and part.parent == root and not part.constraints:  # exact, wherever the root is
        return np.array(part.matrix_parent_inverse) @ np.array(part.matrix_basis)
    return np.linalg.pinv(world_of(root)) @ world_of(part)


def _shape_and_frame(mesh: Any) -> tuple[np.ndarray, np.ndarray]:
    kind = mesh.aissr
    if not has_sliders(mesh):
        return np.array(kind.shape), np.reshape(kind.frame, (4, 4))
    vertices = mesh.is_editmode or checksum(read(mesh.attributes["position"].data, "vector", 3))
    seen = kind.shape[:], kind.frame[:], vertices
    if _kinds.get(mesh.session_uid, [None])[0] != seen:
        state = read_state(mesh)
        _kinds[mesh.session_uid] = seen, state.shape, state.frame
    return _kinds[mesh.session_uid][1:]


class Grip:
    """Points as a part holds them: each at a place in its box, and at an offset from that.

    Resizing and tapering move the place, and leave the offset alone. So a plate that is made
    thicker does not fling away what lies on it.
    """

    def __init__(self, pose: Pose, points: np.ndarray, own: np.ndarray | None = None) -> None:
        """`own` (N,) marks the points (N, 3) that make up the part's region."""
        straight = _straightened(pose.shape, transformed(np.linalg.pinv(pose.matrix), points).T)
        size = pose.shape[SIZE, None]
        place = straight / size
        place[:2] /= 1 + pose.shape[TAPER, None] * place[2].clip(-1, 1)
        if own is not None and own.any():
            # A leg's part reaches into the top. The real leg must stay put where the part does.
            ends = (place[:, own].min(axis=1), -place[:, own].max(axis=1))
            low, high = (-np.where(end < SNAP - 1, end, -1).clip(-1)[:, None] for end in ends)
            place = (place + low) * 2 / (low + high) - 1
        self._place = place.clip(-1, 1).astype(np.float32)  # (3, N)
        self._offset = (straight - _sized(pose.shape, self._place)).astype(np.float32)

    def at(self, pose: Pose) -> np.ndarray:
        """The points (N, 3) when the part has this pose."""
        shape = pose.shape.astype(np.float32)
        points = _sized(shape, self._place) + self._offset
        if shape[BEND].any():
            shape[:2], shape[TAPER] = 1, 0
            points = np.array(deform(np, shape, points[0], points[1], points[2] / shape[2]))
        return transformed(pose.matrix.astype(np.float32), points.T)


def _sized(shape: np.ndarray, place: np.ndarray) -> np.ndarray:
    """(3, N): with the size and the taper, and with no bend."""
    unbent = shape.copy()
    unbent[BEND] = 0
    return np.array(deform(np, unbent, *place))


def _straightened(shape: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(3, N), with the bend undone."""
    return Deformation(shape[SIZE], shape[TAPER], shape[BEND]).straightened(points.T).T
