import bpy
import numpy as np
import pytest

from aissr.aissr_blender.build.building import build
from aissr.aissr_blender.edit.links import by_kind
from aissr.aissr_blender.store.results import is_edited, parts_of
from aissr.engine.primitives.superquadric import Superquadric
from aissr.engine.result.abstraction import Abstraction, Part

from ..scenes import bounds, corner_normals, gap, points, pose, select, shape, table_result, volume

pytestmark = pytest.mark.usefixtures("addon")


def twin_counts(result):
    return sorted(map(len, by_kind(result.objects).values()))


def colour(part):
    return part.active_material.diffuse_color[:]


def test_alt_d_makes_a_twin():
    result, _, legs = table_result()
    bpy.ops.object.duplicate(linked=True)
    legs[1].data.aissr.size[2] = 1
    assert twin_counts(result) == [1, 5]
    assert bounds(bpy.context.object)[0, 2] == pytest.approx(-0.2, abs=1e-5)


def test_shift_d_makes_a_new_kind_with_its_own_name_and_colour():
    result, top, legs = table_result()
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    copy.data.aissr.size[2] = 1
    assert bounds(copy, *legs)[0, 2] < -0.1 < bounds(*legs)[0, 2]
    assert twin_counts(result) == [1, 1, 4]
    assert copy.name == "Table_Post2_1"
    assert len({colour(copy), colour(top), colour(legs[0])}) == 3


def test_select_twins():
    _, _, legs = table_result()
    bpy.ops.aissr.select_twins()
    assert set(bpy.context.selected_objects) == set(legs)


@pytest.mark.parametrize(("together", "counts"), [(False, [1, 1, 1, 2]), (True, [1, 2, 2])])
def test_make_unique(together, counts):
    result, _, legs = table_result()
    select(*legs[:2])
    bpy.ops.aissr.make_unique(together=together)
    legs[0].data.aissr.size[2] = 1
    assert twin_counts(result) == counts
    assert bounds(legs[3])[0, 2] == pytest.approx(0, abs=1e-5)
    assert colour(legs[0]) != colour(legs[3])


def test_link_to_active_undoes_make_unique_and_keeps_the_joint():
    result, _, legs = table_result()
    before = points(legs[1])
    select(legs[1])
    bpy.ops.aissr.make_unique()
    legs[1].data.aissr.size[2] = 0.5
    select(legs[0], legs[1])
    bpy.ops.aissr.link_to_active()
    assert twin_counts(result) == [1, 4]
    assert points(legs[1]) == pytest.approx(before, abs=1e-5)


def test_link_to_active_lays_the_new_mesh_along_the_old():
    kinds = [Superquadric((0.1, 0.1, 1), (0.1, 0.1)), Superquadric((1.1, 0.1, 0.1), (0.1, 0.1))]
    post, beam = parts_of(build(Abstraction(kinds, [Part(0, pose()), Part(1, pose(5))], 1), "A"))
    select(post, beam)
    bpy.ops.aissr.link_to_active()
    assert bounds(beam) == pytest.approx(np.array([[4, -0.1, -0.1], [6, 0.1, 0.1]]), abs=1e-5)


def test_an_added_superquadric_has_sliders():
    bpy.context.scene.cursor.location = (1, 2, 3)
    bpy.ops.aissr.add_superquadric()
    bpy.context.object.data.aissr.size = (2, 2, 2)
    assert bounds(bpy.context.object) == pytest.approx(np.array([[0, 1, 2], [2, 3, 4]]))


def test_an_added_superquadric_joins_the_result():
    result, *_ = table_result()
    bpy.ops.aissr.add_superquadric()
    assert twin_counts(result) == [1, 1, 4]
    assert bpy.context.object.parent == result.aissr.root


def test_a_superquadric_that_is_added_elsewhere_does_not():
    result, *_ = table_result()
    select(bpy.data.objects["Table"])
    bpy.context.scene.cursor.location = (20, 0, 0)
    bpy.ops.aissr.add_superquadric()
    assert twin_counts(result) == [1, 4] and not bpy.context.object.parent


def test_removing_negative_scale_moves_nothing_and_keeps_shading_and_sliders():
    result, top, legs = table_result()
    legs[0].data.aissr.bend = (0.5, 0.2)
    before, normals = points(top, *legs), corner_normals(legs[0])
    bpy.ops.aissr.flip_mirror_twins()
    assert all(min(part.scale) > 0 for part in parts_of(result))
    assert twin_counts(result) == [1, 2, 2]
    assert points(top, *legs) == pytest.approx(before, abs=1e-5)
    assert gap(corner_normals(legs[1]) * (-1, 1, 1), normals) < 0.01
    for leg in legs[:2]:
        leg.data.aissr.bend, leg.data.aissr.resolution = (0.1, 0.9), 4
    assert gap(points(legs[1]) * (-1, 1, 1), points(legs[0])) < 1e-5
    assert volume(legs[1]) == pytest.approx(volume(legs[0]), rel=0.01)


def test_the_flag_gives_no_negative_scale_from_the_start():
    result, *_ = table_result(flip=True)
    assert all(min(part.scale) > 0 for part in parts_of(result))
    assert not is_edited(result)


@pytest.mark.parametrize("budget", [60, 500, 3000])
def test_a_triangle_budget_is_kept(budget):
    _, top, legs = table_result()
    bpy.ops.aissr.triangle_budget(triangles=budget)
    assert 0.6 * budget < len(shape(top, *legs)[1]) <= budget


def test_a_triangle_budget_goes_to_round_parts_first():
    kinds = [Superquadric((1, 1, 1), (0.01, 0.01)), Superquadric((1, 1, 1))]
    box, ball = parts_of(build(Abstraction(kinds, [Part(0, pose()), Part(1, pose(5))], 1), "A"))
    bpy.ops.aissr.triangle_budget(triangles=500)
    assert box.data.aissr.resolution <= 2 and ball.data.aissr.resolution == 6


def test_join_makes_one_mesh_that_looks_the_same_and_keeps_the_parts():
    result, top, legs = table_result()
    result.aissr.root.location.x = 2
    before, size = points(top, *legs), volume(top, *legs)
    bpy.ops.aissr.join()
    joined = bpy.context.object
    assert joined.name == "Table_Joined" and joined.location.x == 2
    assert gap(points(joined), before) < 1e-5
    assert volume(joined) == pytest.approx(size, rel=1e-3)
    assert set(joined.data.materials) == {top.active_material, legs[0].active_material}
    assert joined.data.uv_layers and not joined.data.aissr.version
    faces = np.repeat([face.normal[:] for face in joined.data.polygons], 4, axis=0)
    assert np.median((corner_normals(joined) * faces).sum(axis=1)) > 0.98
    assert len(parts_of(result)) == 5 and not top.visible_get()


def test_colours_by_part_by_source_and_by_kind_again_keep_the_links():
    result, top, legs = table_result()
    materials = len(bpy.data.materials)
    bpy.ops.aissr.colour(by="PART")
    assert len({colour(part) for part in parts_of(result)}) == 5
    result.aissr.root.location.z += 0.5
    bpy.ops.aissr.colour(by="SOURCE")
    assert [part.active_material.name for part in (top, *legs)] == ["Wood"] + ["Steel"] * 4
    bpy.ops.aissr.colour(by="KIND")
    assert len({colour(part) for part in parts_of(result)}) == 2
    assert twin_counts(result) == [1, 4] and len(bpy.data.materials) == materials


def test_a_source_without_materials_has_no_colours_to_give():
    table_result()
    bpy.data.meshes["Table"].materials.clear()
    with pytest.raises(RuntimeError, match="no materials"):
        bpy.ops.aissr.colour(by="SOURCE")


def test_the_view_switches_between_source_parts_and_both():
    result, top, _ = table_result()
    source = bpy.data.objects["Table"]
    for view, visible in (("PARTS", (0, 1)), ("SOURCE", (1, 0)), ("BOTH", (1, 1))):
        result.aissr.view = view
        assert (source.visible_get(), top.visible_get()) == visible
        assert result.aissr.view == view
        assert bpy.context.selected_objects
    assert not is_edited(result)
