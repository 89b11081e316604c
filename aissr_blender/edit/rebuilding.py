"""Give a kind the faces of another grid."""

import json

import bpy
import numpy as np
from bpy.types import Mesh

from ...engine.primitives.base import Primitive
from ..store.kinds.handwork import handwork
from ..store.kinds.meshes import fill
from ..store.kinds.shading import is_flat_by_hand
from ..store.kinds.state import State, has_sliders
from ..store.kinds.storage import dumps, loads
from ..store.kinds.transfer import resampled
from ..store.kinds.version1 import at_resolution
from ..store.properties import is_local, kind_of
from .attachments import vertex_obstacle


def obstacle(mesh: Mesh) -> str:
    """Why the faces cannot change without losing the user's work. Empty if they can."""
    if not is_local(mesh):
        return "it is linked from another file"
    if not has_sliders(mesh):
        return "it was remeshed"
    if mesh.is_editmode:
        return "it is in Edit Mode"
    return handwork(mesh) or vertex_obstacle(obj for obj in bpy.data.objects if obj.data == mesh)


def rebuild(mesh: Mesh, state: State, primitive: Primitive, frame: np.ndarray) -> None:
    """Moved vertices carry over, and come back whole when the grid that they were on does."""
    tolerance = 1e-5 * abs(state.positions).max()
    source, edits = _noted_edits(mesh, state)
    if abs(resampled(edits, source, state.base) - state.edits).max() > tolerance:
        source, edits = state.base, np.where(abs(state.edits) > tolerance, state.edits, 0)
        kind_of(mesh).edits = json.dumps([dumps(source), edits.tolist()])
    flat = is_flat_by_hand(mesh, state.base.crease_angle)
    fill(mesh, primitive, frame, resampled(edits, source, primitive), flat)


def _noted_edits(mesh: Mesh, state: State) -> tuple[Primitive, np.ndarray]:
    if not kind_of(mesh).edits:
        return state.base, np.zeros_like(state.edits)
    source, edits = json.loads(kind_of(mesh).edits)
    primitive = loads(source) if isinstance(source, str) else at_resolution(source)
    return primitive, np.array(edits)
