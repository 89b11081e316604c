"""Shift+D or Alt+D on a root with its parts gives a second result."""

import bpy
import numpy as np
import pytest

from aissr.aissr_blender.build.refitting import Refitting
from aissr.aissr_blender.store.results import is_edited, members_of, parts_of, sources_of
from aissr.engine.settings import Settings

from ..scenes import bounds, duplicate, points, results, select, table_mesh, table_result

pytestmark = pytest.mark.usefixtures("addon")
ops = bpy.ops.aissr
BOTH_KEYS = pytest.mark.parametrize("linked", [False, True], ids=["shift_d", "alt_d"])


def second_result(result, linked=False):
    copies = duplicate(*members_of(result), linked=linked)
    (second,) = set(results()) - {result}
    assert set(copies) == set(second.objects)
    second.aissr.root.location.x += 5
    select(second.aissr.root)
    return second


@BOTH_KEYS
def test_the_copy_is_a_result_of_its_own_and_the_first_is_unedited(linked):
    first, top, legs = table_result()
    second = second_result(first, linked)
    assert set(parts_of(first)) == {top, *legs} and not is_edited(first)
    assert sources_of(second) == sources_of(first) and second.aissr.fit == first.aissr.fit
    assert len({part.data for part in parts_of(second)}) == 2
    assert (legs[0].data in {part.data for part in parts_of(second)}) == linked
    assert not [name for name in [*bpy.data.objects.keys(), *bpy.data.meshes.keys()] if "." in name]
    assert {p.active_material for p in parts_of(second)} == {
        p.active_material for p in (top, *legs)
    }


@BOTH_KEYS
def test_join_segment_and_refit_take_the_copy_alone_where_it_is(linked):
    first, top, legs = table_result()
    second = second_result(first, linked)
    before, place = points(top, *legs), bounds(*parts_of(second))
    run = Refitting(second, Settings())
    assert np.ptp(run.tasks[0].shape[0][:, 0]) == pytest.approx(2)
    assert run.tasks[0].shape[0][:, 0].min() == pytest.approx(4)
    assert len(run.tasks[0].parts.parts) == 5
    for operator in (ops.join, ops.segment):
        operator()
        assert bounds(bpy.context.object) == pytest.approx(place, abs=1e-4)
    assert (points(top, *legs) == before).all() and top.visible_get()


def test_a_source_that_is_duplicated_along_is_the_copys_source():
    first, *_ = table_result()
    duplicate(*members_of(first), *sources_of(first))
    assert [sources_of(result)[0].name for result in results()] == ["Table", "Table.001"]


def test_running_again_replaces_the_first_and_leaves_the_copy():
    first, *_ = table_result()
    second = second_result(first, linked=True)
    before = points(*parts_of(second))
    new, *_ = table_result(bpy.data.objects["Table"])
    assert results() == [second, new] and (points(*parts_of(second)) == before).all()


def test_a_root_that_is_duplicated_alone_is_a_plain_empty():
    result, *_ = table_result()
    (empty,) = duplicate(result.aissr.root)
    assert results() == [result] and empty not in members_of(result)


def test_another_results_root_that_is_moved_here_is_no_copy():
    (first, *_), (other, *_) = table_result(), table_result(table_mesh("Stool"))
    for obj in members_of(other):
        first.objects.link(obj)
    bpy.context.view_layer.update()
    assert results() == [first, other]


@pytest.mark.parametrize("whole_collection", [False, True])
def test_the_copy_of_a_bound_result_is_not_bound(whole_collection):
    first, *_ = table_result()
    ops.bind_source()
    if whole_collection:
        second = first.copy()
        for obj, handle in zip(parts_of(first), second.aissr.binding.handles, strict=True):
            second.objects.unlink(obj)
            handle.part = obj.copy()
            second.objects.link(handle.part)
        bpy.context.scene.collection.children.link(second)
        bpy.context.view_layer.update()
    else:
        second = second_result(first)
    assert first.aissr.binding.version and not second.aissr.binding.version
    assert {(p.display_type, p.hide_render) for p in parts_of(second)} == {("TEXTURED", False)}
    assert {(p.display_type, p.hide_render) for p in parts_of(first)} == {("WIRE", True)}
    assert bpy.data.objects["Table"].data.shape_keys
