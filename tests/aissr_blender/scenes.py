"""Small scenes with known answers, and ways to look at them."""

from contextlib import contextmanager

import bmesh
import bpy
import numpy as np
from mathutils import Matrix

from aissr.aissr_blender.build.abstracting import Abstracting
from aissr.aissr_blender.read.reading import read_objects
from aissr.aissr_blender.store.results import parts_of, results_in
from aissr.engine.primitives.superquadric import Superquadric
from aissr.engine.result.abstraction import Abstraction, Part
from aissr.engine.result.flaws import Flaw
from aissr.engine.settings import Settings

TOP, LEG = (1.0, 0.6, 0.05), (0.06, 0.06, 0.4)  # half-sizes
CORNERS = [(1, 1), (-1, 1), (1, -1), (-1, -1)]


def pose(x=0, y=0, z=0, scale=(1, 1, 1)):
    matrix = np.diag([*scale, 1.0])
    matrix[:3, 3] = x, y, z
    return matrix


def table_abstraction():
    """A top at a height of 0.8 to 0.9 on four mirror-twin legs. It labels `table_mesh`."""
    kinds = [Superquadric(TOP, (0.05, 0.05)), Superquadric(LEG, (0.05, 0.8))]
    legs = [Part(1, pose(0.8 * x, 0.45 * y, 0.4, (x, y, 1)), 1) for x, y in CORNERS]
    labels = np.repeat(np.arange(5, dtype=np.int32), 12)
    parts, flaws = [Part(0, pose(z=0.85)), *legs], [Flaw("missing", (0.8, 0.45, 0.1), 0.05)]
    return Abstraction(kinds, parts, 0.97, labels, labels.clip(0, 1), flaws=flaws)


def table_mesh(name="Table"):
    """Five boxes as one object, selected: the top is of Wood and the legs are of Steel."""
    editing = bmesh.new()
    editing.loops.layers.uv.new("UVMap")
    boxes = [pose(z=0.85, scale=TOP)] + [pose(0.8 * x, 0.45 * y, 0.4, LEG) for x, y in CORNERS]
    for box in boxes:
        bmesh.ops.create_cube(editing, size=2, matrix=Matrix(box.tolist()), calc_uvs=True)
    for face in list(editing.faces)[6:]:
        face.material_index = 1
    mesh = bpy.data.meshes.new(name)
    editing.to_mesh(mesh)
    for material in ("Wood", "Steel"):
        mesh.materials.append(bpy.data.materials.get(material) or bpy.data.materials.new(material))
    return add(name, mesh)


def add(name, data):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    select(obj)
    return obj


def table_result(source=None, **options):
    """The known answer, delivered as a run's is: the result, its top, and its legs."""
    source = source or table_mesh()
    run = Abstracting([(source.name, [source])], Settings(), [], options.get("flip", False), [])
    run.solved.append(table_abstraction())
    (result,) = run.deliver(bpy.context)
    top, *legs = sorted(parts_of(result), key=lambda part: part.aissr_part)
    select(legs[0])
    return result, top, legs


def results():
    return results_in(bpy.context.scene)


def select(*objects):
    """The first is the active one."""
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0]


def shape(*objects):
    return read_objects(objects, bpy.context.evaluated_depsgraph_get())


def points(*objects):
    return shape(*objects)[0]


def bounds(*objects):
    return np.array([points(*objects).min(axis=0), points(*objects).max(axis=0)])


def volume(*objects):
    """Positive where faces face outward."""
    vertices, triangles = shape(*objects)
    return np.linalg.det(vertices[triangles]).sum() / 6


def gap(a, b):
    """The Hausdorff distance between two sets of points."""
    distances = np.linalg.norm(a[:, None] - b, axis=2)
    return max(distances.min(axis=0).max(), distances.min(axis=1).max())


def corner_normals(obj):
    return np.array([normal.vector[:] for normal in obj.data.corner_normals])


@contextmanager
def edit_mode(obj):
    select(obj)
    bpy.ops.object.mode_set(mode="EDIT")
    editing = bmesh.from_edit_mesh(obj.data)
    editing.verts.ensure_lookup_table()
    yield editing
    bpy.ops.object.mode_set(mode="OBJECT")


def duplicate(*objects, linked=False):
    """Shift+D, or with `linked` Alt+D. Returns the copies."""
    select(*objects)
    bpy.ops.object.duplicate(linked=linked)
    bpy.context.view_layer.update()
    return bpy.context.selected_objects


def drive(owner, path, target, target_path):
    """Make a property follow one of another data-block's."""
    driver = owner.driver_add(path).driver
    driver.type = "SUM"
    variable = driver.variables.new().targets[0]
    variable.id_type, variable.id, variable.data_path = target.id_type, target, target_path


def load_collection(path, link, name="Table_Parts"):
    """Link or append it, as the File menu does."""
    load = bpy.ops.wm.link if link else bpy.ops.wm.append
    load(directory=f"{path}/Collection/", filename=name, instance_collections=False)
    bpy.context.view_layer.update()
