"""Write parts in each format, so that twins share their mesh wherever the format can say so."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Mesh

from ...batch.converting.outputs import CUT
from ...engine.errors import AissrError
from ..store.properties import mesh_of
from .importing import operator
from .placing import add_root, place

# Each exporter's default axes are those that Blender's importer turns back.
EXPORTERS: dict[str, tuple[str, dict[str, Any]]] = {
    "blend": ("wm.save_as_mainfile", {"copy": True, "compress": True}),
    "fbx": ("export_scene.fbx", {"bake_anim": False, "use_mesh_modifiers": False}),
    "glb": ("export_scene.gltf", {"export_format": "GLB", "export_animations": False}),
    "obj": ("wm.obj_export", {}),
    "usd": ("wm.usd_export", {"use_instancing": True}),
}


def check_format(name: str) -> None:
    if name in EXPORTERS and not operator(EXPORTERS[name][0]):
        raise AissrError(f"this build of Blender has no {name.upper()} exporter")


def export(collection: Collection, name: str, path: Path, origin: np.ndarray) -> None:
    """The parts go about `origin`. The scene must hold nothing else, and is of no use after."""
    if name == "usd":
        _make_instances(collection)
    if origin.any() and name in ("fbx", "glb"):
        add_root(collection)
    exporter, options = EXPORTERS[name]
    if name == "glb" and _can_choose(exporter, "export_materials", "VIEWPORT"):
        options = options | {"export_materials": "VIEWPORT"}  # the same colours in half the time
    operator(exporter)(filepath=str(path), **options)
    if name == "obj":
        _check_obj([mesh_of(obj) for obj in collection.objects], path)
    if origin.any():
        place(path, origin)


def _check_obj(meshes: list[Mesh], path: Path) -> None:
    model, library = path.read_bytes(), path.with_suffix(".mtl").read_bytes()
    if model.count(b"\nf ") != sum(len(mesh.polygons) for mesh in meshes) or model[-1:] != b"\n":
        raise AissrError(CUT.format(".obj"))
    materials = {material for mesh in meshes for material in mesh.materials}
    if library.count(b"\nillum ") != len(materials) or library[-1:] != b"\n":
        raise AissrError(CUT.format(".mtl"))


def _can_choose(exporter: str, option: str, value: str) -> bool:
    return value in operator(exporter).get_rna_type().properties[option].enum_items


def _make_instances(collection: Collection) -> None:
    """USD's exporter copies the mesh of a linked duplicate, but not of a collection instance."""
    prototypes: dict[Any, Collection] = {}
    for part in list(collection.objects):
        mesh = mesh_of(part)
        name, pose = part.name, part.matrix_basis.copy()
        bpy.data.objects.remove(part)
        if mesh not in prototypes:
            prototypes[mesh] = bpy.data.collections.new(mesh.name)
            prototypes[mesh].objects.link(bpy.data.objects.new(mesh.name, mesh))
        instance = bpy.data.objects.new(name, None)
        instance.instance_type, instance.instance_collection = "COLLECTION", prototypes[mesh]
        instance.matrix_basis = pose
        collection.objects.link(instance)
