"""Copies of what objects show, as one mesh object that keeps their materials and UVs."""

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ..store import naming
from ..store.arrays import read, write
from ..store.properties import BAKED, MOVES, REST, UNIT, kind_of
from ..store.transforms import set_pose, transform_mesh
from .reading import shown_by
from .sources import unhidden


def copy_meshes(objects: list[Object], move: np.ndarray) -> list[Mesh]:
    """A new mesh for each piece that has faces, in the order of `reading.read_objects`.

    Their vertices are in world space, and then moved.
    """
    meshes: dict[Object, list[tuple[Mesh, np.ndarray]]] = {obj: [] for obj in objects}
    with unhidden(objects) as depsgraph:
        for owner, shown, matrix in shown_by(objects, depsgraph):
            if shown.type == "POINTCLOUD":
                continue
            mesh = bpy.data.meshes.new_from_object(shown)
            if not mesh.polygons:
                bpy.data.meshes.remove(mesh)
                continue
            for index, slot in enumerate(shown.material_slots[: len(mesh.materials)]):
                mesh.materials[index] = slot.material and slot.material.original
            meshes[owner].append((mesh, matrix))
    for mesh, matrix in (piece for own in meshes.values() for piece in own):
        transform_mesh(mesh, move @ matrix)
        kind_of(mesh).version = 0
        for name in {UNIT, BAKED, REST, MOVES} & set(mesh.attributes.keys()):
            mesh.attributes.remove(mesh.attributes[name])
    return [mesh for own in meshes.values() for mesh, _ in own]


def triangle_mesh(name: str, vertices: np.ndarray, triangles: np.ndarray) -> Mesh:
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(vertices))
    mesh.loops.add(triangles.size)
    mesh.polygons.add(len(triangles))
    write(mesh.vertices, "co", vertices)
    write(mesh.loops, "vertex_index", triangles, np.int32)
    write(mesh.polygons, "loop_start", np.arange(0, triangles.size, 3), np.int32)
    mesh.update(calc_edges=True)
    mesh.shade_flat()
    return mesh


def joined(meshes: list[Mesh], name: str, matrix: np.ndarray) -> Object:
    """One object in the scene's collection, at `matrix`. It uses the meshes up."""
    context = bpy.context
    objects = [bpy.data.objects.new(name, mesh) for mesh in meshes]
    for obj in objects:
        context.scene.collection.objects.link(obj)
    if len(objects) > 1:
        context.view_layer.update()
        with acting_on(objects):
            bpy.ops.object.join()
        bpy.data.batch_remove(meshes[1:])
    for block in (objects[0], meshes[0]):
        naming.give(block, name)
    set_pose(objects[0], matrix)
    return objects[0]


def acting_on(objects: list[Object]) -> Any:
    """A context in which Blender's operators take these as the selection."""
    selection = dict.fromkeys(("selected_objects", "selected_editable_objects"), objects)
    return bpy.context.temp_override(active_object=objects[0], object=objects[0], **selection)  # type: ignore[arg-type]


def face_of_each_triangle(meshes: Iterable[Mesh]) -> list[np.ndarray]:
    sizes = (read(mesh.polygons, "loop_total", 1, np.int32) for mesh in meshes)
    return [np.repeat(np.arange(len(size)), size - 2) for size in sizes]
