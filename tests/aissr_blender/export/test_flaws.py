"""A result's flaws, and its error as colours."""

import bpy
import numpy as np
import pytest

from aissr.aissr_blender.store.flaws import flaws_of
from aissr.aissr_blender.store.results import is_edited

from ..scenes import add, bounds, duplicate, points, results, select, table_mesh, table_result

pytestmark = pytest.mark.usefixtures("addon")
ops = bpy.ops.aissr


def blocks():
    return [len(each) for each in (bpy.data.objects, bpy.data.meshes, bpy.data.materials)]


def test_flaws_move_with_the_root_and_are_saved_and_duplicated(tmp_path):
    result, top, legs = table_result()
    duplicate(result.aissr.root, top, *legs)
    root = results()[1].aissr.root
    root.location.x, root.scale = 10, (2, 2, 2)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "table.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "table.blend"))
    [first], [second] = map(flaws_of, results())
    assert first.sort == second.sort == "missing"
    assert (*first.position, first.size) == pytest.approx((0.8, 0.45, 0.1, 0.05), abs=1e-3)
    assert (*second.position, second.size) == pytest.approx((11.6, 0.9, 0.2, 0.1), abs=1e-3)


def test_framing_centres_the_view_and_is_no_edit():
    result, *_ = table_result()
    ops.frame_flaw(index=0)
    view = next(a for a in bpy.context.screen.areas if a.type == "VIEW_3D").spaces[0].region_3d
    assert view.view_location[:] == pytest.approx((0.8, 0.45, 0.1), abs=1e-4)
    assert 0.05 < view.view_distance < 1 and not is_edited(result)
    with pytest.raises(RuntimeError, match="no flaw 1"):
        ops.frame_flaw(index=1)


def test_a_refit_replaces_the_flaws_and_takes_the_old_colours_away():
    result, top, legs = table_result()
    bpy.data.objects.remove(legs[0])
    select(top)
    ops.show_error()
    ops.refit()
    [flaw] = flaws_of(result)
    assert flaw.sort == "missing" and flaw.position == pytest.approx((0.8, 0.45, 0.4), abs=0.06)
    assert result.aissr.worst_flaw > 0.2
    assert "Table_Error" not in bpy.data.objects and top.visible_get()


@pytest.mark.parametrize("cloud", [False, True])
def test_the_error_is_red_only_where_a_part_is_gone_and_leaves_no_trace(cloud):
    source = table_mesh()
    if cloud:
        mesh = bpy.data.meshes.new("Cloud")
        mesh.from_pydata(points(source).tolist(), [], [])
        source.data = mesh
    result, top, legs = table_result(source)
    bpy.data.objects.remove(legs[0])
    select(top)
    before = blocks()
    ops.show_error()
    ops.show_error()
    copy = bpy.data.objects["Table_Error"]
    assert copy.visible_get() and not top.visible_get() and not source.visible_get()
    assert bounds(copy) == pytest.approx(bounds(source), abs=0.01)
    faces = [face for face in copy.data.polygons if face.material_index == 4]
    red = np.array([copy.matrix_world @ face.center for face in faces])
    assert abs(red[:, :2] - (0.8, 0.45)).max() < 0.07
    assert copy.data.materials[4].diffuse_color[0] > 10 * copy.data.materials[4].diffuse_color[1]
    ops.hide_error()
    assert blocks() == before and top.visible_get() and not result.aissr.copies


def test_showing_the_error_is_no_edit_and_a_new_run_takes_it_away():
    source = table_mesh()
    result, *_ = table_result(source)
    before = blocks()
    ops.show_error()
    assert not is_edited(result)
    table_result(source)
    assert blocks() == before


@pytest.mark.parametrize(
    "change",
    [
        lambda copy: setattr(copy, "name", "Mine"),
        lambda copy: setattr(copy.data.vertices[0], "co", (5, 5, 5)),
        lambda copy: setattr(add("Arrow", None), "parent", copy),
        lambda copy: copy.modifiers.new("Weld", "WELD"),
    ],
)
def test_a_coloured_copy_that_the_user_has_worked_on_stays(change):
    table_result()
    ops.show_error()
    change(bpy.data.objects["Table_Error"])
    before = blocks()
    ops.hide_error()
    assert blocks() == before
