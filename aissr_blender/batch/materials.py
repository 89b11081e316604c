"""A file's meshes with their materials, for the collider files that hold the source."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import bmesh
import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...batch.converting.scenes import load_pieces
from ...batch.converting.shapes import TO_Z_UP
from ...engine.errors import AissrError
from ..read.merging import copy_meshes, triangle_mesh
from ..store.arrays import read, write
from .gltf import near_copy
from .importing import GLTF, import_file
from .strays import restore_strays

Meshes = dict[str | None, list[Mesh]]  # by owner. None owns the whole file.


def source_meshes(
    source: Path, folder: Path, up: str | None, found: dict[str, Any], move: np.ndarray
) -> tuple[Meshes, list[Path]]:
    """The meshes after `move`, and the other files that they need. `found` is what reading gave."""
    path, names = source, None
    if collada := found.get("collada"):
        path, names, up = Path(collada["file"]), collada["names"], up or collada["up"]
    elif source.suffix.lower() in GLTF and not found.get("imported"):
        origin = -TO_Z_UP[up or "y"][:3, :3].T @ move[:3, 3]
        path, move = folder / "near.gltf", np.eye(4)
        names = near_copy(source, path, origin)
    elif not found.get("imported"):
        return _cleaned(_as_read(source, found, move)), []
    imported = import_file(path, folder, up, with_looks=True)
    textures = _pack_images(folder, [source.parent, *(file.parent for file in imported.needs)])
    groups: dict[str | None, list[Object]] = {None: imported.objects}
    for obj in imported.objects:
        groups[names[int(obj.name)] if names and obj.name.isdecimal() else obj.name] = [obj]
    owners = [name for shape in found["shapes"] for name, _ in shape["copies"]]
    meshes = {name: copy_meshes(groups.get(name, []), move @ imported.turn) for name in owners}
    return _cleaned(meshes), [*imported.needs, *textures]


def _as_read(source: Path, found: dict[str, Any], move: np.ndarray) -> Meshes:
    meshes: Meshes = {}
    for name, piece in load_pieces(found["shapes"], move):
        if len(piece.triangles):
            coloured = source.suffix.lower() == ".ply" and _coloured(source, piece.placed())
            meshes[name] = [coloured or triangle_mesh("Source", piece.placed(), piece.triangles)]
    return meshes


def _coloured(ply: Path, vertices: np.ndarray) -> Mesh | None:
    """Blender's reading of it, with the vertices that the engine found."""
    with suppress(AissrError):
        for mesh in copy_meshes(import_file(ply, ply.parent, None).objects, np.eye(4)):
            if len(mesh.vertices) == len(vertices):
                write(mesh.vertices, "co", vertices)
                mesh.update()
                return mesh
    return None


def _pack_images(scratch: Path, folders: list[Path]) -> list[Path]:
    """Gives their files. A copy in `scratch` has none beside it, so those are in `folders`."""
    files = []
    for image in bpy.data.images[:]:
        if image.source == "FILE" and not image.packed_file:
            path = Path(bpy.path.abspath(image.filepath, library=image.library).replace("\\", "/"))
            path = path.relative_to(scratch) if path.is_relative_to(scratch) else path
            places = [folder / name for name in (path, path.name) for folder in folders]
            files.append(file := next(filter(Path.is_file, places), places[0]))
            with suppress(RuntimeError):  # it is missing
                if image.type == "IMAGE" and file == path:
                    image.pack()
                else:  # an importer's placeholder cannot load a file
                    loaded = bpy.data.images.load(str(file), check_existing=True)
                    loaded.colorspace_settings.name = image.colorspace_settings.name
                    loaded.pack()
                    image.user_remap(loaded)
    return files


def _cleaned(meshes: Meshes) -> Meshes:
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
