"""One target's files, for the panel and the batch alike."""

import tempfile
from collections.abc import Container
from pathlib import Path

from bpy.types import Mesh

from ...engine.colliders.bodies import Body
from ...engine.colliders.mjcf import mjcf
from ...engine.colliders.targets import COLLIDERS
from ...engine.colliders.urdf import urdf
from ..store import naming
from .games import write_godot, write_unreal
from .physics import write_physics
from .stage import new_stage

WITH_SOURCE = {"unreal": write_unreal, "godot": write_godot, "blender": write_physics}


def collider_files(
    target: str,
    stem: str,
    bodies: list[Body],
    sources: dict[str, list[Mesh]],
    taken: Container[str] = (),
) -> dict[str, bytes]:
    """Their contents, by what follows `stem` in their names.

    `sources` has the meshes that show each body, by its name and in the colliders' space.
    `taken` are the endings that URDF's meshes must not use.
    """
    suffix = COLLIDERS[target]
    if target == "mujoco":
        return {suffix: mjcf(stem, bodies)}
    if target == "urdf":
        return urdf(stem, bodies, taken)
    named: dict[str, tuple[Body, list[Mesh]]] = {}
    names = [naming.stem(body.name) for body in bodies]
    for name, body in zip(names, bodies, strict=True):
        if name.rpartition("_")[0] in names:  # Chair_01 would get Chair's second collider
            name += "_Body"
        named[naming.unique(name, named)] = body, sources.get(body.name, [])
    with tempfile.TemporaryDirectory() as folder, new_stage(next(iter(named))) as stage:
        path = Path(folder, f"colliders{suffix}")
        WITH_SOURCE[target](stage, named, path)
        return {suffix: path.read_bytes()}
