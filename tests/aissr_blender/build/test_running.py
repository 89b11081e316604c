"""Abstract Selected and Refit, with the real worker."""

import bpy
import numpy as np
import pytest

from aissr.aissr_blender.build.abstracting import Abstracting
from aissr.aissr_blender.build.refitting import Refitting
from aissr.aissr_blender.edit.links import by_kind
from aissr.aissr_blender.store.arrays import transformed
from aissr.aissr_blender.store.results import is_edited, parts_of, sources_of
from aissr.aissr_blender.ui.status import status
from aissr.engine.settings import ABSTRACTIONS, Settings

from ..scenes import (
    add,
    bounds,
    edit_mode,
    gap,
    points,
    results,
    select,
    table_abstraction,
    table_mesh,
    table_result,
    volume,
)

pytestmark = pytest.mark.usefixtures("addon")

abstract_selected = bpy.ops.aissr.abstract_selected


def lies_on(result, *sources):
    box = bounds(*sources)
    return abs(bounds(*parts_of(result)) - box).max() < 0.25 * np.linalg.norm(box[1] - box[0])


def block_counts():
    return [len(getattr(bpy.data, n)) for n in ("objects", "meshes", "materials", "collections")]


def test_parts_lie_on_the_source_which_is_not_changed():
    table = table_mesh()
    table.location, table.scale = (1000, -50, 3), (20, 20, 20)
    before = points(table)
    assert abstract_selected(max_parts=6) == {"FINISHED"}
    (result,) = results()
    assert lies_on(result, table) and 1 <= len(parts_of(result)) <= 6
    assert (points(table) == before).all() and table.visible_get() and table.select_get()
    assert 0 < result.aissr.fit <= 1
    bpy.ops.aissr.segment()
    assert len(bpy.context.object.data.attributes["aissr_instance"].data) == 30


def test_one_undo_removes_the_result():
    table_mesh()
    before = block_counts()
    bpy.ops.ed.undo_push()
    abstract_selected("EXEC_DEFAULT", True)
    assert results()
    bpy.ops.ed.undo()
    assert block_counts() == before


def test_the_panels_settings_reach_the_engine():
    table_mesh()
    options = bpy.context.scene.aissr
    options.link_repeats, options.max_parts = False, 3
    for options.abstraction in ABSTRACTIONS:
        abstract_selected()
        parts = parts_of(results()[0])
        assert len(by_kind(parts)) == len(parts) <= 3


def test_an_object_in_edit_mode_is_read_with_its_edits():
    table = table_mesh()
    with edit_mode(table) as editing:
        for vertex in editing.verts:
            vertex.co.x += 30
        abstract_selected()
    assert bounds(*parts_of(results()[0]))[0, 0] > 25


def test_a_linked_library_object_gets_local_parts(tmp_path):
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {table_mesh()})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, wanted):
        wanted.objects = ["Table"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    select(wanted.objects[0])
    abstract_selected(method="network")
    assert lies_on(results()[0], wanted.objects[0])


@pytest.mark.parametrize(("grouping", "sources"), [("EACH", [1, 1]), ("ALL", [2])])
def test_objects_are_solved_each_or_as_one(grouping, sources):
    first, second = table_mesh("A"), table_mesh("B")
    second.location.z = 0.9
    select(first, second)
    abstract_selected(grouping=grouping)
    assert [len(sources_of(result)) for result in results()] == sources
    assert all(lies_on(result, *sources_of(result)) for result in results())


def test_objects_that_share_a_mesh_are_solved_once_and_share_their_kinds():
    table = table_mesh()
    other = add("Other", table.data)
    other.location, other.rotation_euler, other.scale = (5, 0, 1), (0.3, 0, 1), (-2, 2, 2)
    select(table, other)
    abstract_selected()
    first, second = map(parts_of, results())
    assert [part.data for part in first] == [part.data for part in second]
    expected = transformed(np.array(other.matrix_world), points(*first))
    assert points(*second) == pytest.approx(expected, abs=1e-3)  # Euler angles are float32
    assert min(results()[1].aissr.root.scale) > 0 and volume(*second) > 0
    assert not any(map(is_edited, results()))


def test_a_bad_object_is_named_and_the_rest_are_solved():
    flat = table_mesh("Flat")
    flat.scale = (1, 0, 0)
    select(flat, table_mesh(), add("Camera", bpy.data.cameras.new("Camera")))
    abstract_selected()
    assert [result.name for result in results()] == ["Table_Parts"]
    notes = " ".join(text for _, text in status.notes)
    assert (
        "Camera: this camera has no surface" in notes and "Flat: the faces have zero area" in notes
    )


def test_a_selection_with_nothing_to_solve_is_an_error():
    add("Camera", bpy.data.cameras.new("Camera"))
    with pytest.raises(RuntimeError, match="Skipped Camera"):
        abstract_selected()


def test_running_again_from_the_source_or_a_part_replaces_the_result_and_leaves_no_litter():
    table_mesh()
    abstract_selected()
    counts, names = block_counts(), bpy.data.objects.keys()
    abstract_selected()
    bpy.ops.aissr.colour(by="PART")
    select(parts_of(results()[0])[0])
    abstract_selected()
    assert (block_counts(), bpy.data.objects.keys()) == (counts, names)


def move_a_vertex(part):
    with edit_mode(part) as editing:
        editing.verts[0].co.x += 0.01


EDITS = {
    "slider": lambda part: setattr(part.data.aissr, "taper", (0.1, 0)),
    "vertex": move_a_vertex,
    "move": lambda part: setattr(part, "location", (0, 0, 9)),
    "rename": lambda part: setattr(part, "name", "Mine"),
    "delete": lambda part: bpy.data.objects.remove(part),
    "modifier": lambda part: part.modifiers.new("Bevel", "BEVEL"),
    "material": lambda part: setattr(part.active_material, "diffuse_color", (1, 0, 0, 1)),
    "keyframe": lambda part: part.keyframe_insert("location"),
    "child": lambda part: setattr(add("Vase", None), "parent", part),
    "property": lambda part: part.__setitem__("weight", 3),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_result_is_not_replaced(edit):
    mine, _, legs = table_result()
    EDITS[edit](legs[0])
    newer, *_ = table_result(bpy.data.objects["Table"])
    assert results() == [mine, newer]


def test_looking_around_and_saving_are_not_edits(tmp_path):
    _, _, legs = table_result()
    with edit_mode(legs[0]):
        bpy.ops.mesh.select_all(action="DESELECT")
    legs[1].hide_set(True)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "table.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "table.blend"))
    assert not is_edited(results()[0])


def test_an_edited_result_is_replaced_on_request_but_the_users_own_objects_stay():
    result, top, _ = table_result()
    vase = table_mesh("Vase")
    vase.parent = top
    result.objects.link(vase)
    bpy.context.scene.collection.objects.unlink(vase)
    before = points(vase)
    select(top)
    abstract_selected(edited="REPLACE")
    assert len(results()) == 1
    assert vase.visible_get() and points(vase) == pytest.approx(before, abs=1e-5)


def begin(table, expendable=()):
    """A run whose answer has come, and is yet to be delivered."""
    run = Abstracting([(table.name, [table])], Settings(), [], False, list(expendable))
    run.solved.append(table_abstraction())
    return run


def test_the_result_follows_a_source_that_moves_during_the_run():
    table = table_mesh()
    run = begin(table)
    table.name, table.location, table.rotation_euler.z = "Renamed", (3, 4, 5), np.pi / 2
    bpy.context.view_layer.update()
    (result,) = run.deliver(bpy.context)
    assert bounds(*parts_of(result)) == pytest.approx(bounds(table), abs=1e-4)


def test_a_source_that_is_deleted_during_the_run_gets_no_result():
    run = begin(table_mesh())
    bpy.ops.object.delete()
    assert run.deliver(bpy.context) == []
    assert run.skipped == [("Table", "it left the scene during the run")]


def test_an_undo_during_the_run_does_no_harm():
    table = table_mesh()
    bpy.ops.ed.undo_push()
    table.location.x = 7
    bpy.ops.ed.undo_push()
    run = begin(table)
    run.solved[0].parts[0].matrix[0, 3] = 7
    bpy.ops.ed.undo()
    (result,) = run.deliver(bpy.context)
    assert bounds(parts_of(result)[0])[:, 0] == pytest.approx((-1, 1), abs=1e-5)


def test_an_edit_during_the_run_is_kept_though_an_older_one_was_given_up():
    mine, top, _ = table_result()
    top.location.z += 1
    run = begin(bpy.data.objects["Table"], [mine])
    top.location.z += 1
    run.deliver(bpy.context)
    assert run.kept == [mine.name] and len(results()) == 2


def test_a_deleted_source_does_not_stay_in_the_saved_file(tmp_path):
    table_result()
    select(bpy.data.objects["Table"])
    bpy.ops.object.delete()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "table.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "table.blend"))
    assert "Table" not in bpy.data.objects


def test_refit_snaps_moved_added_and_deleted_parts_back_and_keeps_their_links():
    result, top, legs = table_result()
    wanted = [bounds(part) for part in (top, *legs)]
    bpy.data.objects.remove(legs.pop())
    bpy.ops.object.duplicate(linked=True)
    legs.append(bpy.context.object)
    legs[3].location.xy = (-0.77, -0.43)
    legs[1].location.x += 0.04
    top.scale.x = 0.9
    result.aissr.root.location.y = 10
    bpy.ops.aissr.refit()
    for part, box in zip((top, *legs), wanted, strict=True):
        assert bounds(part) == pytest.approx(box + np.array([0, 10, 0]), abs=0.015)
    assert len({leg.data for leg in legs}) == 1 and top.scale[:] == (1, 1, 1)
    assert result.aissr.fit > 0.95 and is_edited(result)


def test_a_refit_that_changes_nothing_moves_nothing_whatever_the_user_has_done():
    result, top, legs = table_result()
    legs[0].data.aissr.bend = (0.4, 0.1)
    move_a_vertex(legs[0])
    select(top)
    top.scale = (1.1, 1, 2)
    bpy.ops.object.transform_apply()
    result.aissr.root.scale, result.aissr.root.rotation_euler.x = (3, 3, 3), 1
    before = points(top, *legs)
    run = Refitting(result, Settings())
    run.solved.append(run.tasks[0].parts)
    assert run.deliver(bpy.context) == [result]
    assert gap(points(top, *legs), before) < 1e-4


def test_refit_places_parts_exactly_under_a_root_that_is_stretched():
    result, _, legs = table_result()
    legs[0].rotation_euler.y, result.aissr.root.scale.x = 0.7, 3
    run = Refitting(result, Settings())
    run.solved.append(run.tasks[0].parts)
    run.deliver(bpy.context)
    expected = np.concatenate([vertices for vertices, _ in run.solved[0].meshes()])
    assert gap(points(*parts_of(result)), expected) < 1e-4


def test_a_disabled_source_is_not_solved_without_its_modifiers():
    table_result()
    table = bpy.data.objects["Table"]
    table.modifiers.new("Array", "ARRAY")
    table.hide_viewport = True
    with pytest.raises(RuntimeError, match="Table is disabled"):
        abstract_selected()


def test_a_refit_is_dropped_if_the_parts_change_meanwhile():
    result, top, _ = table_result()
    run = Refitting(result, Settings())
    run.solved.append(run.tasks[0].parts)
    top.location.z = 4
    assert run.deliver(bpy.context) == [] and top.location.z == 4


def test_a_far_vertex_is_left_out_and_the_panel_says_so():
    table = table_mesh()
    table.data.vertices[0].co = 100, 3, 0
    select(table)
    abstract_selected(method="network")
    assert abs(bounds(*parts_of(results()[0]))).max() < 5
    assert "left out a point far from the rest" in status.notes[0][1]
