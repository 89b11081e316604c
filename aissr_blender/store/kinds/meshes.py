"""Write a primitive into a mesh.

Beside its position, each vertex stores its coordinates in the primitive's grid, and where the
formulas last put it. A *frame* is the (4, 4) matrix from the formulas' space into the mesh's;
whatever it does not explain is a hand edit.
"""

import bpy
import numpy as np
from bpy.types import Mesh

from ....engine.primitives.base import Primitive
from .. import naming
from ..arrays import checksum, read, transformed, write, write_attribute
from ..properties import BAKED, UNIT, kind_of
from .shading import corner_faces, shade, shade_flat
from .storage import store

UV_MAP = "UVMap"


def new_mesh(name: str, primitive: Primitive, frame: np.ndarray, pivot: str = "NONE") -> Mesh:
    mesh = bpy.data.meshes.new(name)
    naming.give(mesh, mesh.name)
    kind_of(mesh).joint = pivot
    fill(mesh, primitive, frame)
    return mesh


def fill(
    mesh: Mesh,
    primitive: Primitive,
    frame: np.ndarray,
    edits: np.ndarray | float = 0.0,
    flat: bool = False,
) -> None:
    """Replace the mesh's vertices and faces. `edits` (V, 3) are added to the positions."""
    unit, faces = primitive.grid()
    baked, sizes = primitive.surface(unit), (faces >= 0).sum(axis=1)
    if np.linalg.det(frame) < 0:
        faces = np.roll(faces[:, ::-1], 1, axis=1)  # as Blender flips a face
    mesh.clear_geometry()
    mesh.vertices.add(len(baked))
    mesh.loops.add(sizes.sum())
    mesh.polygons.add(len(faces))
    write(mesh.vertices, "co", transformed(frame, baked) + edits)
    write(mesh.loops, "vertex_index", faces[faces >= 0], np.int32)
    write(mesh.polygons, "loop_start", sizes.cumsum() - sizes, np.int32)
    mesh.update(calc_edges=True)

    store(mesh, primitive, frame, primitive)
    write_attribute(mesh, UNIT, unit)
    write_attribute(mesh, BAKED, baked)
    mesh.uv_layers.new(name=UV_MAP, do_init=False)
    unwrap(mesh, primitive)
    if flat:
        shade_flat(mesh)
    else:
        shade(mesh, primitive.crease_angle)


def unwrap(mesh: Mesh, primitive: Primitive) -> None:
    """Lay out the UVs, if the mesh has the faces of the primitive's grid, flipped or not."""
    unit, faces = primitive.grid()
    sizes, owners = (faces >= 0).sum(axis=1), corner_faces(mesh)
    if len(unit) != len(mesh.vertices) or not np.array_equal(np.bincount(owners), sizes):
        return
    matches = faces[owners] == read(mesh.loops, "vertex_index", 1, np.int32)[:, None]
    if not matches.any(axis=1).all():
        return
    slots, starts = matches.argmax(axis=1), sizes.cumsum() - sizes
    uvs = primitive.uvs(read(mesh.vertices, "co", 3).astype(float))[owners, slots]
    if ((slots[starts + 1] - slots[starts]) % sizes != 1).all():  # it is mirrored
        uvs[:, 0] = 1 - uvs[:, 0]
    # Writing through `uv_layers` would also change copies of the mesh, and the undo history.
    write_attribute(mesh, UV_MAP, uvs)
    kind_of(mesh).layout = _layout(mesh)


def has_own_layout(mesh: Mesh) -> bool:
    """Whether the user has changed the faces or the UVs."""
    return UV_MAP not in mesh.uv_layers or _layout(mesh) != kind_of(mesh).layout


def _layout(mesh: Mesh) -> str:
    """Flipping faces, as applying a negative scale does, leaves it the same."""
    corners = read(mesh.loops, "vertex_index", 1, np.int32)
    order = np.lexsort((corners, corner_faces(mesh)))
    counts = np.array([len(mesh.vertices), len(mesh.edges)], np.int32)
    return checksum(counts, corners[order], read(mesh.uv_layers[UV_MAP].uv, "vector", 2)[order])
