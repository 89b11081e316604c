"""What a selection is read as."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from aissr.aissr_blender.read.sources import group_selection, read_groups

from ..scenes import add, bounds, points, shape, table_mesh, table_result, volume

pytestmark = pytest.mark.usefixtures("addon")

TABLE_VOLUME = 8 * (0.03 + 4 * 0.00144)


def read(*selected, as_one=False):
    groups, skipped = group_selection(list(selected), as_one)
    sources, empty = read_groups(groups)
    return sources, dict(skipped + empty)


def node_tree(obj):
    """Give the object Geometry Nodes, and return the tree, its input and its output socket."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for direction in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=direction, socket_type="NodeSocketGeometry")
    obj.modifiers.new("Nodes", "NODES").node_group = tree
    start, end = tree.nodes.new("NodeGroupInput"), tree.nodes.new("NodeGroupOutput")
    return tree, start.outputs[0], end.inputs[0]


def test_modifiers_count():
    table = table_mesh()
    table.modifiers.new("Array", "ARRAY").count = 3
    assert volume(table) == pytest.approx(3 * TABLE_VOLUME)


def test_shape_keys_count():
    table = table_mesh()
    table.shape_key_add(name="Basis")
    key = table.shape_key_add(name="Up")
    key.data[0].co.z, key.value = 5, 1
    assert bounds(table)[1, 2] == pytest.approx(5)


def test_a_rig_stands_for_its_posed_children():
    table = table_mesh()
    bpy.ops.object.armature_add()
    rig = table.parent = bpy.context.object
    table.vertex_groups.new(name="Bone").add(range(40), 1, "ADD")
    table.modifiers.new("Rig", "ARMATURE").object = rig
    rig.pose.bones[0].scale = (2, 2, 2)
    for selection in ([rig], [table], [rig, table]):
        (source,), skipped = read(*selection)
        assert source.shape[0][:, 2].max() == pytest.approx(1.8) and not skipped


def test_a_sheared_and_mirrored_parent_counts_and_faces_stay_outward():
    table = table_mesh()
    local = points(table)
    table.parent = add("Parent", None)
    table.parent.scale, table.parent.location = (-2, 1, 3), (100, 0, 0)
    table.rotation_euler, table.matrix_parent_inverse = (0.5, 0.3, 0), Matrix.Translation((0, 1, 0))
    world = points(table)
    assert world == pytest.approx(
        np.array([table.matrix_world @ Matrix.Translation(p).translation for p in local]), abs=1e-4
    )
    assert volume(table) == pytest.approx(6 * TABLE_VOLUME, rel=1e-3)


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize("kind", ["text", "curve", "metaball", "surface"])
def test_text_curves_and_the_like_are_read_once(kind, hidden):
    {
        "text": bpy.ops.object.text_add,
        "curve": bpy.ops.curve.primitive_bezier_circle_add,
        "metaball": bpy.ops.object.metaball_add,
        "surface": bpy.ops.surface.primitive_nurbs_surface_sphere_add,
    }[kind]()
    obj = bpy.context.object
    if kind == "curve":
        obj.data.bevel_depth = 0.1
    expected = len(
        obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh().loop_triangles
    )
    obj.hide_set(hidden)
    assert len(shape(obj)[1]) == expected > 0


def test_nested_collection_instances_are_read():
    table, outer = table_mesh(), None
    for name in ("Inner", "Outer"):
        collection = bpy.data.collections.new(name)
        collection.objects.link(outer or table)
        outer = add(name, None)
        outer.instance_type, outer.instance_collection = "COLLECTION", collection
        outer.location.z = 10
    assert bounds(outer)[:, 2] == pytest.approx((20, 20.9))
    assert volume(outer) == pytest.approx(TABLE_VOLUME, rel=1e-3)


def test_geometry_nodes_instances_are_read():
    table = table_mesh()
    tree, start, end = node_tree(table)
    scatter, cube = (tree.nodes.new(f"GeometryNode{n}") for n in ("InstanceOnPoints", "MeshCube"))
    tree.links.new(start, scatter.inputs["Points"])
    tree.links.new(cube.outputs[0], scatter.inputs["Instance"])
    tree.links.new(scatter.outputs[0], end)
    assert volume(table) == pytest.approx(40)


def test_a_point_cloud_has_no_triangles():
    table = table_mesh()
    corners = points(table)
    tree, start, end = node_tree(table)
    convert = tree.nodes.new("GeometryNodeMeshToPoints")
    tree.links.new(start, convert.inputs[0])
    tree.links.new(convert.outputs[0], end)
    vertices, triangles = shape(table)
    assert triangles is None and vertices == pytest.approx(corners)


def test_what_has_no_surface_is_skipped_by_name_with_the_reason():
    bpy.ops.curve.primitive_bezier_curve_add()
    others = [bpy.context.object, add("Lamp", bpy.data.lights.new("L", "SUN")), add("Null", None)]
    sources, skipped = read(table_mesh(), add("Void", bpy.data.meshes.new("V")), *others)
    assert [source.name for source in sources] == ["Table"]
    assert skipped == {
        others[0].name: "this curve has no surface: give it a bevel",
        "Lamp": "this light has no surface",
        "Null": "this empty has no surface",
        "Void": "it has no faces and no points",
    }


def test_objects_are_read_each_or_as_one():
    tables = table_mesh("A"), table_mesh("B")
    assert [len(s.shape[1]) for s in read(*tables)[0]] == [60, 60]
    assert [len(s.shape[1]) for s in read(*tables, as_one=True)[0]] == [120]


def test_objects_that_share_a_mesh_are_one_shape_unless_they_look_different():
    table = table_mesh()
    turned, mirrored, stretched, bevelled = (add(name, table.data) for name in "ABCD")
    turned.rotation_euler.z, turned.scale, turned.location.x = 1, (2, 2, 2), 50
    mirrored.scale.x, stretched.scale.x = -1, 2
    bevelled.modifiers.new("Bevel", "BEVEL")
    sources, _ = read(table, turned, mirrored, stretched, bevelled)
    assert [s.same_as and s.same_as.name for s in sources] == [None, "Table", "Table", None, None]


def test_parts_stand_for_their_source_even_when_it_is_hidden():
    result, top, legs = table_result()
    bpy.data.objects["Table"].hide_set(True)
    (source,), _ = read(top, *legs, result.aissr.root)
    assert (source.name, len(source.shape[1])) == ("Table", 60)
    assert bpy.data.objects["Table"].hide_get()
