"""The edits and measurements in Blender that make.py and the tests share."""

import bpy
import numpy as np

SLIDERS = ("size", "roundness", "taper", "bend", "resolution")
SETTINGS = {"method": "cuboids", "detail": 0.25, "max_parts": 9, "grouping": "ALL"}


def open_file(path):
    bpy.ops.wm.open_mainfile(filepath=str(path))


def select(obj):
    for other in bpy.context.view_layer.objects:
        other.select_set(False)
    obj.hide_set(False)
    obj.select_set(True)
    bpy.context.view_layer.objects.active = obj


def parts_of(source):
    """Those of the source's first result, by name."""
    objects = bpy.data.collections[f"{source}_Parts"].all_objects
    return sorted((obj for obj in objects if obj.type == "MESH"), key=lambda obj: obj.name)


def leg_of(source):
    return min(parts_of(source), key=lambda part: shown(part)[:, 2].mean().round(2))


def legs_of(source):
    mesh = leg_of(source).data
    return [part for part in parts_of(source) if part.data == mesh]


def shown(obj):
    """Its vertices in the world, with shape keys and modifiers."""
    obj = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    matrix = np.array(obj.matrix_world)
    return np.array([vertex.co for vertex in obj.data.vertices]) @ matrix[:3, :3].T + matrix[:3, 3]


def all_shown(objects):
    return np.concatenate([shown(obj) for obj in objects])


def facts(part):
    kind = part.data.aissr
    return {
        "mesh": part.data.name,
        "parent": part.parent.name,
        "mirrored": part.matrix_world.is_negative,
        "faces": len(part.data.polygons),
        "uv_layers": [layer.name for layer in part.data.uv_layers],
        "materials": [slot.name for slot in part.material_slots],
        "type": kind.type,
        "hold": kind.joint,
    }


def sliders(part):
    kind = part.data.aissr
    names = SLIDERS if kind.type == "superquadric" else ["size"]
    return {name: np.array(getattr(kind, name)).tolist() for name in names}


def lengthen(part):
    kind = part.data.aissr
    kind.size[int(np.argmax(kind.size))] *= 1.25


def reshape(part):
    kind = part.data.aissr
    kind.roundness, kind.taper, kind.bend = (0.3, 0.8), (0.1, -0.3), (0.2, 0.4)


def subdivide(part):
    part.data.aissr.resolution += 2


def segments(source):
    """Each face's part and class, as By Part gives them."""
    select(parts_of(source)[0])
    bpy.ops.aissr.segment()
    attributes = bpy.context.view_layer.objects.active.data.attributes
    names = ("aissr_instance", "aissr_semantic")
    return np.array([[face.value for face in attributes[name].data] for name in names])


EDITS = [
    ("Bench", lengthen),
    ("Bench", reshape),
    ("Bench", subdivide),
    ("Boxes", lengthen),
    ("Free", lengthen),
]
