"""Write a geometry into a mesh, and read it back.

Beside its position, each vertex stores where it comes from (a point of the cube, or of a free-form
mesh at unit size) and where the formulas last put it. A *frame* is the (4, 4) matrix from the
formulas' space into the mesh's; whatever it does not explain is a hand edit.
"""

from typing import Any

import bpy
import numpy as np

from ...engine.meshes.cube import cube_grid
from ...engine.meshes.uvs import cube_uvs, projected_uvs
from ...engine.primitives import superquadric
from ...engine.primitives.base import Primitive as Geometry
from ...engine.primitives.free_form import FreeForm
from ...engine.primitives.superquadric import Superquadric
from .. import naming
from ..arrays import checksum, read, transformed, write
from ..properties import FORMAT_VERSION
from .shading import weighted_normals

UNIT, BAKED = ".aissr_unit", ".aissr_baked"
UV_MAP = "UVMap"
FLIPPED_QUAD = [0, 3, 2, 1]
PLAIN = (1.0, 1.0, 0.0, 0.0, 0.0, 0.0)  # the six numbers that only a superquadric uses


def new_mesh(name: str, geometry: Geometry, frame: np.ndarray, joint: str = "NONE") -> Any:
    mesh: Any = bpy.data.meshes.new(name)
    naming.give(mesh, mesh.name)
    mesh.aissr.joint = joint
    fill(mesh, geometry, frame)
    return mesh


def fill(
    mesh: Any, geometry: Geometry, frame: np.ndarray, edits: Any = 0.0, flat: bool = False
) -> None:
    """Replace the mesh's vertices and faces. `edits` (V, 3) are added to the positions."""
    baked, faces = geometry.mesh()
    if np.linalg.det(frame) < 0:
        faces = np.roll(faces[:, ::-1], 1, axis=1)  # as Blender flips a face
    mesh.clear_geometry()
    mesh.vertices.add(len(baked))
    mesh.loops.add(faces.size)
    mesh.polygons.add(len(faces))
    write(mesh.vertices, "co", transformed(frame, baked) + edits)
    write(mesh.loops, "vertex_index", faces, np.int32)
    write(mesh.polygons, "loop_start", np.arange(0, faces.size, faces.shape[1]), np.int32)
    mesh.update(calc_edges=True)

    kind = mesh.aissr
    kind.version, kind.type, kind.shape = FORMAT_VERSION, geometry.type, shape_of(geometry)
    kind.frame = frame.ravel()
    kind.grid = geometry.resolution if isinstance(geometry, Superquadric) else 1
    unit = geometry.vertices if isinstance(geometry, FreeForm) else cube_grid(kind.grid)[0]
    for name, values in ((UNIT, np.asarray(unit)), (BAKED, baked)):
        write(mesh.attributes.new(name, "FLOAT_VECTOR", "POINT").data, "vector", values)
    mesh.uv_layers.new(name=UV_MAP, do_init=False)
    unwrap(mesh)
    if flat or (kind.grid <= 2 and kind.type != FreeForm.type):  # too coarse to have a bevel
        mesh.shade_flat()
    else:
        mesh.shade_smooth()
        set_normals(mesh)


def unwrap(mesh: Any) -> None:
    """Lay out the UVs of a mesh whose faces are still those that `fill` made."""
    positions = read(mesh.vertices, "co", 3).astype(float)
    if mesh.aissr.type == FreeForm.type:
        uvs = projected_uvs(positions, faces_of(mesh))
    else:
        uvs = cube_uvs(positions, mesh.aissr.grid)
        flipped = faces_of(mesh)[:, 1] != cube_grid(mesh.aissr.grid)[1][:, 1]
        uvs[flipped] = uvs[flipped][:, FLIPPED_QUAD]
        if flipped.all():
            uvs[..., 0] = 1 - uvs[..., 0]
    # Writing through `uv_layers` would also change copies of the mesh, and the undo history.
    write(mesh.attributes[UV_MAP].data, "vector", uvs)
    mesh.aissr.layout = _layout(mesh)


def has_own_layout(mesh: Any) -> bool:
    """Whether the user has changed the faces or the UVs."""
    return UV_MAP not in mesh.uv_layers or _layout(mesh) != mesh.aissr.layout


def _layout(mesh: Any) -> str:
    """Flipping faces, as applying a negative scale does, leaves it the same."""
    corners = read(mesh.loops, "vertex_index", 1, np.int32)
    sizes = read(mesh.polygons, "loop_total", 1, np.int32)
    order = np.lexsort((corners, np.repeat(np.arange(len(sizes)), sizes)))
    counts = np.array([len(mesh.vertices), len(mesh.edges)], np.int32)
    return checksum(counts, corners[order], read(mesh.uv_layers[UV_MAP].uv, "vector", 2)[order])


def faces_of(mesh: Any) -> np.ndarray:
    """(F, K), for a mesh whose faces all have K corners."""
    return read(mesh.loops, "vertex_index", 1, np.int32).reshape(len(mesh.polygons), -1)


def set_normals(mesh: Any) -> None:
    mesh.normals_split_custom_set_from_vertices(weighted_normals(mesh).tolist())


def shape_of(geometry: Geometry) -> np.ndarray:
    """The nine numbers of `engine.superquadric`, for any type."""
    if isinstance(geometry, Superquadric):
        return geometry.shape
    return np.array([*geometry.size, *PLAIN])


def surface(type: str, shape: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """Where the formulas put unit points (N, 3), which subdividing may have moved off the cube."""
    if type != Superquadric.type:
        return unit * shape[superquadric.SIZE]
    reach = abs(unit).max(axis=1, keepdims=True)
    return superquadric.surface(np, shape, unit / reach.clip(1e-9))
