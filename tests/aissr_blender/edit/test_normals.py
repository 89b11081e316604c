"""The user's custom normals stay, and the add-on's own follow the sliders."""

from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Vector

from aissr.aissr_blender.build.building import build
from aissr.aissr_blender.edit.rebuilding import obstacle
from aissr.aissr_blender.edit.sliders import refresh_after_edit_mode
from aissr.aissr_blender.store.kinds.shading import weighted_normals
from aissr.aissr_blender.store.results import is_edited, parts_of
from aissr.engine.primitives.superquadric import Superquadric
from aissr.engine.result.abstraction import Abstraction, Part

from ..scenes import corner_normals, edit_mode, pose, select

pytestmark = pytest.mark.usefixtures("addon")

RELEASED = Path(__file__).parents[2] / "released" / "0.1"
needs_4_5 = pytest.mark.skipif(bpy.app.version < (4, 5), reason="Blender 5.0 saved these files")


def new_part():
    kind = Superquadric((0.3, 0.4, 0.5), (0.7, 0.7), resolution=6)
    return parts_of(build(Abstraction([kind], [Part(0, pose())]), "Thing"))[0]


def old_part(file, mesh):
    bpy.ops.wm.open_mainfile(filepath=str(RELEASED / f"{file}.blend"))
    return next(obj for obj in bpy.data.objects if obj.data == bpy.data.meshes[mesh])


def leave(part):
    pass


def move_vertex(part):
    part.data.vertices[0].co *= 1.2
    part.data.update()


def apply_scale(part, scale=(1, 2, 0.7)):
    select(part)
    part.scale = scale
    bpy.ops.object.transform_apply(location=False, rotation=False)


def apply_mirror(part):
    apply_scale(part, (-1, 1, 1))


def turn_normal(part, by=0.4):
    """That of the first vertex alone."""
    normals = corner_normals(part)
    for loop in part.data.loops:
        if loop.vertex_index == 0:
            normal = Vector(normals[loop.index])
            normals[loop.index] = (normal + by * normal.orthogonal().normalized()).normalized()
    part.data.normals_split_custom_set(normals.tolist())


def assert_keeps_normals(part):
    kind, before = part.data.aissr, corner_normals(part)
    assert obstacle(part.data) == "it has custom normals"
    kind.resolution += 1
    kind.size[0] *= 1.0001
    assert corner_normals(part) == pytest.approx(before, abs=2e-3)
    assert obstacle(part.data) == "it has custom normals"


def assert_takes_sliders(part):
    mesh, count = part.data, len(part.data.vertices)
    assert not obstacle(mesh)
    mesh.aissr.size[0] *= 1.5
    assert corner_normals(part) == pytest.approx(weighted_normals(mesh), abs=0.02)
    mesh.aissr.resolution += 1
    assert len(mesh.vertices) > count and not obstacle(mesh)


@pytest.mark.parametrize("edit", [leave, move_vertex, apply_scale])
@pytest.mark.parametrize("by", [0.03, 0.4])
def test_the_users_normals_stay(edit, by):
    edit(part := new_part())
    turn_normal(part, by)
    assert_keeps_normals(part)


@pytest.mark.parametrize("edit", [leave, move_vertex, apply_scale, apply_mirror])
def test_the_add_ons_normals_follow(edit):
    edit(part := new_part())
    assert_takes_sliders(part)


@pytest.mark.parametrize("noted", [True, False])
def test_normals_are_judged_where_blender_allows_no_changes(noted):
    """As in a panel."""
    mesh, reasons = new_part().data, []
    if not noted:
        mesh.aissr.normals = ""

    class Ask(bpy.types.Operator):
        bl_idname, bl_label = "test.ask", "Ask"

        @classmethod
        def poll(cls, context):
            reasons.append(obstacle(mesh))
            return True

    bpy.utils.register_class(Ask)
    bpy.ops.test.ask.poll()
    bpy.utils.unregister_class(Ask)
    assert reasons == [""]


def test_normals_set_after_a_slider_in_edit_mode_stay():
    with edit_mode(part := new_part()):
        part.data.aissr.size[0] *= 1.5
        bpy.ops.mesh.select_all(action="SELECT")
        bpy.ops.mesh.point_normals(target_location=(0, 0, 100))
    refresh_after_edit_mode()
    assert np.median(corner_normals(part)[:, 2]) > 0.99


@needs_4_5
@pytest.mark.parametrize("name", ["Bench_Slab", "Bench_Panel"])  # which has a moved vertex
@pytest.mark.parametrize("by", [0.03, 0.4])
def test_the_users_normals_on_a_part_from_0_1_stay(name, by):
    turn_normal(part := old_part("parts", name), by)
    assert_keeps_normals(part)


@pytest.mark.skipif(bpy.app.version[:2] != (5, 0), reason="the stamp is Blender 5.0's")
def test_normals_on_a_part_from_0_1_are_an_edit():
    part = old_part("parts", "Free_Piece")
    assert not is_edited(result := bpy.data.collections["Free_Parts"])
    turn_normal(part, 0.03)
    assert is_edited(result)


@needs_4_5
@pytest.mark.parametrize("name", ["Bench_Slab", "Bench_Panel"])
@pytest.mark.parametrize("in_edit_mode", [False, True])
def test_a_part_from_0_1_takes_sliders(name, in_edit_mode):
    part, meshes = old_part("parts", name), len(bpy.data.meshes)
    if in_edit_mode:
        with edit_mode(part):
            part.data.aissr.size[1] *= 1.5
        refresh_after_edit_mode()
    assert_takes_sliders(part)
    assert len(bpy.data.meshes) == meshes


@needs_4_5
def test_normals_that_0_1_blurred_are_repaired_and_kept_aside():
    part = old_part("bound", "Bench_Panel")
    before, meshes = corner_normals(part), set(bpy.data.meshes)
    assert_takes_sliders(part)
    (spare,) = set(bpy.data.meshes) - meshes
    assert spare.name == "Bench_Panel_OldNormals" and spare.use_fake_user
    assert np.array([n.vector for n in spare.corner_normals]) == pytest.approx(before)


@needs_4_5
def test_the_users_normals_stay_among_blurred_ones():
    turn_normal(part := old_part("bound", "Bench_Panel"))
    assert_keeps_normals(part)
