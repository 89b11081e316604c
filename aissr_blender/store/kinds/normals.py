"""Whose a kind's custom normals are.

Blender stores each one relative to the faces around its corner, so moving vertices and applying a
scale leave that data as it is. A checksum of it tells the add-on's normals from the user's.
"""

import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps

import bmesh
import bpy
import numpy as np
from bpy.types import BlendData, Mesh

from ..arrays import checksum, data_of, read, write
from ..properties import kind_of

ATTRIBUTE = "custom_normal"
_READABLE = bpy.app.version >= (4, 5, 0)
# Checksums compare only if they were taken in the same way.
_WAY = "raw" if _READABLE else f"{bpy.app.version_string} {platform.system()} {platform.machine()}"


def note_normals(mesh: Mesh) -> None:
    """They are the add-on's."""
    kind_of(mesh).normals = f"{_WAY}:{_checksum(mesh)}"


def has_note(mesh: Mesh) -> bool:
    return bool(kind_of(mesh).normals.startswith(f"{_WAY}:"))


def is_as_noted(mesh: Mesh) -> bool:
    return bool(kind_of(mesh).normals == f"{_WAY}:{_checksum(mesh)}")


@contextmanager
def scratch_copy(mesh: Mesh) -> Iterator[Mesh]:
    """It is outside the file, and never in Edit Mode. While a panel draws, it takes `write` but no
    assignments."""
    data: BlendData
    with bpy.data.temp_data() as data:
        copy: Mesh = data.meshes.new("Scratch")
        editing = bmesh.new()
        try:
            editing.from_mesh(mesh)
            editing.to_mesh(copy)
            yield copy
        finally:
            editing.free()
            data.meshes.remove(copy)


def remembered(judge: Callable[[Mesh], bool]) -> Callable[[Mesh], bool]:
    """Until the mesh changes. A scratch copy causes a redraw, so a panel would never rest."""
    known: dict[int, tuple[object, bool]] = {}

    @wraps(judge)
    def answer(mesh: Mesh) -> bool:
        kind, uid = kind_of(mesh), mesh.session_uid
        shape = checksum(read(mesh.vertices, "co", 3), read(mesh.corner_normals, "vector", 3))
        facts = shape, kind.version, kind.normals, kind.frame[:], mesh.has_custom_normals
        if uid not in known or known[uid][0] != facts:
            known[uid] = facts, judge(mesh)
        return known[uid][1]

    return answer


def _checksum(mesh: Mesh) -> str:
    if not mesh.has_custom_normals:
        return "none"
    if _READABLE and not mesh.is_editmode:
        if (attribute := mesh.attributes[ATTRIBUTE]).data_type != "INT16_2D":
            return "free"  # which the add-on never writes
        return checksum(read(data_of(attribute), "value", 2, np.int32))
    with scratch_copy(mesh) as copy:
        if _READABLE:
            return _checksum(copy)
        # Python cannot read the data here, but on fixed, flat faces the normals depend on it alone.
        write(copy.vertices, "co", np.random.RandomState(0).rand(len(copy.vertices), 3))
        write(copy.polygons, "use_smooth", np.zeros(len(copy.polygons)), bool)
        copy.update()
        return checksum(read(copy.corner_normals, "vector", 3))
