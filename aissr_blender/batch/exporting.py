"""Write parts in each format, so that twins share their mesh wherever the format can say so."""

from pathlib import Path
from typing import Any

import bpy

from ...engine.errors import AissrError
from .importing import operator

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


def export(collection: bpy.types.Collection, name: str, path: Path) -> None:
    """The scene must hold nothing else, and is of no use afterwards."""
    if name == "usd":
        _make_instances(collection)
    exporter, options = EXPORTERS[name]
    if name == "glb" and _can_choose(exporter, "export_materials", "VIEWPORT"):
        options = options | {"export_materials": "VIEWPORT"}  # the same colours in half the time
    operator(exporter)(filepath=str(path), **options)


def _can_choose(exporter: str, option: str, value: str) -> bool:
    return value in operator(exporter).get_rna_type().properties[option].enum_items


def _make_instances(collection: bpy.types.Collection) -> None:
    """USD's exporter copies the mesh of a linked duplicate, but not of a collection instance."""
    prototypes: dict[Any, bpy.types.Collection] = {}
    for part in list(collection.objects):
        mesh: Any = part.data
        name, pose = part.name, part.matrix_basis.copy()
        bpy.data.objects.remove(part)
        if mesh not in prototypes:
            prototypes[mesh] = bpy.data.collections.new(mesh.name)
            prototypes[mesh].objects.link(bpy.data.objects.new(mesh.name, mesh))
        instance = bpy.data.objects.new(name, None)
        instance.instance_type, instance.instance_collection = "COLLECTION", prototypes[mesh]
        instance.matrix_basis = pose
        collection.objects.link(instance)
