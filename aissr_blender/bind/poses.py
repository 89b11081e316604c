"""A part's shape and place at one moment, and how points move when that changes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Mesh, Object

from ...engine.primitives.deformation import Deformation
from ..store.arrays import checksum, read_attribute, transformed
from ..store.kinds.state import has_sliders, read_state
from ..store.kinds.storage import frame_of, primitive_of
from ..store.properties import kind_of, mesh_of
from ..store.transforms import world_of

SNAP = (
    0.25  # a region that stops this near an end of its part, in half-sizes, counts as reaching it
)
_kinds: dict[int, tuple[object, Deformation, np.ndarray]] = {}  # each mesh's last, with its frame


class Pose(NamedTuple):
    deformation: Deformation
    matrix: np.ndarray  # (4, 4) from the primitive's space to the root's

    @classmethod
    def load(cls, numbers: Sequence[float]) -> "Pose":
        size, _, taper, bend, matrix = np.split(np.array(numbers, float), (3, 5, 7, 9))
        return cls(Deformation(size, taper, bend), matrix.reshape(4, 4))


def pose_numbers(part: Object, root: Object) -> tuple[float, ...]:
    """A part's pose as a .blend stores it, so that an unchanged one compares equal.

    Version 0.1 had the roundness after the size, and those two places are left unused.
    """
    (size, taper, bend), frame = _deformation_and_frame(mesh_of(part))
    numbers = np.concatenate([size, (0, 0), taper, bend, (to_root(part, root) @ frame).ravel()])
    return tuple(numbers.astype(np.float32).tolist())


def to_root(part: Object, root: Object) -> np.ndarray:
    if root and part.parent == root and not part.constraints:  # exact, wherever the root is
        return np.array(part.matrix_parent_inverse) @ np.array(part.matrix_basis)
    return np.linalg.pinv(world_of(root)) @ world_of(part)


def _deformation_and_frame(mesh: Mesh) -> tuple[Deformation, np.ndarray]:
    if not has_sliders(mesh):
        return primitive_of(mesh).deformation, frame_of(mesh)
    kind = kind_of(mesh)
    vertices = mesh.is_editmode or checksum(read_attribute(mesh, "position"))
    seen = kind.primitive, kind.shape[:], kind.frame[:], vertices
    if _kinds.get(mesh.session_uid, [None])[0] != seen:
        state = read_state(mesh)
        _kinds[mesh.session_uid] = seen, state.primitive.deformation, state.frame
    return _kinds[mesh.session_uid][1:]


class Grip:
    """Points as a part holds them: each at a place in its box, and at an offset from that.

    Resizing and tapering move the place, and leave the offset alone. So a plate that is made
    thicker does not fling away what lies on it.
    """

    def __init__(self, pose: Pose, points: np.ndarray, own: np.ndarray | None = None) -> None:
        """`own` (N,) marks the points (N, 3) that make up the part's region."""
        deformation = pose.deformation
        straight = deformation.straightened(transformed(np.linalg.pinv(pose.matrix), points)).T
        place = straight / deformation.size[:, None]
        place[:2] /= 1 + deformation.taper[:, None] * place[2].clip(-1, 1)
        if own is not None and own.any():
            # A leg's part reaches into the top. The real leg must stay put where the part does.
            ends = (place[:, own].min(axis=1), -place[:, own].max(axis=1))
            low, high = (-np.where(end < SNAP - 1, end, -1).clip(-1)[:, None] for end in ends)
            place = (place + low) * 2 / (low + high) - 1
        self._place = place.clip(-1, 1).astype(np.float32)  # (3, N)
        self._offset = (straight.T - deformation.tapered(self._place.T)).astype(np.float32)

    def at(self, pose: Pose) -> np.ndarray:
        """The points (N, 3) when the part has this pose."""
        deformation = Deformation(*(values.astype(np.float32) for values in pose.deformation))
        points = deformation.bent(deformation.tapered(self._place.T) + self._offset)
        return transformed(pose.matrix.astype(np.float32), points)
