"""Edit Curve from a script, and what else is particular to lathes, extrusions and sweeps."""

import bpy
import numpy as np
import pytest

from aissr.aissr_blender.build.building import build
from aissr.aissr_blender.edit.curves import Curve
from aissr.aissr_blender.edit.rebuilding import obstacle
from aissr.aissr_blender.store.properties import stored
from aissr.aissr_blender.store.results import fingerprint, is_edited, parts_of
from aissr.engine.primitives.extrusion import Extrusion
from aissr.engine.primitives.lathe import Lathe
from aissr.engine.primitives.sweep import Sweep
from aissr.engine.result.abstraction import Abstraction, Part

from ..scenes import bounds, edit_mode, gap, points, pose, select, table_result, volume

pytestmark = pytest.mark.usefixtures("addon")
each_type = pytest.mark.parametrize("cls", [Lathe, Extrusion, Sweep])


def twins(cls):
    parts = [Part(0, pose(2)), Part(0, pose(-2, scale=(-1, 1, 1)))]
    result = build(Abstraction([cls.example()], parts), "Thing")
    first, second = sorted(parts_of(result), key=lambda part: -part.location.x)
    select(first)
    stored(result).stamp = fingerprint(result)
    return result, first, second, first.data.aissr


@each_type
def test_a_moved_point_leaves_the_others_and_takes_the_twins_and_the_size_along(cls):
    result, first, second, kind = twins(cls)
    before, kind.point = Curve(first.data).points(), 3
    assert not is_edited(result) and kind.point_count == len(before)
    before[3] += (0.1, 0, 0.2)
    kind.point_location = before[3]
    assert Curve(first.data).points() == pytest.approx(before, abs=1e-5) and is_edited(result)
    assert points(second) == pytest.approx(points(first) * (-1, 1, 1), abs=1e-5)
    assert kind.size[:] == pytest.approx(np.ptp(points(first), axis=0), rel=0.01)
    assert volume(first) > 0 and not obstacle(first.data) and not first.data.validate()


@each_type
def test_points_come_and_go_and_switch_to_arcs(cls):
    _, first, _, kind = twins(cls)
    before, count, kind.point = points(first), kind.point_count, 0
    bpy.ops.aissr.add_point()
    assert (kind.point, kind.point_count, kind.point_arc) == (1, count + 1, False)
    kind.point_location[2] -= 0.02
    kind.point_arc = True
    assert kind.point_arc and gap(points(first), before) > 0.01
    bpy.ops.aissr.remove_point()
    assert kind.point == 0 and points(first) == pytest.approx(before, abs=1e-5)
    with pytest.raises(RuntimeError, match="needs its last"):
        for _ in range(count):
            kind.point = 99
            bpy.ops.aissr.remove_point()
    assert volume(first) > 0


def test_a_radius_is_in_the_meshs_units():
    _, first, _, kind = twins(Sweep)
    kind.size = 2 * np.array(kind.size)
    kind.point = 0
    assert kind.point_radius == pytest.approx(0.12)
    kind.point_radius = 0.3
    assert np.ptp(points(first)[:, 1]) == pytest.approx(0.6, rel=0.02)


def test_values_that_give_no_shape_are_left_out():
    result, _, _, kind = twins(Extrusion)
    kind.point = 4
    for location in ((-2, 0, 0), (np.nan, 0, 0), (1e30, 0, 0)):
        kind.point_location = location
    kind.point_radius = 1
    assert not is_edited(result)
    _, top, _ = table_result()
    select(top)
    top.data.aissr.point_arc = True
    assert top.data.aissr.point_count == 0 and not bpy.ops.aissr.add_point.poll()


@each_type
@pytest.mark.parametrize("painted", [False, True])
def test_a_drag_that_is_taken_back_loses_no_hand_edit(cls, painted):
    _, first, _, _ = twins(cls)
    with edit_mode(first) as editing:
        editing.verts[5].co.y += 0.05
    if painted:
        first.data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    before, curve = points(first), Curve(first.data)
    curve.active = 2
    for step in (0.05, 0.3):
        curve.show(curve.moved(curve.points()[2] + (step, 0, step)))
    target = curve.moved(curve.points()[2] + (step, 0, step)).mesh()[0]
    assert bounds(first) - (2, 0, 0) == pytest.approx(np.quantile(target, (0, 1), 0), abs=0.06)
    curve.show(curve.sketch.kind)
    assert points(first) == pytest.approx(before, abs=1e-5)


def test_a_thicker_wall_leaves_the_held_end_where_it_is():
    _, first, _, kind = twins(Lathe)
    before, kind.joint = bounds(first), "MINUS_Z"
    kind.wall = 0.1
    assert kind.wall == pytest.approx(0.1) and bounds(first)[0, 2] == pytest.approx(before[0, 2])
    assert kind.size[:] == pytest.approx(np.ptp(points(first), axis=0), rel=0.01)


def test_new_uvs_do_not_change_the_colliders(tmp_path):
    _, first, _, _ = twins(Lathe)
    bpy.ops.aissr.export_colliders(target="mujoco", filepath=str(path := tmp_path / "bowl.xml"))
    before, first.data.uv_layers[0].uv[0].vector = path.read_text(), (5, 5)
    bpy.ops.aissr.export_colliders(target="mujoco", filepath=str(path))
    assert path.read_text() == before and 40 < before.count("<geom") <= 100
