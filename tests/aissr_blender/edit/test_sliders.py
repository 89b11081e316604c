import bmesh
import bpy
import numpy as np
import pytest

from aissr.aissr_blender.edit.rebuilding import obstacle
from aissr.aissr_blender.edit.sliders import refresh_after_edit_mode
from aissr.aissr_blender.store.results import is_edited
from aissr.engine.primitives.superquadric import Superquadric

from ..scenes import (
    bounds,
    corner_normals,
    edit_mode,
    gap,
    points,
    results,
    select,
    table_result,
    volume,
)

pytestmark = pytest.mark.usefixtures("addon")

CHANGES = {"size": (0.2, 0.3, 1.1), "roundness": (1, 0.2), "taper": (0.5, 0.2), "bend": (0.6, -0.3)}


@pytest.fixture
def legs(addon):
    return table_result()[2]


def is_symmetric(parts):
    cloud = points(*parts)
    return all(gap(cloud, cloud * mirror) < 1e-5 for mirror in ([-1, 1, 1], [1, -1, 1]))


def test_sliders_give_the_engines_shape():
    _, top, _ = table_result()
    for name, value in CHANGES.items():
        setattr(top.data.aissr, name, value)
        assert getattr(top.data.aissr, name)[:] == pytest.approx(value)
    expected = Superquadric((0.1, 0.15, 0.55), (1, 0.2), (0.5, 0.2), (0.6, -0.3)).mesh()[0]
    assert points(top) == pytest.approx(expected + np.array([0, 0, 0.85]), abs=1e-5)


@pytest.mark.parametrize("slider", CHANGES)
def test_twins_follow_a_slider_and_the_table_stays_symmetric(legs, slider):
    before = points(legs[3])
    setattr(legs[0].data.aissr, slider, CHANGES[slider])
    assert abs(points(legs[3]) - before).max() > 0.01
    assert is_symmetric(legs)


def test_twins_follow_a_hand_edit_and_the_table_stays_symmetric(legs):
    before = points(legs[3])
    with edit_mode(legs[0]) as editing:
        editing.verts[0].co.x -= 0.1
        editing.verts[0].co.y -= 0.05
    assert points(legs[3])[0] - before[0] == pytest.approx((0.1, 0.05, 0), abs=1e-6)
    assert is_symmetric(legs)


def test_a_longer_leg_grows_away_from_the_top(legs):
    legs[0].data.aissr.size[2] = 1.5
    assert bounds(*legs)[:, 2] == pytest.approx((-0.7, 0.8), abs=1e-5)


def test_a_bent_leg_stays_flat_against_the_top(legs):
    cap = points(legs[0])[:, 2] > 0.7999
    before = points(legs[0])[cap]
    legs[0].data.aissr.bend = (0.7, 0.2)
    assert points(legs[0])[cap] == pytest.approx(before, abs=2e-4)
    assert bounds(legs[0])[1, 0] > 1.05


def test_the_held_end_can_be_changed(legs):
    kind = legs[0].data.aissr
    kind.joint, kind.size[2] = "MINUS_Z", 0.5
    assert bounds(legs[0])[:, 2] == pytest.approx((0, 0.5), abs=1e-5)


@pytest.mark.parametrize("slider", CHANGES)
def test_a_hand_edit_survives_a_slider(slider):
    edited, plain = table_result()[2][0], table_result()[2][0]
    with edit_mode(edited) as editing:
        editing.verts[5].co.x -= 0.1
    for leg in (edited, plain):
        setattr(leg.data.aissr, slider, CHANGES[slider])
    difference = points(edited) - points(plain)
    assert difference[5] == pytest.approx((-0.1, 0, 0), abs=1e-5)
    assert abs(np.delete(difference, 5, axis=0)).max() < 1e-5


def test_a_sculpt_of_every_vertex_comes_back_when_the_slider_does(legs):
    with edit_mode(legs[0]) as editing:
        for vertex in editing.verts:
            vertex.co.x += 0.02 * np.sin(40 * vertex.co.z + 1)
    before = points(legs[0])
    for bend in (0.3, 0.9, 0.2, 0):
        legs[0].data.aissr.bend[0] = bend
    assert points(legs[0]) == pytest.approx(before, abs=1e-5)


def test_sliders_work_in_edit_mode_and_shading_follows():
    inside, outside = table_result()[2][0], table_result()[2][0]
    outside.data.aissr.roundness = (1, 0.1)
    with edit_mode(inside):
        inside.data.aissr.roundness = (1, 0.1)
        assert inside.data.aissr.size[:] == pytest.approx((0.12, 0.12, 0.8))
    assert refresh_after_edit_mode() is None
    assert points(inside) == pytest.approx(points(outside), abs=1e-6)
    assert corner_normals(inside) == pytest.approx(corner_normals(outside), abs=0.01)
    assert not obstacle(inside.data)


def test_subdivided_and_extruded_vertices_follow_and_added_ones_stay(legs):
    with edit_mode(legs[0]) as editing:
        bmesh.ops.subdivide_edges(editing, edges=editing.edges, cuts=1, use_grid_fill=True)
        foot = min(editing.faces, key=lambda face: face.calc_center_median().z)
        for vertex in bmesh.ops.extrude_discrete_faces(editing, faces=[foot])["faces"][0].verts:
            vertex.co.z -= 0.1
        editing.verts.new((3, 0, 0))
    legs[0].data.aissr.size[2] = 1.3
    assert bounds(legs[0])[:, 2] == pytest.approx((-0.6, 0.8), abs=1e-4)
    assert legs[0].data.vertices[-1].co[:] == (3, 0, 0)


def test_shape_keys_follow_a_slider(legs):
    legs[0].shape_key_add(name="Basis")
    legs[0].data.aissr.size[2] = 1.0
    assert bounds(legs[0])[:, 2] == pytest.approx((-0.2, 0.8), abs=1e-5)


@pytest.mark.parametrize("bend", [0, 0.5])
@pytest.mark.parametrize("scale", [(2, 2, 2), (1, 1, 3), (-1.5, 2, 0.5)])
def test_sliders_do_not_jump_after_apply_scale(legs, scale, bend):
    leg = legs[0]
    bpy.ops.aissr.make_unique()
    leg.data.aissr.bend[0] = bend
    leg.scale, leg.rotation_euler.x = scale, 0.4
    bpy.ops.object.transform_apply(location=True, rotation=True, scale=True)
    kind, before = leg.data.aissr, points(leg)
    assert bend or kind.size[:] == pytest.approx(
        abs(np.multiply(scale, (0.12, 0.12, 0.8))), rel=1e-4
    )
    for name in CHANGES:
        getattr(kind, name)[1] += 1e-4
    assert points(leg) == pytest.approx(before, abs=1e-3)
    kind.resolution = 8
    assert len(points(leg)) == 386
    assert bounds(leg) == pytest.approx(np.array([before.min(0), before.max(0)]), abs=0.02)
    assert volume(leg) > 0


def test_the_size_slider_measures_the_mesh_after_apply_scale():
    _, top, _ = table_result()
    select(top)
    top.scale = (2, 3, 4)
    bpy.ops.object.transform_apply(location=False, rotation=False, scale=True)
    top.data.aissr.size = (1, 2, 3)
    assert np.ptp(points(top), axis=0) == pytest.approx((1, 2, 3), abs=1e-4)


def test_resolution_changes_the_faces_of_all_twins(legs):
    legs[0].data.aissr.resolution = 10
    assert len(points(legs[3])) == 602
    assert bounds(legs[3])[:, 2] == pytest.approx((0, 0.8), abs=1e-5)
    assert legs[3].active_material and legs[3].data.uv_layers


def test_a_hand_edit_comes_back_whole_after_a_lower_resolution(legs):
    with edit_mode(legs[0]) as editing:
        editing.verts[17].co.x -= 0.1
    before = points(legs[0])
    for resolution in (12, 1, 3, 6):
        legs[0].data.aissr.resolution = resolution
        if resolution == 12:
            assert bounds(legs[0])[0, 0] < 0.68
    assert points(legs[0]) == pytest.approx(before, abs=1e-5)


def delete_a_face(leg):
    with edit_mode(leg) as editing:
        editing.faces.remove(next(iter(editing.faces)))


def move_a_uv(leg):
    leg.data.uv_layers[0].uv[0].vector = (5, 5)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (delete_a_face, "faces"),
        (move_a_uv, "UVs"),
        (lambda leg: leg.shape_key_add(), "shape keys"),
        (lambda leg: leg.vertex_groups.new().add([0], 1, "ADD"), "weights"),
        (lambda leg: leg.data.color_attributes.new("Paint", "BYTE_COLOR", "POINT"), "Paint"),
        (lambda leg: setattr(leg.data.edges[0], "use_seam", True), "seams"),
    ],
)
def test_resolution_is_fixed_where_changing_it_would_lose_work(legs, change, reason):
    change(legs[0])
    legs[0].data.aissr.resolution = 3
    assert legs[0].data.aissr.resolution == 6
    assert reason in obstacle(legs[0].data)


def test_edited_uvs_survive_a_slider(legs):
    move_a_uv(legs[0])
    legs[0].data.aissr.size[2] = 2
    assert legs[0].data.uv_layers[0].uv[0].vector[:] == (5, 5)


def test_undo_takes_a_slider_back_entirely(legs):
    name, normals = legs[0].name, corner_normals(legs[0])
    bpy.ops.ed.undo_push()
    legs[0].data.aissr.size[2] = 2
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    leg = bpy.data.objects[name]
    assert not is_edited(results()[0]) and not obstacle(leg.data)
    assert corner_normals(leg) == pytest.approx(normals)


def test_undo_and_redo_in_edit_mode_take_the_sliders_with_them(legs):
    bpy.ops.ed.undo_push()
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.ed.undo_push()
    legs[0].data.aissr.bend[0] = 2
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert bpy.context.object.data.aissr.bend[0] == 0
    bpy.ops.ed.redo()
    assert bpy.context.object.data.aissr.bend[0] == 2
    bpy.context.object.data.aissr.bend[0] = 0
    bpy.ops.object.mode_set(mode="OBJECT")
    assert bounds(bpy.context.object)[:, 0] == pytest.approx((0.74, 0.86), abs=1e-5)


def test_a_slider_on_a_copy_leaves_the_original_alone(legs):
    bpy.ops.aissr.make_unique()
    before = fingerprint_of_mesh(legs[1])
    legs[0].data.aissr.size[2] = 2
    assert fingerprint_of_mesh(legs[1]) == before


def fingerprint_of_mesh(part):
    uvs = [uv.vector[:] for uv in part.data.uv_layers[0].uv]
    return points(part).tolist(), corner_normals(part).tolist(), uvs
