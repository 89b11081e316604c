"""The source with its colliders, named so that a game engine's importer knows them."""

import re
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Mesh

from ...engine.colliders.bodies import Body, Collider
from .stage import Stage

UNREAL_PREFIXES = {"box": "UBX", "sphere": "USP", "capsule": "UCP"}  # the rest are UCX
# A source whose own name has one of these would not be imported as a plain mesh.
_UNREAL_HINT = re.compile(r"(UCX|UBX|USP|UCP|MCDCX)_", re.IGNORECASE)
_GODOT_HINT = re.compile(
    r"\$|[-_](?=(noimp|(conv)?col(only)?|occ(only)?|navmesh|rigid|vehicle|wheel)[\d_ ]*$)",
    re.IGNORECASE,
)


def write_unreal(stage: Stage, bodies: dict[str, tuple[Body, list[Mesh]]], path: Path) -> None:
    for title, (body, meshes) in bodies.items():
        name = _UNREAL_HINT.sub(r"\1-", title)
        stage.add_source(name, body, meshes, np.eye(4))
        for index, collider in enumerate(body.colliders):
            own = f"{UNREAL_PREFIXES.get(collider.convex.shape, 'UCX')}_{name}_{index:02}"
            # With the pose in its vertices, no import setting can part it from the source.
            baked = Collider(replace(collider.convex, vertices=collider.vertices), np.eye(4))
            stage.add_collider(own, baked, own)
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        bake_anim=False,
        mesh_smooth_type="FACE",
        path_mode="COPY",
        embed_textures=True,
    )


def write_godot(stage: Stage, bodies: dict[str, tuple[Body, list[Mesh]]], path: Path) -> None:
    for title, (body, meshes) in bodies.items():
        name = _GODOT_HINT.sub(" ", title)
        stage.add_source(name, body, meshes, np.eye(4))
        for index, collider in enumerate(body.colliders):
            own = f"{name}_{index:02}"
            stage.add_collider(f"{own}-convcolonly", collider, own)
    bpy.ops.export_scene.gltf(
        filepath=str(path), export_format="GLB", export_animations=False, use_active_scene=True
    )
