"""Parts and bindings in .blend files of version 0.1."""

import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose

from .common import STORED, bounds, reach, recorded

bpy = pytest.importorskip("bpy")

from . import in_blender  # noqa: E402
from .in_blender import all_shown, leg_of, legs_of, lengthen, parts_of, select, shown  # noqa: E402

pytestmark = [
    pytest.mark.usefixtures("addon"),
    pytest.mark.skipif(bpy.app.version < (4, 5), reason="Blender 5.0 saved these files"),
]
SOURCES = ["Bench", "Boxes", "Free"]  # of superquadrics, boxes and free-form parts
RECORDED = dict(np.load(STORED / "recorded.npz"))


def open_copy(path):
    in_blender.open_file(shutil.copyfile(path, path.name))


def assert_as_recorded(points, name):
    assert_allclose(points, RECORDED[name], atol=2e-4)


@pytest.mark.parametrize("source", SOURCES)
def test_parts_open_as_they_were_saved(source):
    open_copy(STORED / "parts.blend")
    parts, then = parts_of(source), recorded("parts")[source]
    assert_as_recorded(all_shown(parts), source)
    assert {part.name: in_blender.facts(part) for part in parts} == then["facts"]
    for part in parts:
        for name, value in then["sliders"][part.name].items():
            assert_allclose(getattr(part.data.aissr, name), value, atol=1e-5, err_msg=name)
    assert bpy.data.collections[f"{source}_Parts"].aissr.fit == pytest.approx(then["fit"])


def test_the_panel_keeps_its_settings():
    open_copy(STORED / "parts.blend")
    for name, value in in_blender.SETTINGS.items():
        assert getattr(bpy.context.scene.aissr, name) == value


@pytest.mark.parametrize(("source", "edit"), in_blender.EDITS)
def test_sliders_move_twins_and_keep_hand_edits(source, edit):
    open_copy(STORED / "parts.blend")
    edit(leg_of(source))
    assert len(legs_of(source)) > 1
    assert_as_recorded(all_shown(legs_of(source)), f"{source} {edit.__name__}")


def test_sliders_work_after_saving_again():
    open_copy(STORED / "parts.blend")
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.revert_mainfile()
    lengthen(leg_of("Bench"))
    assert_as_recorded(all_shown(legs_of("Bench")), "Bench lengthen")


def test_appended_parts_have_their_sliders():
    with bpy.data.libraries.load(str(STORED / "parts.blend")) as (_, wanted):
        wanted.collections = ["Bench_Parts"]
    bpy.context.scene.collection.children.link(wanted.collections[0])
    lengthen(leg_of("Bench"))
    assert_as_recorded(all_shown(legs_of("Bench")), "Bench lengthen")


@pytest.mark.parametrize("source", SOURCES)
def test_the_segmentations_are_kept(source):
    open_copy(STORED / "parts.blend")
    assert_as_recorded(in_blender.segments(source), f"{source} segments")


def test_refit_snaps_a_moved_part_back():
    open_copy(STORED / "parts.blend")
    bpy.context.scene.aissr.method = "refined"
    parts = parts_of("Bench")
    before = [bounds(shown(part)) for part in parts]
    select(leg := leg_of("Bench"))
    leg.location.y += 0.05
    assert bpy.ops.aissr.refit() == {"FINISHED"}
    assert_allclose([bounds(shown(part)) for part in parts], before, atol=0.02)
    assert leg.data.users == 2


@pytest.mark.parametrize("source", SOURCES)
def test_colliders_lie_on_the_parts(source, tmp_path):
    open_copy(STORED / "parts.blend")
    parts = parts_of(source)
    expected = bounds(all_shown(parts)) - bpy.data.objects[source].location
    select(parts[0])
    path = str(tmp_path / "shape.godot.glb")
    assert bpy.ops.aissr.export_colliders(target="godot", filepath=path) == {"FINISHED"}
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=path)
    colliders = [obj for obj in bpy.data.objects if obj.name.endswith("-convcolonly")]
    assert len(colliders) >= len(parts)
    assert_allclose(bounds(all_shown(colliders)), expected, atol=0.03)


def test_abstracting_again_keeps_an_edited_result():
    open_copy(STORED / "parts.blend")
    select(bpy.data.objects["Bench"])
    assert bpy.ops.aissr.abstract_selected(method="network") == {"FINISHED"}
    assert_as_recorded(all_shown(parts_of("Bench")), "Bench")


def open_bound():
    open_copy(STORED / "bound.blend")
    select(leg_of("Bench"))
    return bpy.data.objects["Bench"]


def test_a_slider_moves_the_bound_source():
    source = open_bound()
    assert_as_recorded(shown(source), "bound")
    assert bpy.data.collections["Bench_Parts"].aissr.binding.blend == 8
    lengthen(leg_of("Bench"))
    assert_allclose(shown(source), RECORDED["bound lengthen"], atol=0.005)


@pytest.mark.parametrize(("operator", "shape"), [("apply_binding", "bound"), ("unbind", "unbound")])
def test_a_binding_ends(operator, shape):
    source = open_bound()
    assert getattr(bpy.ops.aissr, operator)() == {"FINISHED"}
    assert source.data.shape_keys is None
    assert all(part.display_type == "TEXTURED" for part in parts_of("Bench"))
    lengthen(leg_of("Bench"))
    assert_as_recorded(shown(source), shape)


def test_the_sample_table_opens_follows_and_unbinds(samples):
    open_copy(samples / "bound_table.blend")
    for name, then in np.load(samples / "blend_bounds.npz").items():
        assert_allclose(bounds(shown(bpy.data.objects[name])), then, atol=1e-5, err_msg=name)
    source, leg = bpy.data.objects["Table"], leg_of("Table")
    lengthen(leg)
    assert shown(leg)[:, 2].min() < -0.2
    assert shown(source)[:, 2].min() == pytest.approx(shown(leg)[:, 2].min(), abs=0.005)
    select(leg)
    assert bpy.ops.aissr.unbind() == {"FINISHED"}
    assert shown(source)[:, 2].min() == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("name", ["superquadrics", "boxes", "free_forms"])
def test_json_imports_as_editable_parts(name):
    assert bpy.ops.aissr.import_json(filepath=str(STORED / f"{name}.json")) == {"FINISHED"}
    parts, then = parts_of(name), np.array(recorded("json")[name])
    assert len(parts) == len(then)
    assert_allclose(reach(all_shown(parts)), then.max(axis=0), atol=1e-4)
    before = bounds(shown(parts[0]))
    lengthen(parts[0])
    assert abs(bounds(shown(parts[0])) - before).max() > 0.05


@pytest.mark.parametrize("name", ["superquadrics", "boxes", "free_forms"])
def test_sample_json_imports(name, samples):
    assert bpy.ops.aissr.import_json(filepath=str(samples / f"{name}.json")) == {"FINISHED"}
    now = np.array([bounds(shown(part)) for part in parts_of(name)])
    then = np.load(samples / "json_bounds.npz")[name]
    assert_allclose(np.sort(now, axis=0), np.sort(then, axis=0), atol=1e-4 * np.ptp(then))
