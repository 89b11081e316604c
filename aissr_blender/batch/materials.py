"""A file's meshes with their materials, for the collider files that hold the source."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import bmesh
import bpy
import numpy as np
from bpy.types import Mesh

from ...batch.converting.scenes import load_pieces
from ...engine.errors import AissrError
from ..read.merging import copy_meshes, triangle_mesh
from ..store.arrays import read
from .importing import import_file
from .strays import restore_strays


def source_meshes(
    source: Path, folder: Path, up: str | None, found: dict[str, Any], move: np.ndarray
) -> dict[str | None, list[Mesh]]:
    """Each owner's meshes after `move`. None owns the whole file. `found` is what reading gave."""
    owners = [name for shape in found["shapes"] for name, _ in shape["copies"]]
    if found.get("imported"):
        return _imported(source, folder, up, owners, move)
    if source.suffix.lower() == ".ply" and not (found["strays"] or move[:3, 3].any()):
        with suppress(AissrError):  # it has no colours then
            return _imported(source, folder, up, owners, move)
    return _cleaned(
        {
            name: [triangle_mesh("Source", piece.placed(), piece.triangles)]
            for name, piece in load_pieces(found["shapes"], move)
            if len(piece.triangles)
        }
    )


def _imported(
    source: Path, folder: Path, up: str | None, owners: list[str | None], move: np.ndarray
) -> dict[str | None, list[Mesh]]:
    imported = import_file(source, folder, up, with_looks=True)
    for image in bpy.data.images:
        with suppress(RuntimeError):  # its file is missing
            if image.source == "FILE" and not image.packed_file:
                image.pack()
    named = {obj.name: [obj] for obj in imported.objects}
    groups = {owner: named[owner] if owner else imported.objects for owner in owners}
    return _cleaned({name: copy_meshes(own, move @ imported.turn) for name, own in groups.items()})


def _cleaned(meshes: dict[str | None, list[Mesh]]) -> dict[str | None, list[Mesh]]:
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
