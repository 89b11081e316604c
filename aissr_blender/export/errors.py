"""A copy of the source that shows, as colours, how far it lies from the parts."""

import bpy
import numpy as np
from bpy.types import Collection, Object
from mathutils.bvhtree import BVHTree

from ...engine.errors import AissrError
from ..read.merging import joined, triangle_mesh
from ..read.reading import read_objects
from ..read.sources import source_under, unhidden
from ..store import naming, palette
from ..store.arrays import checksum, read, transformed, write
from ..store.ownership import discard_materials
from ..store.properties import is_local, mesh_of, stored
from ..store.results import copies_of, mesh_facts, parts_of
from ..store.transforms import world_of
from ..view.viewing import present_in_place, switch_view
from .segments import is_expendable

# Lengths are shares of the source's diagonal.
STEP = 0.004  # the error is looked up once in each cell of this size, and a cloud's dots have it
LONGEST_EDGE = 0.012
MOST_TRIANGLES = 100_000  # beyond which no more are split
DOT = np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)])[
    [(0, 1, 2), (0, 3, 1), (0, 2, 3), (1, 3, 2)], :
]


def show_errors(result: Collection) -> None:
    """It measures the parts as they are now, and replaces an earlier copy."""
    (vertices, triangles), _ = source_under(result)
    with unhidden(parts_of(result)) as depsgraph:
        points, faces = read_objects(parts_of(result), depsgraph)
    finite = np.isfinite(vertices).all(1)
    if faces is None or not finite.any():
        raise AissrError("the parts have no faces, or the source has no points")
    diagonal = float(np.linalg.norm(np.ptp(vertices[finite], axis=0))) or 1.0
    tree = BVHTree.FromPolygons(points.tolist(), faces.tolist())
    if triangles is None:
        places = vertices[finite][_cells(vertices[finite], STEP * diagonal)[0]]
        corners = (places[:, None, None] + DOT * STEP * diagonal / 2).reshape(-1, 3, 3)
        places = places.repeat(len(DOT), 0)
    else:
        corners = _split(
            vertices[triangles[np.isfinite(vertices[triangles]).all((1, 2))]],
            LONGEST_EDGE * diagonal,
        )
        places = corners.mean(1)
    first, cell = _cells(places, STEP * diagonal)
    errors = np.array([tree.find_nearest(place)[3] for place in places[first].tolist()], float)
    hide_errors(result)
    copy = _coloured(result, corners, np.searchsorted(palette.ERRORS, errors / diagonal)[cell])
    stored(result).errors, stored(result).errors_stamp = copy, _stamp(copy)
    present_in_place(copy, result)


def errors_of(result: Collection) -> Object | None:
    copy = stored(result).errors
    return copy if copy and copy in copies_of(result) else None


def hide_errors(result: Collection) -> Object | None:
    """Delete the copy. One that the user has changed or uses becomes theirs, and is returned."""
    copy, stored(result).errors = errors_of(result), None
    if copy is None:
        return None
    if copy.visible_get():
        switch_view(result, "PARTS")
    unchanged = is_local(copy) and is_expendable(copy) and copy.data.users == 1
    if not unchanged or _stamp(copy) != stored(result).errors_stamp:
        return copy
    materials = mesh_of(copy).materials[:]
    copies = stored(result).copies
    copies.remove([each.object for each in copies].index(copy))
    bpy.data.batch_remove([copy, copy.data])
    discard_materials(materials)
    return None


def _coloured(result: Collection, corners: np.ndarray, bands: np.ndarray) -> Object:
    """Materials show in every viewport mode, which a colour attribute does not."""
    name = naming.unique(f"{stored(result).title}_Error", bpy.data.objects)
    origin = world_of(stored(result).root)
    vertices = transformed(np.linalg.pinv(origin), corners.reshape(-1, 3))
    mesh = triangle_mesh(name, vertices, np.arange(len(vertices)).reshape(-1, 3))
    for band, index in enumerate(palette.ERROR_COLOURS):
        mesh.materials.append(palette.new_material(f"{name}_{band + 1}", index))
    write(mesh.polygons, "material_index", bands, np.int32)
    return joined([mesh], name, origin)


def _stamp(copy: Object) -> str:
    slots = checksum(read(mesh_of(copy).polygons, "material_index", 1, np.int32))
    return repr((mesh_facts(mesh_of(copy)), slots, len(copy.vertex_groups)))


def _split(corners: np.ndarray, longest: float) -> np.ndarray:
    """Halve triangles (T, 3, 3) across their longest edges, so that each can have one colour."""
    while len(corners) < MOST_TRIANGLES:
        edges = np.linalg.norm(corners - np.roll(corners, -1, 1), axis=2)
        long = edges.max(1) > max(longest, edges.max(initial=0) / 2)
        if not long.any():
            break
        order = (edges[long].argmax(1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(corners[long], order[..., None], 1).swapaxes(0, 1)
        halves = np.stack([a, (a + b) / 2, c], 1), np.stack([(a + b) / 2, b, c], 1)
        corners = np.concatenate([corners[~long], *halves])
    return corners


def _cells(points: np.ndarray, size: float) -> tuple[np.ndarray, np.ndarray]:
    """The row of one point (N, 3) in each cell of a grid, and each point's cell (N,)."""
    keys = ((points - points.min(0)) / size).astype(np.int64) @ np.array([2**40, 2**20, 1])
    return np.unique(keys, return_index=True, return_inverse=True)[1:]
