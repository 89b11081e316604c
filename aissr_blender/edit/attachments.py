"""What the user has hung on a part's pose, axes or vertices. Rebuilding it must move none of it."""

from collections.abc import Iterable, Iterator

import bpy
import numpy as np
from bpy.types import ID, Object

from ..store.arrays import to_blender
from ..store.transforms import MIRROR, set_pose

CHANNELS = ("location", "rotation", "scale")
# These modifiers give the same shape whichever way the object's axes point.
_AXIS_FREE = {
    *("BEVEL", "BOOLEAN", "COLLISION", "DECIMATE", "EDGE_SPLIT", "MASK", "SMOOTH", "SOLIDIFY"),
    *("SUBSURF", "TRIANGULATE", "WEIGHTED_NORMAL", "WELD", "WIREFRAME"),
}
# These store something for each vertex or face.
_PER_VERTEX = {
    *("CORRECTIVE_SMOOTH", "HOOK", "LAPLACIANDEFORM", "MESH_CACHE", "MESH_DEFORM", "MULTIRES"),
    *("PARTICLE_SYSTEM", "SURFACE_DEFORM"),
}
_BOUND_TO = {"SURFACE_DEFORM": "target", "MESH_DEFORM": "object"}


def vertex_obstacle(parts: Iterable[Object]) -> str:
    """Why these parts need the very vertices that they have. Empty if they do not."""
    own = set(parts)
    for obj in bpy.data.objects:
        if obj.parent in own and _rides_on_vertices(obj):
            return f"{obj.name} is attached to its vertices"
        for modifier in obj.modifiers:
            if obj in own and modifier.type in _PER_VERTEX:
                return f"it has the modifier {modifier.name}"
            if modifier.type in _BOUND_TO and getattr(modifier, _BOUND_TO[modifier.type]) in own:
                return f"{obj.name} is bound to its surface"
    return ""


def _rides_on_vertices(child: Object) -> bool:
    instanced = child.parent is not None and child.parent.instance_type in ("VERTS", "FACES")
    return instanced or child.parent_type in ("VERTEX", "VERTEX_3")


def pose_obstacle(part: Object, channels: tuple[str, ...] = CHANNELS) -> str:
    """Why new values in these channels would not hold. Empty if they would."""
    if any(curve.data_path.removeprefix("delta_").startswith(channels) for curve in _curves(part)):
        return "it is animated"
    return "it has a constraint" if part.constraints else ""


def axes_obstacle(part: Object, move: np.ndarray, users: set[ID]) -> str:
    """Why `move_axes` would change what is seen. `users` are the part's `ownership.dependents`."""
    turned = not np.allclose(move[:3, :3], np.eye(3), atol=1e-6)
    shifted = not np.allclose(move[:3, 3], 0, atol=1e-6 * part.dimensions.length)
    if not (turned or shifted):
        return ""
    if reason := pose_obstacle(part, ("scale",) if _only_flips_x(part, move) else CHANNELS):
        return reason
    for modifier in part.modifiers:
        if modifier.type not in _AXIS_FREE:
            return f"its modifier {modifier.name} goes by its axes"
    # A camera's focus goes by the origin alone.
    names = sorted(u.name for u in users if shifted or not isinstance(u, bpy.types.Camera))
    return f"{names[0]} depends on it" if names else ""


def move_axes(part: Object, move: np.ndarray) -> None:
    """Move the part's own space by `move` (4, 4), and leave its children where they are."""
    if np.allclose(move, np.eye(4), atol=1e-6 * min(part.dimensions.length, 1)):
        return
    before = np.array(part.matrix_basis)
    if _only_flips_x(part, move):
        part.scale.x *= -1
    else:
        set_pose(part, before @ move)
    hold_in_place(part.children, before, np.array(part.matrix_basis))


def hold_in_place(children: Iterable[Object], before: np.ndarray, after: np.ndarray) -> None:
    """Make up for their parent's move. Their own transforms and keyframes do not change."""
    back = to_blender(np.linalg.pinv(after) @ before)
    for child in children:
        if child.parent_type == "OBJECT":
            child.matrix_parent_inverse = back @ child.matrix_parent_inverse


def _only_flips_x(part: Object, move: np.ndarray) -> bool:
    return np.array_equal(move, MIRROR) and part.scale.x < 0 < min(part.scale.y, part.scale.z)


def _curves(obj: Object) -> Iterator[bpy.types.FCurve]:
    if not (animation := obj.animation_data):
        return
    yield from animation.drivers
    strips = (strip for track in animation.nla_tracks for strip in track.strips)
    for action in filter(None, [animation.action, *(strip.action for strip in strips)]):
        yield from getattr(action, "fcurves", ())  # before Blender 5
        for layer in getattr(action, "layers", ()):
            bags = (bag for strip in layer.strips for bag in strip.channelbags)
            yield from (curve for bag in bags for curve in bag.fcurves)
