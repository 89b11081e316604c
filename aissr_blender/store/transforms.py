"""Objects' transforms, and meshes' own."""

import numpy as np
from bpy.types import Mesh, Object

from .arrays import is_similarity, read, scaling, to_blender

MIRROR = scaling((-1, 1, 1))


def world_of(obj: Object) -> np.ndarray:
    """(4, 4). No object stands for the world itself."""
    return np.array(obj.matrix_world) if obj else np.eye(4)


def set_pose(obj: Object, matrix: np.ndarray) -> None:
    """Set the object's own transform. A mirror is a negative X scale, as after Ctrl+M."""
    mirrored = np.linalg.det(matrix) < 0
    obj.matrix_basis = to_blender(matrix @ MIRROR if mirrored else matrix)
    obj.scale = [1.0 if abs(s - 1) < 1e-5 else s for s in obj.scale[:]]
    obj.rotation_euler = [0.0 if abs(angle) < 1e-6 else angle for angle in obj.rotation_euler[:]]
    if mirrored:
        obj.scale.x *= -1


def set_world(obj: Object, matrix: np.ndarray, parents: np.ndarray | None = None) -> None:
    """`parents` is the parent's matrix in the world, where that is changing too."""
    above = world_of(obj.parent) if parents is None else parents
    if obj.parent:
        if not is_similarity(above @ np.array(obj.matrix_parent_inverse)):  # it would shear
            obj.matrix_parent_inverse = to_blender(np.linalg.pinv(above))
        above = above @ np.array(obj.matrix_parent_inverse)
    set_pose(obj, np.linalg.pinv(above) @ matrix)


def rigid(matrix: np.ndarray) -> np.ndarray:
    """The nearest matrix with no scale or shear. A mirror stays a mirror."""
    left, _, right = np.linalg.svd(matrix[:3, :3])
    nearest = matrix.copy()
    nearest[:3, :3] = left @ right
    return nearest


def transform_mesh(mesh: Mesh, matrix: np.ndarray) -> None:
    """Transform the vertices so that faces still face outward and shade as they did."""
    normals = read(mesh.corner_normals, "vector", 3) if mesh.has_custom_normals else None
    mesh.transform(to_blender(matrix), shape_keys=True)
    corners = np.arange(len(mesh.loops))
    if np.linalg.det(matrix) < 0:
        mesh.flip_normals()  # which keeps each face's first corner and reverses the rest
        sizes = read(mesh.polygons, "loop_total", 1, np.int32)
        first = np.repeat(read(mesh.polygons, "loop_start", 1, np.int32), sizes)
        corners = first + (first - corners) % np.repeat(sizes, sizes)
    if normals is not None:
        normals = normals[corners] @ np.linalg.pinv(matrix[:3, :3])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-30)
        mesh.normals_split_custom_set(normals.tolist())
    mesh.update()
