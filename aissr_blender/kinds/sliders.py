"""Change a kind's numbers. Hand edits stay, and so does the joint."""

from collections import deque
from typing import Any

import bpy
import numpy as np

from ...engine.primitives.superquadric import SIZE
from ..arrays import axis_lengths, read, transformed
from ..properties import is_local
from .joints import joint_frame
from .meshes import BAKED, has_own_layout, set_normals, surface, unwrap
from .state import State, has_sliders, read_points, read_state, write_points

SMALLEST = 1e-6
_left_in_edit_mode: set[int] = set()  # meshes whose normals and UVs are out of date
_history: dict[int, deque[tuple[Any, Any]]] = {}  # each mesh's shapes and frames in Edit Mode


def set_numbers(mesh: Any, which: slice, values: Any) -> None:
    """`which` is one of the slices of `engine.superquadric`. A size is a full size."""
    if not (is_local(mesh) and has_sliders(mesh)):
        return
    state = read_state(mesh)
    shape = state.shape.copy()
    shape[which] = values
    if which == SIZE:
        shape[SIZE] = shape[SIZE].clip(SMALLEST) / 2 / axis_lengths(state.frame)
    reshape(mesh, state, shape)


def reshape(mesh: Any, state: State, shape: np.ndarray) -> np.ndarray:
    """Give the mesh these nine numbers, and return its new frame."""
    kind = mesh.aissr
    held = joint_frame(state.shape, kind.joint) @ np.linalg.inv(joint_frame(shape, kind.joint))
    frame = state.frame @ held
    baked = surface(kind.type, shape, state.unit)
    moved = transformed(frame, baked) + state.edits
    write_points(mesh, np.where(state.own[:, None], moved, state.positions), baked)
    before = (kind.shape[:], kind.frame[:])
    kind.shape, kind.frame = shape, frame.ravel()
    if mesh.is_editmode:
        history = _history.setdefault(mesh.session_uid, deque(maxlen=2000))
        history += [before] if before not in history else []
        history.append((kind.shape[:], kind.frame[:]))
        _refresh_later(mesh)
    else:
        refresh(mesh)
    return frame


def follow_undo() -> None:
    """An undo in Edit Mode takes back the vertices alone. Find the numbers that go with them."""
    meshes: Any = bpy.data.meshes
    for mesh in meshes:
        if mesh.is_editmode and mesh.session_uid in _history and has_sliders(mesh):
            unit, baked = (points[:: len(points) // 200 + 1] for points in read_points(mesh)[1:])
            kind = mesh.aissr
            known = [(kind.shape[:], kind.frame[:]), *_history[mesh.session_uid]]
            misses = [abs(surface(kind.type, np.array(s), unit) - baked).sum() for s, _ in known]
            kind.shape, kind.frame = known[np.argmin(misses)]
            _refresh_later(mesh)


def _refresh_later(mesh: Any) -> None:
    _left_in_edit_mode.add(mesh.session_uid)
    if not bpy.app.timers.is_registered(refresh_after_edit_mode):
        bpy.app.timers.register(refresh_after_edit_mode)


def refresh_after_edit_mode() -> float | None:
    """A timer, since Python cannot set custom normals in Edit Mode."""
    meshes = [mesh for mesh in bpy.data.meshes if mesh.session_uid in _left_in_edit_mode]
    _left_in_edit_mode.clear()
    for mesh in meshes:
        if mesh.is_editmode:
            _left_in_edit_mode.add(mesh.session_uid)
        elif BAKED in mesh.attributes:
            refresh(mesh)
    return 0.25 if _left_in_edit_mode else None


def refresh(mesh: Any) -> None:
    """Update the UVs and the normals, unless the user has taken them over."""
    if not has_own_layout(mesh):
        unwrap(mesh)
    if mesh.has_custom_normals and not is_creased(mesh):
        set_normals(mesh)


def is_creased(mesh: Any) -> bool:
    smooth = read(mesh.polygons, "use_smooth", 1, bool).all()
    return bool(not smooth or read(mesh.edges, "use_edge_sharp", 1, bool).any())
