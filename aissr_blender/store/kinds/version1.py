"""Part data of version 1: nine numbers and a resolution. It is read as it is, also from a linked
library, and becomes the current version when the part changes."""

from dataclasses import fields
from typing import Any

import bmesh
import numpy as np
from bpy.types import Mesh

from ....engine.meshes.cube import cube_grid
from ....engine.meshes.triangles import triangulate
from ....engine.primitives import PART_TYPES
from ....engine.primitives.base import Primitive
from ....engine.primitives.superquadric import Superquadric
from ..properties import UNIT, kind_of


def primitive_of(mesh: Mesh) -> Primitive:
    kind = kind_of(mesh)
    cls, shape = PART_TYPES[kind.type], np.array(kind.shape)
    known = dict(
        zip(("size", "exponents", "taper", "bend"), np.split(shape, (3, 5, 7)), strict=True)
    )
    known["resolution"] = kind.grid
    # Single precision may have rounded a number past its limit.
    values: dict[str, Any] = {
        s.field: np.clip(known[s.field], s.low, s.high) for s in cls.sliders if s.field in known
    }
    if "vertices" in (field.name for field in fields(cls)):
        for name, rows in zip(("vertices", "faces"), _unit_mesh(mesh), strict=True):
            values[name] = tuple(map(tuple, rows.tolist()))
    return cls(**values)


def _unit_mesh(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """A free-form part's vertices and faces were kept only in the mesh."""
    editing = bmesh.from_edit_mesh(mesh) if mesh.is_editmode else bmesh.new()
    if not mesh.is_editmode:
        editing.from_mesh(mesh)
    if not (editing.faces and (unit := editing.verts.layers.float_vector.get(UNIT))):
        return cube_grid(1)
    editing.verts.index_update()
    vertices = np.array([vertex[unit][:] for vertex in editing.verts])
    rows = [[vertex.index for vertex in face.verts] for face in editing.faces]
    if any(len(row) != 4 for row in rows):
        rows = [[loop.vert.index for loop in loops] for loops in editing.calc_loop_triangles()]
    faces = np.array(rows)
    mirrored = np.linalg.det(vertices[triangulate(faces)]).sum() < 0
    return vertices, faces[:, ::-1] if mirrored else faces


def at_resolution(resolution: int) -> Primitive:
    """Hand edits were noted with a resolution alone. This has the grid that it stood for."""
    return Superquadric((1.0, 1.0, 1.0), resolution=resolution)
