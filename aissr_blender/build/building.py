"""An Abstraction as Blender objects: an object a part, a mesh and a material a kind."""

import bpy
import numpy as np
from bpy.types import Collection, Mesh, Object

from ...engine.result.abstraction import Abstraction
from ..edit.links import flip_mirror_twins
from ..store import naming, palette
from ..store.arrays import translation
from ..store.flaws import copy_flaws, store_flaws
from ..store.kinds.meshes import new_mesh
from ..store.kinds.pivots import find_pivots, pivot_frame
from ..store.properties import RESULT_VERSION, is_part, mesh_of, stored, tags
from ..store.transforms import MIRROR, set_pose

UPRIGHT = 0.8  # the cosine from which an axis counts as vertical


def build(
    abstraction: Abstraction,
    name: str,
    *,
    parent: Collection | None = None,
    root: bool = True,
    flip_mirrored: bool = False,
    move: np.ndarray | None = None,
) -> Collection:
    """Make a collection of the parts inside `parent`, which is the scene's own by default.

    With `root`, the parts are children of one empty that stands under the middle of the shape.
    Mirror twins have a negative scale, or with `flip_mirrored` a flipped mesh of their own.
    `move` (4, 4) is a similarity that takes the whole result elsewhere.
    """
    name = naming.stem(name)
    collection = new_result(name, abstraction.fit, parent)
    base = np.eye(4) if move is None else move
    if root:
        vertices = np.concatenate([v for v, _ in abstraction.meshes()] or [np.zeros((1, 3))])
        low, high = vertices.min(axis=0), vertices.max(axis=0)
        foot = np.array([*(low + high)[:2] / 2, low[2]], np.float32).astype(float)
        size = float(np.linalg.norm(high - low)) / 8
        base = _add_root(collection, base @ translation(foot), size) @ translation(-foot)
    store_flaws(collection, abstraction.flaws, abstraction.worst_flaw(), base)

    # A kind with a pivot has its origin there, so that it also turns and scales about it.
    ends = find_pivots(abstraction)
    for index, (primitive, end) in enumerate(zip(abstraction.kinds, ends, strict=True)):
        twins = [(i, part) for i, part in enumerate(abstraction.parts) if part.kind == index]
        if not twins:
            continue
        word = primitive.noun(abs(twins[0][1].matrix[2, :3]) > UPRIGHT)
        pivot = pivot_frame(primitive.deformation, end)
        mesh_name = naming.unique(f"{name}_{word}", bpy.data.meshes)
        mesh = new_mesh(mesh_name, primitive, np.linalg.inv(pivot), end)
        mesh.materials.append(palette.new_material(mesh_name, index))
        for number, part in twins:
            obj = _add_part(collection, mesh, base @ part.matrix @ pivot)
            tags(obj).aissr_part, tags(obj).aissr_class = number, part.semantic
    if flip_mirrored:
        flip_mirror_twins(collection.objects)
    return collection


def build_copy(original: Collection, name: str, move: np.ndarray) -> Collection:
    """The same result again, with the same meshes, after the similarity `move`."""
    collection = new_result(naming.stem(name), stored(original).fit, None)
    root = stored(original).root
    mirror = _add_root(collection, move @ np.array(root.matrix_basis), root.empty_display_size)
    copy_flaws(original, collection, mirror)
    for part in filter(is_part, original.objects):
        obj = _add_part(collection, mesh_of(part), mirror @ np.array(part.matrix_basis))
        tags(obj).aissr_part, tags(obj).aissr_class = tags(part).aissr_part, tags(part).aissr_class
    return collection


def new_result(name: str, fit: float, parent: Collection | None) -> Collection:
    """An empty one."""
    taken = {*bpy.data.collections.keys(), *bpy.data.objects.keys()}
    collection = bpy.data.collections.new(naming.unique(f"{name}_Parts", taken))
    stored(collection).version, stored(collection).fit = RESULT_VERSION, fit
    stored(collection).title = name
    scene = bpy.context.scene
    (parent or scene.collection).children.link(collection)
    return collection


def _add_root(collection: Collection, matrix: np.ndarray, size: float) -> np.ndarray:
    """A root is never mirrored. Returns what is left of the matrix for the parts."""
    mirror = MIRROR if np.linalg.det(matrix) < 0 else np.eye(4)
    root = bpy.data.objects.new(collection.name, None)
    naming.give(root, root.name)
    root.empty_display_size = size
    tags(root).aissr_root = True
    set_pose(root, matrix @ mirror)
    collection.objects.link(root)
    return mirror


def _add_part(collection: Collection, mesh: Mesh, pose: np.ndarray) -> Object:
    """`pose` is relative to the collection's root, if it has one."""
    part = bpy.data.objects.new(naming.numbered(mesh.name, bpy.data.objects), mesh)
    naming.give(part, part.name)
    part.parent = stored(collection).root
    set_pose(part, pose)
    collection.objects.link(part)
    return part
