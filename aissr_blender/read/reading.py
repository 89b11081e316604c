"""Objects as the viewport shows them, as arrays in world space."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object

from ...engine.prepare.pieces import Piece, Shape, merge
from ..store.arrays import read

SURFACE_TYPES = {"MESH", "CURVE", "FONT", "SURFACE", "META"}


def read_objects(objects: Iterable[Object], depsgraph: Depsgraph) -> Shape:
    """The objects' evaluated geometry and instances as one shape. Refuses if there is none."""
    pieces = read_pieces(objects, depsgraph)
    return merge([piece for own in pieces.values() for piece in own])


def read_pieces(objects: Iterable[Object], depsgraph: Depsgraph) -> dict[Object, list[Piece]]:
    """Each object's pieces, in one pass over the scene. Instances share their arrays."""
    pieces: dict[Object, list[Piece]] = {obj: [] for obj in objects}
    known: dict[int, tuple[np.ndarray, np.ndarray]] = {}
    for owner, shown, matrix in shown_by(pieces, depsgraph):
        key = shown.data.as_pointer()
        if key not in known or shown.type != "MESH":
            known[key] = _arrays(shown)
        # The points of a mesh that only places instances are no cloud.
        if len(known[key][1]) or shown.instance_type != "VERTS":
            pieces[owner].append(Piece(matrix, *known[key]))
    return pieces


def shown_by(
    objects: Iterable[Object], depsgraph: Depsgraph
) -> Iterator[tuple[Object, Object, np.ndarray]]:
    """(owner, evaluated object, matrix) for each piece. The second is valid until the next."""
    wanted = dict.fromkeys(objects)
    seen = set()
    for instance in depsgraph.object_instances:
        shown = instance.object
        owner = (instance.parent if instance.is_instance else shown).original
        if owner not in wanted:
            continue
        seen.add(owner)
        # A curve or a text comes twice: as itself, and as the mesh that it evaluates to.
        if shown.type in ("MESH", "POINTCLOUD") and instance.show_self:
            yield owner, shown, np.array(instance.matrix_world)
    for owner in wanted:
        if owner not in seen and owner.type in (*SURFACE_TYPES, "POINTCLOUD"):  # it is hidden
            shown = owner.evaluated_get(depsgraph)
            yield owner, shown, np.array(shown.matrix_world)


def triangle_total(shape: Shape) -> int:
    return 0 if shape[1] is None else len(shape[1])


def _arrays(shown: Any) -> tuple[np.ndarray, np.ndarray]:
    no_triangles = np.zeros((0, 3), np.int32)
    if shown.type == "POINTCLOUD":
        return read(shown.data.attributes["position"].data, "vector", 3), no_triangles
    # `to_mesh` on an instance can free its original's mesh twice, so it is the last resort.
    convert = shown.type != "MESH" or (shown.mode == "EDIT" and not shown.is_from_instancer)
    mesh = shown.to_mesh() if convert else shown.data
    try:
        if mesh is None or not mesh.vertices or (mesh.edges and not mesh.polygons):  # a bare wire
            return np.zeros((0, 3), np.float32), no_triangles
        vertices = read(mesh.attributes["position"].data, "vector", 3)
        if len(mesh.loops) == 3 * len(mesh.polygons):
            return vertices, read(mesh.loops, "vertex_index", 1, np.int32).reshape(-1, 3)
        return vertices, read(mesh.loop_triangles, "vertices", 3, np.int32)
    finally:
        if convert:
            shown.to_mesh_clear()
