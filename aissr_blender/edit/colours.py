"""Colour a result by kind, by part, or with the source's materials.

A kind's colour is on its mesh. The other two ways override that on each object, so twins stay
linked, and the kind's material is still there afterwards.
"""

from collections import Counter
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Material, Object
from mathutils.bvhtree import BVHTree

from ...engine.errors import AissrError
from ..read.merging import copy_meshes, face_of_each_triangle
from ..read.sources import living_sources, source_under
from ..store import palette
from ..store.arrays import read, transformed
from ..store.ownership import discard_materials
from ..store.properties import mesh_of, stored
from ..store.results import not_an_edit, parts_of
from ..store.transforms import world_of

MOST_TRIANGLES = 200_000  # of the source, to search among
PROBES = 200  # on each part


def recolour(result: Collection, by: str) -> None:
    parts = parts_of(result)
    materials = _source_materials(result, parts) if by == "SOURCE" else [None] * len(parts)
    with not_an_edit(result):
        replaced = set()
        for part in parts:
            if not mesh_of(part).materials:
                mesh_of(part).materials.append(None)
            slot = part.material_slots[0]
            if slot.link == "OBJECT":
                replaced.add(slot.material)
                slot.material, slot.link = None, "DATA"
        discard_materials(replaced - set(materials))
        for index, (part, material) in enumerate(zip(parts, materials, strict=True)):
            if by == "PART":
                material = palette.new_material(part.name, index)
            if material:
                part.material_slots[0].link = "OBJECT"
                part.material_slots[0].material = material
        stored(result).colours = by


def _source_materials(result: Collection, parts: list[Object]) -> list[Material]:
    """For each part, the material that most of its surface is nearest to."""
    (vertices, triangles), _ = source_under(result)
    meshes = copy_meshes(living_sources(result), np.eye(4))
    materials: list[Any] = []
    slots = []
    for mesh, faces in zip(meshes, face_of_each_triangle(meshes), strict=True):
        own = mesh.materials[:] or [None]
        indices = read(mesh.polygons, "material_index", 1, np.int32).clip(0, len(own) - 1)
        slots.append(len(materials) + indices[faces])
        materials += own
    bpy.data.batch_remove(meshes)
    if triangles is None or not any(materials):
        raise AissrError("the source has no materials")
    step = -(-len(triangles) // MOST_TRIANGLES)
    slot_of, corners = np.concatenate(slots)[::step], vertices[triangles[::step]].reshape(-1, 3)
    tree = BVHTree.FromPolygons(corners.tolist(), np.arange(len(corners)).reshape(-1, 3).tolist())
    found = []
    for part in parts:
        every = slice(None, None, len(mesh_of(part).polygons) // PROBES + 1)
        centres = transformed(world_of(part), read(mesh_of(part).polygons, "center", 3)[every])
        votes: Counter[Any] = Counter()
        for centre, area in zip(centres, read(mesh_of(part).polygons, "area")[every], strict=True):
            if (nearest := tree.find_nearest(centre)[2]) is not None:
                votes[materials[slot_of[nearest]]] += area
        found.append(max(votes, key=votes.__getitem__, default=None))
    return found
