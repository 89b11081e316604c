"""Draw curves and their control points over the viewport, and find the one under the pointer."""

from collections.abc import Sequence

import gpu
import numpy as np
from bpy.types import Context
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

RADIUS, REACH = 5.5, 12  # of a point and of a click on it, in pixels at a UI scale of 1
LINE, POINT, ACTIVE = (0.1, 0.75, 1.0, 1.0), (1.0, 1.0, 1.0, 1.0), (1.0, 0.55, 0.05, 1.0)
OUTLINE = (0.0, 0.0, 0.0, 1.0)


def on_screen(context: Context, points: np.ndarray) -> np.ndarray:
    """(N, 3) in the world -> (N, 2) in the region. Those behind the viewer are far off it."""
    clip = np.insert(points, 3, 1, axis=1) @ np.array(context.region_data.perspective_matrix).T
    flat = np.where(clip[:, 3:] > 0, clip[:, :2] / clip[:, 3:].clip(1e-30), -1e3)
    return (flat + 1) / 2 * (context.region.width, context.region.height)


def point_at(context: Context, points: np.ndarray, pointer: Sequence[float]) -> int | None:
    gaps = np.hypot(*(on_screen(context, points) - pointer).T)
    return int(gaps.argmin()) if gaps.min() < REACH * context.preferences.system.ui_scale else None


def draw(
    context: Context,
    lines: list[np.ndarray],
    points: np.ndarray,
    arcs: np.ndarray,
    active: int,
    hovered: int | None,
) -> None:
    """A corner is a square, and an arc's point is round."""
    scale, size = context.preferences.system.ui_scale, (context.region.width, context.region.height)
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("ALPHA")
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.bind()
    shader.uniform_float("viewportSize", size)
    shader.uniform_float("lineWidth", 2 * scale)
    shader.uniform_float("color", LINE)
    for line in lines:
        batch_for_shader(shader, "LINE_STRIP", {"pos": line.tolist()}).draw(shader)

    turns = np.linspace(0, 2 * np.pi, 17)
    circle = np.column_stack([np.cos(turns), np.sin(turns)])
    rims = np.where(arcs[:, None, None], circle, 0.85 * circle / abs(circle).max(1)[:, None])
    fans = np.stack([0 * rims[:, 1:], rims[:, :-1], rims[:, 1:]], 2).reshape(len(points), -1, 2)
    radii = RADIUS * scale * np.where(np.arange(len(points)) == hovered, 1.4, 1)[:, None, None]
    centres = on_screen(context, points)[:, None]
    outer, inner = (2 * (centres + fans * r) / size - 1 for r in (radii + scale, radii))
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.bind()
    with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():  # type: ignore[attr-defined]
        gpu.matrix.load_identity()
        gpu.matrix.load_projection_matrix(Matrix.Identity(4))
        for corners, colour in ((outer, OUTLINE), (inner, POINT), (inner[active], ACTIVE)):
            shader.uniform_float("color", colour)
            batch_for_shader(shader, "TRIS", {"pos": corners.reshape(-1, 2).tolist()}).draw(shader)
    gpu.state.blend_set("NONE")
