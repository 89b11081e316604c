"""The Python API."""

from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from . import pipeline
from .result.abstraction import Abstraction
from .settings import Settings


def abstract(vertices: ArrayLike, faces: ArrayLike | None = None, **settings: Any) -> Abstraction:
    """Turn a mesh, or a point cloud, into a few parts.

    `vertices` is (V, 3). `faces` is (F, 3) for triangles, (F, 4) for quads, or None for a cloud.
    The keywords are the fields of `Settings`. Bad input raises `AissrError`.
    """
    return pipeline.run(vertices, faces, Settings(**settings))


def abstract_many(
    shapes: Iterable[tuple[ArrayLike, ArrayLike | None]], **settings: Any
) -> list[Abstraction]:
    """`abstract` for each pair of vertices and faces. On a GPU they are solved in batches."""
    return pipeline.run_many(shapes, Settings(**settings))
