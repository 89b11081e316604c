"""An Abstraction as Blender objects: an object a part, a mesh and a material a kind."""

from typing import Any

import bpy
import numpy as np

from ..engine.abstraction import Abstraction
from . import naming, palette
from .arrays import scaling, to_blender, translation
from .kinds.joints import find_joints, joint_frame
from .kinds.meshes import new_mesh, shape_of
from .properties import FORMAT_VERSION

MIRROR = scaling((-1, 1, 1))


def build(
    abstraction: Abstraction,
    name: str,
    *,
    parent: bpy.types.Collection | None = None,
    root: bool = True,
    flip_mirrored: bool = False,
) -> bpy.types.Collection:
    """Make a collection of the parts inside `parent`, which is the scene's own by default.

    With `root`, the parts are children of one empty that stands under the middle of the shape.
    Mirror twins have a negative scale, or with `flip_mirrored` a flipped mesh of their own.
    """
    name = naming.stem(name)
    collection = new_result(name, abstraction.fit, parent)
    origin = np.zeros(3)
    if root:
        origin = _foot(abstraction)
        add_root(collection, translation(origin), _diagonal(abstraction) / 8)

    # Kinds with a joint have their origin there, so that they also turn and scale about it.
    joints = find_joints(abstraction)
    for index, (geometry, joint) in enumerate(zip(abstraction.kinds, joints, strict=True)):
        twins = [(i, part) for i, part in enumerate(abstraction.parts) if part.kind == index]
        if not twins:
            continue
        word = naming.describe(geometry, twins[0][1].matrix)
        kind_name = naming.unique(f"{name}_{word}", bpy.data.meshes)
        material = palette.new_material(naming.unique(kind_name, bpy.data.materials), index)
        pivot = joint_frame(shape_of(geometry), joint)
        meshes: dict[bool, Any] = {}
        for number, part in twins:
            flip = flip_mirrored and part.mirrored
            mirror = MIRROR if flip else np.eye(4)
            if flip not in meshes:
                mesh_name = kind_name + ("_Flipped" if meshes else "")
                meshes[flip] = new_mesh(mesh_name, geometry, mirror @ np.linalg.inv(pivot), joint)
                meshes[flip].materials.append(material)
            pose = translation(-origin) @ part.matrix @ pivot @ mirror
            add_part(collection, meshes[flip], pose).aissr_part = number
    return collection


def new_result(name: str, fit: float, parent: bpy.types.Collection | None) -> Any:
    taken = {*bpy.data.collections.keys(), *bpy.data.objects.keys()}
    collection: Any = bpy.data.collections.new(naming.unique(f"{name}_Parts", taken))
    collection.aissr.version, collection.aissr.fit = FORMAT_VERSION, fit
    (parent or bpy.context.scene.collection).children.link(collection)  # type: ignore[union-attr]
    return collection


def add_root(collection: Any, matrix: np.ndarray, size: float) -> None:
    root: Any = bpy.data.objects.new(collection.name, None)
    root.empty_display_size = size
    root.aissr_root = True
    set_pose(root, matrix)
    collection.objects.link(root)


def add_part(collection: Any, mesh: Any, pose: np.ndarray) -> Any:
    """Add a part at `pose`, which is relative to the collection's root if it has one."""
    part = bpy.data.objects.new(naming.numbered(mesh.name, bpy.data.objects), mesh)
    part.parent = collection.aissr.root
    set_pose(part, pose)
    collection.objects.link(part)
    return part


def set_pose(obj: Any, matrix: np.ndarray) -> None:
    """Set the object's own transform. A mirror is a negative X scale, as after Ctrl+M."""
    mirrored = np.linalg.det(matrix) < 0
    obj.matrix_basis = to_blender(matrix @ MIRROR if mirrored else matrix)
    obj.scale = [1.0 if abs(s - 1) < 1e-5 else s for s in obj.scale]
    if mirrored:
        obj.scale.x *= -1


def _bounds(abstraction: Abstraction) -> tuple[np.ndarray, np.ndarray]:
    vertices = np.concatenate([v for v, _ in abstraction.meshes()] or [np.zeros((1, 3))])
    return vertices.min(axis=0), vertices.max(axis=0)


def _foot(abstraction: Abstraction) -> np.ndarray:
    low, high = _bounds(abstraction)
    return np.array([*(low + high)[:2] / 2, low[2]], np.float32).astype(float)


def _diagonal(abstraction: Abstraction) -> float:
    low, high = _bounds(abstraction)
    return float(np.linalg.norm(high - low))
