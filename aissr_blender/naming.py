"""Readable names that need no `.001`, which game engines mishandle."""

import re
from itertools import count
from typing import Any

import numpy as np

from ..engine import superquadric
from ..engine.geometry import FreeForm, Geometry, Superquadric

LONGEST_STEM = 36  # bytes: Blender 4 cuts names at 63


def stem(name: str) -> str:
    """A source's name as the start of its parts' names."""
    short = name.replace(".", "_").encode()[:LONGEST_STEM].decode(errors="ignore")
    return short.rstrip("_ ") or "Shape"


def family(name: str) -> str:
    """Chair_Post for Chair_Post2 and for Chair_Post2.001."""
    return re.sub(r"\d*(\.\d+)?$", "", name, count=1) or "Part"


def unique(name: str, taken: Any) -> str:
    """The name itself, or the first of name2, name3 and so on that is not `in` taken."""
    return next(n for i in count(1) if (n := f"{name}{i if i > 1 else ''}") not in taken)


def numbered(name: str, taken: Any) -> str:
    """The first free one of name_1, name_2 and so on."""
    return next(n for i in count(1) if (n := f"{name}_{i}") not in taken)


def describe(geometry: Geometry, matrix: np.ndarray) -> str:
    """One word for a part's form and stance."""
    if isinstance(geometry, FreeForm):
        return "Piece"
    size = np.array(geometry.size)
    thin, middle, long = np.argsort(size, kind="stable")
    upright = abs(matrix[2, :3]) > 0.8
    profile, section = geometry.exponents if isinstance(geometry, Superquadric) else (0, 0)
    if isinstance(geometry, Superquadric) and np.hypot(*geometry.shape[superquadric.BEND]) > 0.8:
        return "Arc"
    if size[long] > 3 * size[middle] and size[long] * size[thin] > size[middle] ** 2:
        return "Post" if upright[long] else "Rod" if section > 0.6 else "Beam"
    if size[middle] > 3 * size[thin]:
        return "Disc" if section > 0.6 and thin == 2 else "Slab" if upright[thin] else "Panel"
    return "Block" if section <= 0.6 else "Ball" if profile > 0.6 else "Cylinder"
