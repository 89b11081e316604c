"""A file's meshes with their materials, for the collider files that hold the source."""

import codecs
from contextlib import suppress
from pathlib import Path
from typing import Any

import bmesh
import bpy
import numpy as np

from ...batch.formats import ENGINE_INPUTS
from ...batch.mending import Mended, mend, restore_strays
from ...batch.shapes import load_shape
from ..arrays import read
from ..merging import copy_meshes, triangle_mesh
from .importing import import_file


def source_meshes(
    source: Path, folder: Path, up: str | None, shape: Path, owners: list[str | None]
) -> dict[str | None, list[Any]]:
    """Each owner's meshes where the parts are. None owns the whole file. `shape` is as read."""
    if source.suffix.lower() in ENGINE_INPUTS:
        vertices, triangles = load_shape(shape)
        meshes = [] if triangles is None else [triangle_mesh("Source", vertices, triangles)]
        return _cleaned({None: meshes})
    imported = import_file(_beside_its_textures(source, folder), up, with_looks=True)
    for image in bpy.data.images:
        with suppress(RuntimeError):  # its file is missing
            if image.source == "FILE" and not image.packed_file:
                image.pack()
    named = {obj.name: [obj] for obj in imported.objects}
    groups = {owner: named[owner] if owner else imported.objects for owner in owners}
    return _cleaned({owner: copy_meshes(own, imported.turn) for owner, own in groups.items()})


def _beside_its_textures(source: Path, folder: Path) -> Mended:
    """The mended copy has no materials beside it, so it is taken only where it must be."""
    file = mend(source, folder)
    with source.open("rb") as stream:
        marked = stream.read(3) == codecs.BOM_UTF8
    if source.suffix.lower() in (".obj", ".gltf") and not (marked or file.strays):
        return file._replace(path=source)
    return file


def _cleaned(meshes: dict[str | None, list[Any]]) -> dict[str | None, list[Any]]:
    """With no vertex that is not finite, and nothing else that would trip an exporter."""
    for mesh in (mesh for own in meshes.values() for mesh in own):
        restore_strays(vertices := read(mesh.vertices, "co", 3))
        if strays := np.flatnonzero(~np.isfinite(vertices).all(axis=1)).tolist():
            editing: Any = bmesh.new()
            editing.from_mesh(mesh)
            editing.verts.ensure_lookup_table()
            bmesh.ops.delete(editing, geom=[editing.verts[index] for index in strays])
            editing.to_mesh(mesh)
        mesh.validate()
    return meshes
