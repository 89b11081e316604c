"""Change a kind's primitive. Hand edits stay, and so does the pivot."""

from collections import deque
from contextlib import suppress

import bpy
import numpy as np
from bpy.types import Mesh
from numpy.typing import ArrayLike

from ...engine.errors import AissrError
from ...engine.primitives.base import Primitive
from ...engine.primitives.sliders import RESOLUTION, Slider
from ..store import naming
from ..store.arrays import axis_lengths, transformed, write_attribute
from ..store.kinds.handwork import has_drifted, has_own_normals
from ..store.kinds.meshes import has_own_layout, unwrap
from ..store.kinds.normals import has_note, note_normals
from ..store.kinds.pivots import pivot_frame
from ..store.kinds.shading import has_own_creases, set_normals, shade_smooth, smooth_faces
from ..store.kinds.state import State, has_sliders, read_points, read_state, write_points
from ..store.kinds.storage import base_of, frame_of, primitive_of, store
from ..store.kinds.transfer import same_points, same_topology, surface
from ..store.properties import UNIT, is_kind, is_local, kind_of
from .rebuilding import obstacle, rebuild
from .values import is_length, value_of, with_value

# These are by the mesh's `session_uid`.
_left_in_edit_mode: set[int] = set()  # its UVs and normals are out of date
_history: dict[int, deque[tuple[Primitive, np.ndarray]]] = {}  # with their frames, in Edit Mode


def get_slider(mesh: Mesh, slider: Slider) -> float | list[float]:
    if is_length(slider) and has_sliders(mesh):
        state = read_state(mesh)
        return value_of(state.primitive, slider, axis_lengths(state.frame))
    return value_of(primitive_of(mesh), slider, np.ones(3))


def set_slider(mesh: Mesh, slider: Slider, value: ArrayLike) -> None:
    """A value that gives no shape is left out, as is any for a mesh that cannot change."""
    if not (is_local(mesh) and has_sliders(mesh)) or (slider == RESOLUTION and obstacle(mesh)):
        return
    state = read_state(mesh)
    with suppress(AissrError):
        reshape(mesh, state, with_value(state.primitive, slider, value, axis_lengths(state.frame)))


def reshape(
    mesh: Mesh, state: State, primitive: Primitive, frame: np.ndarray | None = None
) -> np.ndarray:
    """Give the mesh this primitive in place of `state`'s, and return its new frame.
    Unless that is given, it holds the pivot still.

    A grid of another topology replaces the faces, unless that would lose the user's work. Then the
    vertices that are there move onto the new surface.
    """
    if frame is None:
        pivot = kind_of(mesh).joint
        old, new = (pivot_frame(p.deformation, pivot) for p in (state.primitive, primitive))
        frame = state.frame @ old @ np.linalg.inv(new)
    _claim_normals(mesh)
    before, grid = state.base.grid(), primitive.grid()
    alike = same_topology(before, grid)
    if not alike and not obstacle(mesh):
        rebuild(mesh, state, primitive, frame)
        return frame
    base, unit = state.base, state.unit
    if alike and not mesh.is_editmode and same_points(unit, before[0]):
        base, unit = primitive, grid[0]
        write_attribute(mesh, UNIT, unit)
    baked = surface(primitive, base, unit)
    moved = transformed(frame, baked) + state.edits
    if mesh.is_editmode:
        history = _history.setdefault(mesh.session_uid, deque(maxlen=2000))
        history += [(primitive_of(mesh), frame_of(mesh)), (primitive, frame)]
    write_points(mesh, np.where(state.own[:, None], moved, state.positions), baked)
    store(mesh, primitive, frame, base)
    _refresh(mesh, primitive)
    return frame


def follow_undo() -> None:
    """An undo in Edit Mode takes back the vertices alone. Find the primitive for them."""
    for mesh in bpy.data.meshes:
        if mesh.is_editmode and mesh.session_uid in _history and has_sliders(mesh):
            base, (_, unit, baked) = base_of(mesh), read_points(mesh)
            unit, baked = (points[:: len(points) // 200 + 1] for points in (unit, baked))
            misses = []
            known = [(primitive_of(mesh), frame_of(mesh)), *reversed(_history[mesh.session_uid])]
            for primitive, _ in known:
                misses.append(abs(surface(primitive, base, unit) - baked).sum())
                if misses[-1] <= 1e-6 * abs(baked).sum():
                    break
            primitive, frame = known[np.argmin(misses)]
            store(mesh, primitive, frame, base)
            _refresh(mesh, primitive)


def refresh_after_edit_mode() -> float | None:
    """A timer, since Python cannot set custom normals in Edit Mode."""
    meshes = {mesh.session_uid: mesh for mesh in bpy.data.meshes}
    for uid in list(_left_in_edit_mode):
        if not (mesh := meshes.get(uid)) or not is_kind(mesh) or not has_sliders(mesh):
            _left_in_edit_mode.remove(uid)
        elif not mesh.is_editmode:
            state = read_state(mesh)
            _refresh(mesh, state.primitive)
            if not same_topology(state.base.grid(), state.primitive.grid()) and not obstacle(mesh):
                rebuild(mesh, state, state.primitive, state.frame)
    return 0.25 if _left_in_edit_mode else None


def _claim_normals(mesh: Mesh) -> None:
    """Normals without a checksum can be judged only before the vertices move."""
    if has_note(mesh) or not mesh.has_custom_normals:
        return
    if mesh.is_editmode:
        next(
            o for o in bpy.data.objects if o.data == mesh and o.mode == "EDIT"
        ).update_from_editmode()
    if has_own_normals(mesh):
        if not has_drifted(mesh):
            return
        spare = mesh.copy()  # in case it was the user who blurred them
        spare.name = naming.unique(f"{mesh.name}_OldNormals", bpy.data.meshes)
        spare.use_fake_user = True
    note_normals(mesh)


def _refresh(mesh: Mesh, primitive: Primitive) -> None:
    """Update the UVs and the shading, unless the user has taken them over."""
    if mesh.is_editmode:
        _left_in_edit_mode.add(mesh.session_uid)
        if not bpy.app.timers.is_registered(refresh_after_edit_mode):
            bpy.app.timers.register(refresh_after_edit_mode)
        return
    _left_in_edit_mode.discard(mesh.session_uid)
    if not (own_layout := has_own_layout(mesh)):
        unwrap(mesh, primitive)
    if mesh.has_custom_normals and smooth_faces(mesh).all() and not has_own_normals(mesh):
        if own_layout or has_own_creases(mesh):
            set_normals(mesh)
        else:
            shade_smooth(mesh, primitive.crease_angle)
