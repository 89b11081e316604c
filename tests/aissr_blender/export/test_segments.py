import bpy
import numpy as np
import pytest

from ..scenes import add, bounds, gap, points, select, table_mesh, table_result, volume

pytestmark = pytest.mark.usefixtures("addon")


def values(obj, name):
    return [item.value for item in obj.data.attributes[name].data]


def test_both_segmentations_go_onto_a_copy_of_the_source():
    _, top, legs = table_result()
    source = bpy.data.objects["Table"]
    bpy.ops.aissr.segment(by="SEMANTIC")
    copy = bpy.context.object
    assert points(copy) == pytest.approx(points(source), abs=1e-6)
    assert values(copy, "aissr_instance") == np.repeat(range(5), 6).tolist()
    assert values(copy, "aissr_semantic") == [0] * 6 + [1] * 24
    for name, count in (("Instance", 5), ("Semantic", 2)):
        assert len({item.color[:] for item in copy.data.color_attributes[name].data}) == count
    names = [top.name, *(leg.name for leg in legs), "Class_1", "Class_2"]
    assert copy.vertex_groups.keys() == names
    assert [member.group for member in copy.data.vertices[8].groups] == [1, 6]
    assert len({face.material_index for face in copy.data.polygons}) == 2
    assert "aissr_instance" not in source.data.attributes and not source.vertex_groups


def move_root(source, root):
    root.location.x += 3
    root.rotation_euler.z = 1


def move_source(source, root):
    source.location.y -= 4
    source.rotation_euler.x = 1
    source.scale.x = -1


def apply_source(source, root):
    select(source)
    bpy.ops.object.transform_apply()


@pytest.mark.parametrize("change", [move_root, move_source, apply_source])
def test_the_copy_lies_on_the_parts_wherever_they_are_now(change):
    source = table_mesh()
    source.location.z = 2
    source.data.transform(source.matrix_basis.inverted())
    result, top, legs = table_result(source)
    change(source, result.aissr.root)
    bpy.ops.aissr.segment()
    assert bounds(bpy.context.object) == pytest.approx(bounds(top, *legs), abs=0.03)


def test_separate_by_part_gives_each_parts_faces_with_the_sources_materials():
    _, top, legs = table_result()
    bpy.ops.aissr.segment()
    bpy.ops.aissr.separate_by_part()
    assert len(bpy.context.selected_objects) == 5
    for part, material in ((top, "Wood"), (legs[2], "Steel")):
        piece = bpy.data.objects[f"{part.name}_Cut"]
        assert bounds(piece) == pytest.approx(bounds(part), abs=1e-5)
        assert {piece.data.materials[f.material_index].name for f in piece.data.polygons} == {
            material
        }
        assert piece.data.uv_layers


def test_instances_are_segmented_as_real_faces():
    pieces = bpy.data.collections.new("Pieces")
    table = table_mesh()
    bpy.ops.mesh.separate(type="LOOSE")
    for piece in list(bpy.context.scene.objects):
        pieces.objects.link(piece)
        bpy.context.scene.collection.objects.unlink(piece)
    instance = add("Instance", None)
    instance.instance_type, instance.instance_collection = "COLLECTION", pieces
    instance.scale.x = -1
    before = points(instance)
    table_result(instance)
    instance.hide_set(True)
    bpy.ops.aissr.separate_by_part()
    cut = bpy.context.selected_objects
    assert [len(piece.data.polygons) for piece in cut] == [6] * 5
    assert gap(points(*cut), before) < 1e-5 and min(map(volume, cut)) > 0
    assert len(table.data.polygons) == 6


def test_a_point_cloud_is_segmented_by_point():
    mesh = bpy.data.meshes.new("Cloud")
    mesh.from_pydata(np.random.default_rng(0).random((60, 3)).tolist(), [], [])
    table_result(add("Cloud", mesh))
    bpy.ops.aissr.segment()
    assert values(bpy.context.object, "aissr_instance") == np.repeat(range(5), 12).tolist()
    bpy.ops.aissr.separate_by_part()
    assert [len(piece.data.vertices) for piece in bpy.context.selected_objects] == [12] * 5


def test_labels_are_not_put_onto_a_source_that_has_changed():
    table_result()
    bpy.data.objects["Table"].modifiers.new("Subdivide", "SUBSURF")
    with pytest.raises(RuntimeError, match="changed since the run"):
        bpy.ops.aissr.segment()
