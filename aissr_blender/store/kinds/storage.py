"""The primitive that `kind_of(mesh)` stores, as the JSON of its fields."""

import json
from functools import lru_cache

import numpy as np
from bpy.types import Mesh

from ....engine.primitives.base import Primitive
from ....engine.result.json_format import read_kind, tagged
from ..properties import PART_VERSION, kind_of
from . import version1


def primitive_of(mesh: Mesh) -> Primitive:
    """As it was last stored. `state.read_state` also follows Apply Scale."""
    kind = kind_of(mesh)
    return version1.primitive_of(mesh) if kind.version == 1 else loads(kind.primitive)


def base_of(mesh: Mesh) -> Primitive:
    """The primitive whose grid the mesh's vertices come from."""
    return loads(base) if (base := kind_of(mesh).base) else primitive_of(mesh)


def frame_of(mesh: Mesh) -> np.ndarray:
    return np.reshape(kind_of(mesh).frame, (4, 4))


def store(mesh: Mesh, primitive: Primitive, frame: np.ndarray, base: Primitive) -> None:
    kind = kind_of(mesh)
    kind.version, kind.type, kind.frame = PART_VERSION, primitive.type, frame.ravel()
    kind.primitive, kind.base = dumps(primitive), "" if base == primitive else dumps(base)


def dumps(primitive: Primitive) -> str:
    return json.dumps(tagged(primitive), separators=(",", ":"))


@lru_cache(maxsize=256)
def loads(text: str) -> Primitive:
    return read_kind(json.loads(text))
