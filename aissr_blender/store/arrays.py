"""Blender's collections and matrices as numpy arrays, and back."""

import zlib
from typing import cast

import numpy as np
from bpy.types import Attribute, FloatVectorAttribute, Mesh, bpy_prop_collection
from mathutils import Matrix
from numpy.typing import ArrayLike


def read(
    items: bpy_prop_collection, name: str, width: int = 1, dtype: type = np.float32
) -> np.ndarray:
    """One property of every item: (N, width), or (N,) for a width of 1."""
    flat: np.ndarray = np.empty(len(items) * width, dtype)
    items.foreach_get(name, flat)
    return flat.reshape(-1, width) if width > 1 else flat


def write(
    items: bpy_prop_collection, name: str, values: np.ndarray, dtype: type = np.float32
) -> None:
    items.foreach_set(name, np.ascontiguousarray(values, dtype).ravel())


def data_of(attribute: Attribute) -> bpy_prop_collection:
    """Every type of attribute has it, but not their base in Blender's type stubs."""
    return cast(FloatVectorAttribute, attribute).data


def read_attribute(mesh: Mesh, name: str) -> np.ndarray:
    """(V, 3)"""
    return read(data_of(mesh.attributes[name]), "vector", 3)


def write_attribute(mesh: Mesh, name: str, vectors: np.ndarray) -> None:
    """One that the mesh lacks is made, with a vector (3,) for each vertex."""
    attribute = mesh.attributes.get(name) or mesh.attributes.new(name, "FLOAT_VECTOR", "POINT")
    write(data_of(attribute), "vector", vectors)


def transformed(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(4, 4), (N, 3) -> (N, 3)"""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def translation(offset: np.ndarray) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def scaling(scale: ArrayLike) -> np.ndarray:
    return np.diag([*np.broadcast_to(scale, 3), 1.0])


def axis_lengths(matrix: np.ndarray) -> np.ndarray:
    return np.linalg.norm(matrix[:3, :3], axis=0)


def is_similarity(matrix: np.ndarray) -> bool:
    """Whether a matrix only moves, turns, mirrors and scales evenly."""
    stretches = np.linalg.svd(matrix[:3, :3], compute_uv=False)
    return bool(stretches[2] > stretches[0] * (1 - 1e-4))


def to_blender(matrix: np.ndarray) -> Matrix:
    return Matrix(matrix.tolist())


def checksum(*arrays: np.ndarray) -> str:
    value = 0
    for array in arrays:
        value = zlib.crc32(np.ascontiguousarray(array).tobytes(), value)
    return f"{value:08x}"


def distance_between(points: np.ndarray, others: np.ndarray, most: int = 250) -> float:
    """The mean distance from each of two sets (N, 3) to the other, on at most `most` of each."""
    a, b = (p[np.linspace(0, len(p) - 1, min(most, len(p))).astype(int)] for p in (points, others))
    distances = np.linalg.norm(a[:, None] - b, axis=2)
    return float(distances.min(axis=0).mean() + distances.min(axis=1).mean()) / 2
