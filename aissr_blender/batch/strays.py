"""Vertices that are not finite pass through an importer as STRAY, or it would move them to zero."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import numpy as np

STRAY = 1e30


def mark_strays(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind != "f" or np.isfinite(array).all():
        return array
    return np.nan_to_num(array, nan=STRAY, posinf=STRAY, neginf=STRAY)


def restore_strays(vertices: np.ndarray) -> None:
    """In place. A rig may have moved them, so anything near STRAY counts."""
    vertices[np.abs(vertices) > STRAY / 1e5] = np.nan


@contextmanager
def old_fbx_keeping_strays() -> Iterator[None]:
    """Before Blender 4.5 the FBX importer always validates, and no library reads FBX instead."""
    importer: Any = import_module("io_scene_fbx.import_fbx")
    read = importer.parray_as_ndarray
    importer.parray_as_ndarray = lambda array: mark_strays(read(array))
    try:
        yield
    finally:
        importer.parray_as_ndarray = read
