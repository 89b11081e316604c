"""A file's geometry, by its extension."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ..prepare.pieces import NO_TRIANGLES, Piece, Scene, Shape
from .dae import read_collada
from .gltf import read_gltf
from .off import read_off
from .ply import read_ply
from .stl import read_stl
from .xyz import read_xyz

SHAPES: dict[str, Callable[[Path], Shape]] = {
    ".off": read_off,
    ".ply": read_ply,
    ".stl": read_stl,
    ".xyz": lambda path: (read_xyz(path), None),
}
SCENES: dict[str, Callable[[Path], Scene]] = {
    ".dae": read_collada,
    ".glb": read_gltf,
    ".gltf": read_gltf,
}


def read_file(path: Path) -> Shape:
    """A file of one object, in its own axes."""
    return SHAPES[path.suffix.lower()](path)


def read_scene(path: Path) -> Scene:
    if reader := SCENES.get(path.suffix.lower()):
        return reader(path)
    vertices, triangles = read_file(path)
    piece = Piece(np.eye(4), vertices, NO_TRIANGLES if triangles is None else triangles)
    return {None: [piece]}, "z"
