"""Bind Source: the parts reshape the source."""

from dataclasses import replace

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

from aissr.aissr_blender.build.building import build
from aissr.aissr_blender.read.merging import triangle_mesh
from aissr.aissr_blender.store.results import is_edited, parts_of, set_sources
from aissr.engine.meshes.cube import cube_grid
from aissr.engine.meshes.triangles import triangulate
from aissr.engine.primitives.box import Box
from aissr.engine.primitives.free_form import FreeForm
from aissr.engine.primitives.superquadric import Superquadric
from aissr.engine.result.abstraction import Abstraction, Part

from ..scenes import add, edit_mode, points, pose, results, select, table_mesh, table_result

pytestmark = pytest.mark.usefixtures("addon")
ops = bpy.ops.aissr
TOP, LEGS = slice(0, 8), slice(8, 40)  # of the table's vertices


@pytest.fixture
def table():
    return table_mesh()


def bound_table(table):
    result, top, legs = table_result(table)
    ops.bind_source()
    return result, top, legs


def bound(source, kinds, parts):
    """Bind these parts, and return their objects in the same order."""
    result = build(Abstraction(kinds, parts, 1.0), source.name)
    set_sources(result, [source])
    objects = sorted(parts_of(result), key=lambda part: part.aissr_part)
    select(objects[0])
    ops.bind_source()
    return objects


def mesh_object(geometry, matrix):
    vertices, quads = geometry.mesh()
    vertices = vertices @ matrix[:3, :3].T + matrix[:3, 3]
    return add("Shape", triangle_mesh("Shape", vertices, triangulate(quads)))


def leg_lengths(table):
    return np.ptp(points(table)[LEGS, 2].reshape(4, 8), axis=1)


def test_one_slider_lengthens_all_four_legs_of_a_real_table_and_leaves_its_top(shared):
    bpy.ops.import_scene.gltf(filepath=str(shared / "meshes" / "table_square.glb"))
    (table,) = [obj for obj in bpy.data.objects if obj.type == "MESH"]
    select(table)
    before = points(table)
    ops.abstract_selected(method="refined")
    ops.bind_source()
    leg = min(parts_of(results()[0]), key=lambda part: points(part)[:, 2].min()).data.aissr
    leg.size[np.argmax(leg.size)] *= 1.2

    after = points(table)
    heights = np.unique(before[:, 2].round(3))  # the floor, the aprons' lower edge, and the top's
    feet, top = before[:, 2] < heights[1] / 2, before[:, 2] > heights[2] - 1e-3
    assert len(np.unique(np.sign(before[feet, :2]), axis=0)) == 4
    assert (heights[2] - after[feet, 2]) / heights[2] == pytest.approx(1.2, abs=0.01)
    assert abs(after - before)[top].max() < 1e-3 and abs(after - before)[:, :2].max() < 1e-3


def test_binding_moves_nothing_and_keeps_faces_uvs_and_materials(table):
    def data():
        mesh = table.data
        uvs = [uv.vector[:] for uv in mesh.uv_layers[0].uv]
        return [(f.vertices[:], f.material_index) for f in mesh.polygons], uvs, mesh.materials[:]

    before, old = points(table), data()
    result, _, legs = bound_table(table)
    assert (points(table) == before).all() and table.visible_get() and is_edited(result)
    legs[0].data.aissr.size[2] *= 1.2
    assert leg_lengths(table) == pytest.approx(0.96)
    assert (points(table)[TOP] == before[TOP]).all() and data() == old


def test_moving_turning_and_scaling_a_part_carries_its_region_alone(table):
    before = points(table)
    _, _, legs = bound_table(table)
    move = Matrix.Translation((0.3, 0, -0.1)) @ Matrix.Rotation(0.4, 4, "Y") @ Matrix.Scale(1.5, 4)
    legs[1].matrix_world = move @ legs[1].matrix_world  # a mirror twin
    before[16:24] = [move @ Vector(p) for p in before[16:24]]
    assert points(table) == pytest.approx(before, abs=1e-5)


@pytest.mark.parametrize("start", [(0, 0), (1.0, -0.5)])
def test_the_source_tapers_and_bends_as_its_part_does(start):
    rod = Superquadric((0.1, 0.15, 1), (0.2, 1), (0.2, 0), start, resolution=8)
    matrix = np.array(Matrix.Translation((5, 0, 1)) @ Matrix.Rotation(1, 4, "X"))
    source = mesh_object(rod, matrix)
    (part,) = bound(source, [rod], [Part(0, matrix)])
    kind = part.data.aissr
    kind.taper, kind.bend, kind.size = (-0.4, 0.3), (-0.7, 1.2), (0.3, 0.2, 2.5)
    assert points(source) == pytest.approx(points(part), abs=1e-4)


def test_boxes_and_free_form_parts_are_handles_too():
    cube, quads = cube_grid(3)
    dented = cube * (0.5 + 0.5 * abs(cube[:, 2:])) ** (1, 1, 0)
    kinds = [Box((1, 1, 1)), FreeForm((1, 1, 2), dented.tolist(), quads.tolist())]
    for kind in kinds:
        source = mesh_object(kind, pose(z=3))
        (part,) = bound(source, [kind], [Part(0, pose(z=3))])
        part.data.aissr.size[0] *= 2
        part.location.y += 1
        assert points(source) == pytest.approx(points(part), abs=1e-5)


def test_a_joint_blends_over_the_chosen_width_and_a_seam_stays_closed():
    rod = Superquadric((0.1, 0.1, 1), (0.01, 1), resolution=64)
    source = mesh_object(rod, np.eye(4))
    with edit_mode(source) as editing:
        bmesh.ops.split_edges(editing, edges=[e for e in editing.edges if e.verts[0].co.z == 0])
    before = points(source)
    half = replace(rod, size=(0.1, 0.1, 0.5), resolution=6)
    _, upper = bound(source, [half], [Part(0, pose(z=-0.5)), Part(0, pose(z=0.5))])
    upper.location.x += 0.2
    blended = []
    for blend in (5, 20):
        results()[0].aissr.binding.blend = blend
        moved = (points(source) - before)[before[:, 2].argsort(), 0]
        assert moved[[0, -1]] == pytest.approx((0, 0.2), abs=1e-6)
        assert abs(np.diff(moved)).max() < 0.1
        blended.append(((moved > 0.002) & (moved < 0.198)).sum())
        seam = points(source)[before[:, 2] == 0]
        assert len(np.unique(seam, axis=0)) == 4 * 64 < len(seam)
    assert blended[1] > 2 * blended[0]


def test_a_welded_top_stays_flat_when_a_leg_that_reaches_into_it_grows():
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=10, y_subdivisions=10, size=2)
    source = bpy.context.object
    with edit_mode(source) as editing:
        face = min(
            editing.faces, key=lambda f: (f.calc_center_median() - Vector((0.7, 0.7, 0))).length
        )
        (foot,) = bmesh.ops.extrude_discrete_faces(editing, faces=[face])["faces"]
        bmesh.ops.translate(editing, verts=foot.verts, vec=(0, 0, -1))
    before = points(source)
    kinds = [Box((1, 1, 0.03)), Box((0.1, 0.1, 0.52))]
    _, leg = bound(source, kinds, [Part(0, pose(z=0.03)), Part(1, pose(0.7, 0.7, -0.48))])
    leg.data.aissr.size[2] += 0.2
    before[before[:, 2] < 0, 2] -= 0.2
    assert points(source) == pytest.approx(before, abs=1e-5)


def test_a_source_under_a_sheared_parent_and_moved_aside_is_reshaped_in_its_own_place(table):
    parent = add("Parent", None)
    parent.scale, parent.rotation_euler = (2, -0.5, 3), (0.3, 0.2, 0.1)
    table.data.transform(parent.matrix_basis.inverted())
    table.parent = parent
    result, _, legs = table_result(table)
    parent.location.x = 30
    ops.bind_source()
    before = points(table)
    result.aissr.root.location.y, result.aissr.root.rotation_euler.z = 7, 1
    assert (points(table) == before).all()
    legs[0].data.aissr.size[2] = 1
    before[before[:, 2] < 0.1, 2] = -0.2
    assert points(table) == pytest.approx(before, abs=1e-4)


def test_the_binding_outlasts_applying_a_transform_and_editing_the_source(table):
    _, _, legs = bound_table(table)
    table.scale, table.rotation_euler.x = (2, 2, 2), np.pi
    select(table)
    bpy.ops.object.transform_apply()
    with edit_mode(table) as editing:
        bmesh.ops.subdivide_edges(editing, edges=editing.edges, cuts=1, use_grid_fill=True)
    legs[0].data.aissr.size[2] = 1
    levels = np.unique(points(table)[:, 2].round(4))
    assert levels == pytest.approx((-1.8, -1.7, -1.6, -0.6, 0.4))


def test_apply_keeps_the_shape_and_other_keys_and_unbind_takes_it_back(table):
    table.shape_key_add(name="Basis")
    raised = table.shape_key_add(name="Raised")
    raised.data[1].co.z += 0.2
    raised.value = 0.5
    before = points(table)
    _, _, legs = bound_table(table)
    legs[0].data.aissr.size[2] = 1
    assert leg_lengths(table) == pytest.approx(1)
    ops.unbind()
    results()[0].aissr.view = "BOTH"
    assert (points(table) == before).all() and not legs[0].hide_render

    legs[0].data.aissr.size[2] = 0.8
    ops.bind_source()
    legs[0].data.aissr.size[2] = 0.5
    shown = points(table)
    ops.apply_binding()
    legs[0].data.aissr.size[2] = 2
    assert points(table) == pytest.approx(shown) and leg_lengths(table) == pytest.approx(0.5)
    assert table.data.shape_keys.key_blocks.keys() == ["Basis", "Raised"]
    raised.value = 1
    assert points(table)[1, 2] == pytest.approx(shown[1, 2] + 0.1)


def test_objects_that_share_a_mesh_are_left_alone_and_unbind_links_them_again(table):
    other = add("Other", table.data)
    attributes = table.data.attributes.keys()
    result, _, legs = bound_table(table)
    legs[0].data.aissr.size[2] = 1
    assert leg_lengths(table) == pytest.approx(1) and leg_lengths(other) == pytest.approx(0.8)
    ops.unbind()
    assert table.data == other.data and not table.data.shape_keys
    assert table.data.attributes.keys() == attributes and not result.aissr.binding.handles
    legs[0].data.aissr.size[2] = 0.8
    ops.bind_source()
    legs[0].data.aissr.size[2] = 1
    ops.apply_binding()
    assert leg_lengths(table) == pytest.approx(1) and leg_lengths(other) == pytest.approx(0.8)
    assert not table.data.shape_keys


def test_several_objects_are_bound_as_one():
    first = mesh_object(Box((1, 1, 1)), np.eye(4))
    second = add("Second", first.data)
    second.location.x = 5
    result = build(Abstraction([Box((1, 1, 1))], [Part(0, pose()), Part(0, pose(5))], 1), "Pair")
    set_sources(result, [first, second])
    ops.bind_source()
    before = points(first, second)
    max(parts_of(result), key=lambda part: part.location.x).location.z += 1
    assert points(first, second) - before == pytest.approx(np.repeat([(0, 0, 0), (0, 0, 1)], 8, 0))


def test_a_cloud_far_from_the_origin_follows_only_real_edits():
    cloud = bpy.data.meshes.new("Cloud")
    cloud.from_pydata(np.random.default_rng(0).uniform(-1, 1, (50, 3)), [], [])
    source, place = add("Cloud", cloud), pose(1000, scale=(-1, 1, 1))
    source.location.x = 1000
    before = points(source)
    (part,) = bound(source, [Superquadric((1, 1, 1), bend=(0.5, 0))], [Part(0, place)])
    assert (points(source) == before).all()
    ops.flip_mirror_twins()
    part.data.aissr.resolution = 3
    bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")
    assert points(source) == pytest.approx(before, abs=1e-3)
    with edit_mode(part):
        part.data.aissr.size[1] *= 2
        assert np.ptp(points(source)[:, 1]) > 1.9 * np.ptp(before[:, 1])


def test_a_bevel_stays_live_and_an_array_needs_a_copy(table):
    table.modifiers.new("Bevel", "BEVEL").width = 0.01
    _, _, legs = bound_table(table)
    legs[0].data.aissr.size[2] = 1
    assert points(table)[:, 2].min() == pytest.approx(-0.2) and len(points(table)) > 40
    ops.unbind()
    legs[0].data.aissr.size[2] = 0.8

    table.modifiers.new("Row", "ARRAY").relative_offset_displace = (0, 0, 0.01)
    with pytest.raises(RuntimeError, match=r"modifier \(Row\).*Bind a Copy"):
        ops.bind_source()
    assert not table.data.shape_keys and all(m.show_viewport for m in table.modifiers)
    ops.bind_source(copy=True)
    legs[0].data.aissr.size[2] = 1
    assert points(bpy.data.objects["Table_Bound"])[:, 2].min() == pytest.approx(-0.2)
    assert points(table)[:, 2].min() == pytest.approx(0, abs=1e-6) and table.hide_render


def test_undo_and_redo_take_the_source_along(table):
    def lengths():
        return leg_lengths(bpy.data.objects["Table"])

    _, _, legs = table_result(table)
    bpy.ops.ed.undo_push()
    ops.bind_source()
    bpy.ops.ed.undo_push()
    legs[0].data.aissr.size[2] = 1
    bpy.ops.ed.undo_push()  # before the update, as a typed value's is
    assert lengths() == pytest.approx(1)
    bpy.ops.ed.undo()
    assert lengths() == pytest.approx(0.8)
    bpy.ops.ed.redo()
    assert lengths() == pytest.approx(1)
    bpy.ops.ed.undo()
    bpy.ops.ed.undo()
    assert not bpy.data.objects["Table"].data.shape_keys


def test_a_saved_binding_is_a_plain_shape_key_and_goes_on_with_a_part_deleted(table, tmp_path):
    _, top, legs = bound_table(table)
    legs[0].data.aissr.size[2] = 1
    top.location.z += 0.5
    shown = points(table)
    select(top)
    bpy.ops.object.delete()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "bound.blend"))

    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "bound.blend")) as (_, wanted):
        wanted.meshes = ["Table"]  # alone, so nothing of the add-on's can act on it
    assert points(add("Alone", wanted.meshes[0])) == pytest.approx(shown)

    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "bound.blend"))
    table = bpy.data.objects["Table"]
    bpy.data.meshes["Table_Post"].aissr.size[2] = 1.5
    assert leg_lengths(table) == pytest.approx(1.5)
    results()[0].aissr.binding.blend = 2
    assert points(table)[TOP] == pytest.approx(shown[TOP])


def test_what_would_spoil_a_binding_is_refused(table):
    result, top, legs = bound_table(table)
    select(top, legs[0])
    for refused in (ops.bind_source, ops.refit, ops.link_to_active):
        with pytest.raises(RuntimeError, match="press Apply or Unbind"):
            refused()
    table_result(table)
    assert result.aissr.kept
    with pytest.raises(RuntimeError, match="Table is bound to Table_Parts"):
        ops.bind_source()


def test_a_key_that_the_user_has_applied_is_not_made_again(table):
    _, _, legs = bound_table(table)
    legs[0].data.aissr.size[2] = 1
    select(table)
    bpy.ops.object.shape_key_remove(all=True, apply_mix=True)
    legs[0].data.aissr.size[2] = 2
    assert leg_lengths(table) == pytest.approx(1)
    ops.unbind()
    assert leg_lengths(table) == pytest.approx(1)


def test_a_part_that_was_duplicated_while_bound_renders_after_unbind(table):
    result, top, _ = bound_table(table)
    copy = top.copy()
    result.objects.link(copy)
    ops.unbind()
    result.aissr.view = "PARTS"
    assert (copy.hide_render, copy.display_type) == (False, "TEXTURED")


def test_unbind_keeps_a_crease_that_was_changed_on_a_mesh_that_had_been_shared(table):
    table.data.attributes.new("crease_edge", "FLOAT", "EDGE")
    other = add("Other", table.data)
    bound_table(table)
    table.data.attributes["crease_edge"].data[0].value = 1
    ops.unbind()
    assert [obj.data.attributes["crease_edge"].data[0].value for obj in (table, other)] == [1, 0]


def test_sculpting_on_the_key_outlasts_the_parts_changes_and_unbind(table):
    before = points(table)
    _, _, legs = bound_table(table)
    legs[0].data.aissr.size[2] = 1
    assert leg_lengths(table) == pytest.approx(1)
    table.data.shape_keys.key_blocks["AISSR"].data[8].co.x += 0.05
    before[8, 0] += 0.05
    legs[0].data.aissr.size[2] = 1.5
    assert leg_lengths(table) == pytest.approx(1.5)
    assert points(table)[:, 0] == pytest.approx(before[:, 0], abs=1e-6)
    ops.unbind()
    assert points(table) == pytest.approx(before, abs=1e-6)


def test_a_long_drag_is_not_taken_for_sculpting(table):
    table.location, table.rotation_euler, table.scale = (9, 0, 0), (1, 2, 3), (3, 3, 3)
    table.data.transform(table.matrix_basis.inverted())
    _, top, _ = bound_table(table)
    for top.location.z in np.geomspace(1000, 0.85, 50):
        bpy.context.view_layer.update()
    select(table)
    bpy.ops.object.transform_apply()
    ops.unbind()
    assert not table.data.shape_keys


def test_a_renamed_key_still_follows_and_one_that_replaces_it_does_not(table):
    _, _, legs = bound_table(table)
    table.data.shape_keys.key_blocks["AISSR"].name = "Longer"
    legs[0].data.aissr.size[2] = 1
    assert leg_lengths(table) == pytest.approx(1)
    table.shape_key_remove(table.data.shape_keys.key_blocks["Longer"])
    table.shape_key_add(name="Mine").value = 1
    legs[0].data.aissr.size[2] = 2
    assert leg_lengths(table) == pytest.approx(0.8)
    ops.unbind()
    assert table.data.shape_keys.key_blocks.keys() == ["Basis", "Mine"]


def test_a_binding_that_noted_no_moves_goes_on(table):
    """As version 0.1 stored it."""
    _, _, legs = bound_table(table)
    legs[0].data.aissr.size[2] = 1
    assert leg_lengths(table) == pytest.approx(1)
    table.data.attributes.remove(table.data.attributes[".aissr_moves"])
    legs[0].data.aissr.size[2] = 1.5
    assert leg_lengths(table) == pytest.approx(1.5)
    ops.unbind()
    assert not table.data.shape_keys


def test_unbind_keeps_what_the_user_set_meanwhile(table):
    add("Other", table.data)
    _, top, _ = bound_table(table)
    top.display_type, table.data.name = "BOUNDS", "Mine"
    ops.unbind()
    assert (top.display_type, top.show_in_front, table.data.name) == ("BOUNDS", False, "Mine")
