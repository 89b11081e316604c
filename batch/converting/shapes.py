"""A shape's arrays on their way from a reader to the engine and the picture."""

from pathlib import Path

import numpy as np

# Turns that bring each axis to Z. Y's is the one that Blender's importers use.
TO_Z_UP = {
    "x": np.array([[0, 0, -1, 0], [0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1]]),
    "y": np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]]),
    "z": np.eye(4, dtype=int),
}
TO_Z_UP |= {f"-{axis}": np.diag([1, -1, -1, 1]) @ turn for axis, turn in TO_Z_UP.items()}


def count_strays(vertices: np.ndarray) -> int:
    return int((~np.isfinite(vertices).all(1)).sum())


def save_shape(path: Path, vertices: np.ndarray, triangles: np.ndarray | None) -> None:
    np.savez(path, vertices=vertices, triangles=[] if triangles is None else triangles)


def load_shape(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    with np.load(path) as arrays:
        triangles = arrays["triangles"]
        return arrays["vertices"], triangles if len(triangles) else None
