"""The source as a compound rigid body, in a .blend of its own."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh

from ...engine.colliders.bodies import Body
from ..store.arrays import translation
from ..store.properties import mesh_of
from .detaching import Copies, detach
from .stage import Stage

MARGIN = 0.0005  # as a share of the body's diagonal. Blender's 4 cm would close the gaps.
SUBSTEPS = 20  # twice Blender's default, with which thin parts sink into a floor


def write_physics(stage: Stage, bodies: dict[str, tuple[Body, list[Mesh]]], path: Path) -> None:
    bpy.ops.rigidbody.world_add()
    world = stage.scene.rigidbody_world
    world.collection = bpy.data.collections.new("Rigid Bodies")
    world.substeps_per_frame = SUBSTEPS

    def make_rigid(obj: Any, shape: str, margin: float) -> None:
        world.collection.objects.link(obj)  # which gives it a rigid body
        obj.rigid_body.collision_shape = "CONVEX_HULL" if shape == "hull" else shape.upper()
        obj.rigid_body.use_margin, obj.rigid_body.collision_margin = True, margin

    copies: Copies = {}
    for name, (body, meshes) in bodies.items():
        mass, centre, _ = body.inertia()
        points = np.concatenate([collider.vertices for collider in body.colliders])
        margin = MARGIN * float(np.linalg.norm(np.ptp(points, axis=0)))
        inward = translation(-centre)  # Blender takes the origin for the centre of mass
        source = stage.add_source(name, body, meshes, inward)
        detach(mesh_of(source), stage, copies)
        source.location = centre.tolist()
        make_rigid(source, "compound", margin)
        source.rigid_body.mass = mass
        for index, collider in enumerate(body.colliders):
            own = f"{name}_Collider_{index:02}"
            obj = stage.add_collider(own, collider._replace(matrix=inward @ collider.matrix), own)
            obj.parent, obj.display_type, obj.hide_render = source, "WIRE", True
            make_rigid(obj, collider.convex.shape, margin)
    stage.scene.view_layers[0].update()
    bpy.data.libraries.write(str(path), {stage.scene}, path_remap="ABSOLUTE", compress=True)
