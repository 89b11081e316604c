"""Keep each bound source in step with its parts."""

from typing import Any

import numpy as np
from bpy.types import Collection, Mesh, Object

from ...engine.meshes.cube import cube_grid
from ...engine.meshes.triangles import triangulate
from ..store.arrays import checksum, read, transformed
from ..store.kinds.storage import loads
from ..store.properties import (
    AISSR_Binding,
    AISSR_Handle,
    AISSR_Target,
    binding_of,
    is_part,
    stored,
)
from .keys import has_moves, key_of, note_moves, rest_of, track_key, write_key
from .poses import Grip, Pose, pose_numbers, to_root
from .weights import Surface, find_weights, pack, unpack

OWN = 0.3  # the weight from which a vertex is in a part's region


class Rig:
    """What an update needs, and can be worked out again from what the file stores."""

    def __init__(
        self, signature: str, rest: np.ndarray, rows: np.ndarray, poses: list[Pose]
    ) -> None:
        self.signature, self._count = signature, len(rest)
        weights = rows["weight"].astype(np.float32)
        weights /= np.bincount(rows["vertex"], weights)[rows["vertex"]]
        self._regions = []
        for index, pose in enumerate(poses):
            own = rows["part"] == index
            vertices, weight = rows["vertex"][own], weights[own]
            grip = Grip(pose, rest[vertices], weight >= OWN)
            self._regions.append((vertices, weight[:, None], grip, grip.at(pose)))

    def moves(self, changed: dict[int, Pose]) -> np.ndarray:
        """(V, 3), given the poses of the handles that are not as they were."""
        moves = np.zeros((self._count, 3), np.float32)
        for index, pose in changed.items():
            vertices, weight, grip, rest = self._regions[index]
            moves[vertices] += weight * (grip.at(pose) - rest)
        return moves


_rigs: dict[int, Rig] = {}  # by the result's `session_uid`, as is the next
_shown: dict[int, Any] = {}  # what its keys were last written for


def forget(rigs: bool) -> None:
    """After an undo a key may be out of date. After loading a file, the rigs are of no use."""
    _shown.clear()
    if rigs:
        _rigs.clear()


def release(result: Collection) -> None:
    _rigs.pop(result.session_uid, None)
    _shown.pop(result.session_uid, None)


def follow(result: Collection) -> None:
    """Write the shape keys, if a part has changed. A deleted part stays as it last was."""
    binding, root = binding_of(result), stored(result).root
    for target in binding.targets:
        track_key(target)
    targets = [target for target in binding.targets if key_of(target)]
    if not targets or any(target.object.data.is_editmode for target in targets):
        return
    poses = [pose_numbers(h.part, root) if _exists(h.part) else h.last[:] for h in binding.handles]
    state = poses, binding.blend, len(targets)
    if _shown.get(result.session_uid) == state:
        return
    rests = [rest_of(target) for target in targets]
    starts = np.cumsum([len(rest) for rest in rests])[:-1]
    written = None if all(map(has_moves, targets)) else _changed(binding)
    for handle, pose in zip(binding.handles, poses, strict=True):
        handle.last = pose
    rig = _rig(result, targets, rests)
    if written is not None:
        for target, own in zip(targets, np.split(rig.moves(written), starts), strict=True):
            note_moves(target, own)
    for target, own in zip(targets, np.split(rig.moves(_changed(binding)), starts), strict=True):
        write_key(target, own)
    _shown[result.session_uid] = state


def _changed(binding: AISSR_Binding) -> dict[int, Pose]:
    """The last poses of the handles that are not as they were at binding."""
    return {i: Pose.load(h.last) for i, h in enumerate(binding.handles) if h.last[:] != h.rest[:]}


def _exists(part: Object) -> bool:
    return is_part(part) and bool(part.users_collection)


def _rig(result: Collection, targets: list[AISSR_Target], rests: list[np.ndarray]) -> Rig:
    """The weights are found again when the source's vertices or the blend have changed."""
    binding = binding_of(result)
    poses = [Pose.load(handle.rest) for handle in binding.handles]
    signature = checksum(
        *rests, *(np.array(h.rest, float) for h in binding.handles), np.array(binding.blend)
    )
    rig = _rigs.get(result.session_uid)
    if rig and rig.signature == signature == binding.signature:
        return rig
    rest = np.concatenate(rests).astype(float)
    rest[~np.isfinite(rest).all(axis=1)] = 0
    if binding.signature != signature:
        starts = np.cumsum([0, *map(len, rests[:-1])])
        triangles = np.concatenate(
            [_triangles(t.object.data) + start for t, start in zip(targets, starts, strict=True)]
        )
        surfaces = [_rest_surface(handle, stored(result).root) for handle in binding.handles]
        binding.weights = pack(find_weights(rest, triangles, surfaces, binding.blend / 100))
        binding.signature = signature
    rig = _rigs[result.session_uid] = Rig(signature, rest, unpack(binding.weights), poses)
    return rig


def _rest_surface(handle: AISSR_Handle, root: Object) -> Surface:
    """The part's mesh, carried back to where it was at binding."""
    part, rest = handle.part, Pose.load(handle.rest)
    if not _exists(part) or not part.data.polygons:
        unit, faces = cube_grid(6)
        if handle.primitive:
            unit, faces = loads(handle.primitive).grid()
            unit = loads(handle.primitive).unit_surface(unit)
        vertices = transformed(rest.matrix, rest.deformation.apply(unit))
        return Surface((vertices, triangulate(faces)), rest.matrix)
    vertices = transformed(to_root(part, root), read(part.data.vertices, "co", 3))
    vertices = Grip(Pose.load(handle.last), vertices).at(rest)
    return Surface((vertices, _triangles(part.data)), rest.matrix)


def _triangles(mesh: Mesh) -> np.ndarray:
    return read(mesh.loop_triangles, "vertices", 3, np.int32)
