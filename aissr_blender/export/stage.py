"""A scene that lasts for one export, and leaves the user's file as it was."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Mesh, Object, Scene

from ...engine.colliders.bodies import Body, Collider, Convex
from ..read.merging import joined, triangle_mesh
from ..store.properties import mesh_of
from ..store.transforms import set_pose, transform_mesh

_MADE = ("objects", "meshes", "materials", "node_groups", "actions", "collections", "scenes")


class Stage:
    def __init__(self, scene: Scene, names: ExitStack, others: set[ID]) -> None:
        self.scene, self._names, self._others = scene, names, others
        self._meshes: dict[Convex, Any] = {}

    def add_source(self, name: str, body: Body, meshes: list[Mesh], move: np.ndarray) -> Object:
        """Copies of the meshes as one object. With none, the colliders stand in for them."""
        copies = [mesh.copy() for mesh in meshes] or [
            triangle_mesh(name, c.vertices, c.convex.triangles) for c in body.colliders
        ]
        obj = joined(copies, name, np.eye(4))
        if not np.array_equal(move, np.eye(4)):
            transform_mesh(mesh_of(obj), move)
        self.name(obj.data, name, bpy.data.meshes)
        return self.name(obj, name, bpy.data.objects)

    def add_collider(self, name: str, collider: Collider, mesh_name: str) -> Object:
        """Twins share a mesh."""
        convex = collider.convex
        if convex not in self._meshes:
            mesh = triangle_mesh(mesh_name, convex.vertices, convex.triangles)
            self._meshes[convex] = self.name(mesh, mesh_name, bpy.data.meshes)
        obj = bpy.data.objects.new(name, self._meshes[convex])
        set_pose(obj, collider.matrix)
        self.scene.collection.objects.link(obj)
        return self.name(obj, name, bpy.data.objects)

    def name(self, block: ID, name: str, blocks: Any) -> Any:
        """Engines go by exact names, so whatever else has this one lends it for the time."""
        holder = blocks.get((name, None))
        if holder in self._others:
            holder.name = f"aissr {holder.session_uid}"
            self._names.callback(setattr, holder, "name", name)
        block.name = name
        return block


@contextmanager
def new_stage(name: str) -> Iterator[Stage]:
    context = bpy.context
    before = _blocks()
    with ExitStack() as names, ExitStack() as stack:
        stack.callback(lambda: bpy.data.batch_remove(_blocks() - before))
        scene = bpy.data.scenes.new(name)
        scene.unit_settings.scale_length = context.scene.unit_settings.scale_length
        if window := context.window:  # which the glTF exporter goes by
            stack.callback(setattr, window, "view_layer", window.view_layer)
            stack.callback(setattr, window, "scene", window.scene)
            window.scene = scene
        stack.enter_context(context.temp_override(scene=scene, view_layer=scene.view_layers[0]))
        yield Stage(scene, names, before)


def _blocks() -> set[ID]:
    return {block for group in _MADE for block in getattr(bpy.data, group)}
