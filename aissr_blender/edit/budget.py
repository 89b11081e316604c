"""Share a budget of triangles among kinds, by their resolutions."""

import numpy as np
from bpy.types import Mesh

from ...engine.meshes import triangles
from ...engine.primitives.base import Primitive
from ...engine.primitives.sliders import RESOLUTION
from ..store.kinds.state import read_state
from ..store.kinds.storage import primitive_of
from ..store.kinds.transfer import nearest
from .rebuilding import obstacle
from .sliders import set_slider
from .values import with_value

STEPS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32)  # the resolutions that a budget picks from
FINEST = 48  # of the mesh that stands for the true surface
SAMPLES = 500


def triangle_count(mesh: Mesh) -> int:
    return int(len(mesh.loops) - 2 * len(mesh.polygons))


def spend_budget(twins: dict[Mesh, int], budget: int) -> int:
    """Set each mesh's resolution, given its number of parts. Returns the triangles in all.

    Each step buys the most accuracy a triangle, so boxes stay coarse and round parts get the rest.
    """
    free = [
        mesh for mesh in twins if RESOLUTION in primitive_of(mesh).sliders and not obstacle(mesh)
    ]
    fixed = sum(triangle_count(mesh) * n for mesh, n in twins.items() if mesh not in free)
    costs, errors = np.zeros((2, len(free), len(STEPS)))
    for row, mesh in enumerate(free):
        costs[row], errors[row] = twins[mesh] * _trade_off(mesh, budget // twins[mesh])
    rows, chosen = np.arange(len(free)), np.zeros(len(free), int)
    while free:
        extra = costs - costs[rows, chosen, None]
        affordable = (extra > 0) & (extra <= budget - fixed - costs[rows, chosen].sum())
        gains = affordable * (errors[rows, chosen, None] - errors) / extra.clip(1)
        if gains.max() <= 0:
            break
        row, step = np.unravel_index(gains.argmax(), gains.shape)
        chosen[row] = step
    for mesh, index in zip(free, chosen, strict=True):
        set_slider(mesh, RESOLUTION, STEPS[index])
    return fixed + int(costs[rows, chosen].sum())


def _trade_off(mesh: Mesh, most: int) -> np.ndarray:
    """(2, steps): the triangles, and the squared distance from the true surface summed over its
    area. The steps after the first with over `most` triangles repeat that one."""
    state = read_state(mesh)
    state.absorb_scale()
    meshes = []
    for resolution in STEPS:
        meshes.append(_unit_sized(state.primitive, resolution))
        if len(meshes[-1][1]) > most:
            break
    vertices, faces = _unit_sized(state.primitive, min(2 * resolution, FINEST))
    points = triangles.spread(vertices[faces], SAMPLES)[0]
    weight = triangles.areas(vertices[faces]).sum() * max(state.primitive.size) ** 4 / SAMPLES
    rows = [(len(m[1]), weight * ((nearest(m, points)[0] - points) ** 2).sum()) for m in meshes]
    return np.transpose(rows + rows[-1:] * (len(STEPS) - len(rows)))


def _unit_sized(primitive: Primitive, resolution: int) -> triangles.Mesh:
    vertices, faces = with_value(primitive, RESOLUTION, resolution, np.ones(3)).mesh()
    return vertices / max(primitive.size), triangles.triangulate(faces)
