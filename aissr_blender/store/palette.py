"""Colours that are easy to tell apart, and plain materials of them."""

import colorsys
from typing import Any

import bpy
from bpy.types import ID, Material, Object
from mathutils import Color

from .naming import give, unique
from .properties import mesh_of

GOLDEN_TURN = 0.381966
INDEX = "aissr_colour"  # the custom property that marks a material as made here
ERRORS = (0.0025, 0.005, 0.01, 0.02)  # shares of the diagonal, at which the error's colour changes
ERROR_COLOURS = {  # sRGB, by indices that no part has
    -10: (0.8, 0.8, 0.8),
    -11: (0.45, 0.7, 0.95),
    -12: (1.0, 0.9, 0.25),
    -13: (1.0, 0.55, 0.1),
    -14: (0.9, 0.1, 0.1),
}


def colour(index: int) -> tuple[float, ...]:
    """Linear RGBA. Neighbouring indices are far apart in hue."""
    hue = (0.58 + index * GOLDEN_TURN) % 1
    rgb = colorsys.hsv_to_rgb(hue, (0.62, 0.72, 0.52)[index % 3], (0.92, 0.98, 0.8)[index % 3])
    return (*Color(ERROR_COLOURS.get(index, rgb)).from_srgb_to_scene_linear()[:], 1.0)


def new_material(name: str, index: int) -> Material:
    """A material with the same colour in the viewport, in renders and in exported files."""
    material: Any = bpy.data.materials.new(unique(name, bpy.data.materials))
    give(material, material.name)
    material[INDEX] = index
    material.diffuse_color = colour(index)
    if material.node_tree is None:  # before Blender 5
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = colour(index)
    return material


def is_generated(material: ID | None) -> bool:
    return material is not None and material.get(INDEX) is not None


def unused_index(parts: list[Object]) -> int:
    """A colour that no mesh in these parts' collections has."""
    meshes = {
        mesh_of(obj) for c in parts[0].users_collection for obj in c.objects if obj.type == "MESH"
    }
    used = {m[INDEX] for mesh in meshes for m in mesh.materials if is_generated(m)}
    return min(set(range(len(used) + 1)) - used)
