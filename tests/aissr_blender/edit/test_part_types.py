"""What follows from `Primitive`, for every registered type and for one that is not."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import bmesh
import bpy
import numpy as np
import pytest

from aissr.aissr_blender.build.building import build
from aissr.aissr_blender.edit.rebuilding import obstacle
from aissr.aissr_blender.edit.sliders import refresh_after_edit_mode
from aissr.aissr_blender.store.kinds.storage import primitive_of
from aissr.aissr_blender.store.results import is_edited, parts_of
from aissr.engine.primitives import PART_TYPES, sliders
from aissr.engine.primitives.base import Primitive
from aissr.engine.primitives.superquadric import ROUNDNESS, Superquadric
from aissr.engine.result.abstraction import Abstraction, Part

from ..scenes import (
    bounds,
    corner_normals,
    edit_mode,
    gap,
    load_collection,
    points,
    pose,
    results,
    select,
    table_mesh,
    table_result,
    volume,
)

pytestmark = pytest.mark.usefixtures("addon")

RELEASED = Path(__file__).parents[2] / "released" / "0.1"
EXAMPLES = [example for cls in PART_TYPES.values() if (example := cls.example())]


@dataclass(frozen=True)
class Pencil(Primitive):
    """Quads and triangles. Bending adds loops, and `exponents[0]` moves the grid's vertices."""

    type: ClassVar[str] = "pencil"
    sliders: ClassVar = (sliders.SIZE, ROUNDNESS, sliders.BEND, sliders.RESOLUTION)

    exponents: tuple[float, ...] = (1.0, 1.0)
    bend: tuple[float, ...] = (0.0, 0.0)
    resolution: int = 4

    def grid(self):
        sides, rings = 4 * self.resolution, 6 if any(self.bend) else 2
        turns = np.linspace(0, 2 * np.pi, sides, endpoint=False)
        heights = np.linspace(-1, 1 - self.exponents[0] / 2, rings)
        vertices = [(np.cos(turn), np.sin(turn), z) for z in heights for turn in turns]
        ids = np.arange(len(vertices)).reshape(rings, sides)
        after, none = np.roll(ids, -1, 1), np.full(sides, -1)
        quads = np.stack([ids[:-1], after[:-1], after[1:], ids[1:]], 2).reshape(-1, 4)
        foot = np.stack([after[0], ids[0], none + ids.size + 1, none], 1)
        tip = np.stack([ids[-1], after[-1], none + ids.size + 2, none], 1)
        return np.array([*vertices, (0, 0, -1), (0, 0, 1)]), np.vstack([quads, foot, tip])


def one_part(kind, mirrored=False):
    matrix = pose(scale=(-1 if mirrored else 1, 1, 1))
    result = build(Abstraction([kind], [Part(0, matrix)]), "Thing", flip_mirrored=True)
    return parts_of(result)[0]


@pytest.fixture
def pencil(monkeypatch):
    monkeypatch.setitem(PART_TYPES, Pencil.type, Pencil)
    return one_part(Pencil((0.2, 0.2, 1)))


def other_value(kind, slider):
    value = np.array(getattr(kind, slider.name))
    return {"switch": value == 0, "count": value + 1}.get(slider.unit, value * 0.6 + 0.03).tolist()


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.type)
def test_each_slider_gives_the_primitives_own_mesh(example, mirrored):
    part = one_part(example, mirrored)
    kind, flip = part.data.aissr, (-1 if mirrored else 1, 1, 1)
    for slider in example.sliders:
        setattr(kind, slider.name, value := other_value(kind, slider))
        assert np.array(getattr(kind, slider.name)) == pytest.approx(np.array(value), rel=1e-4)
        assert points(part) == pytest.approx(primitive_of(part.data).mesh()[0] * flip, abs=1e-5)
        assert volume(part) > 0 and not obstacle(part.data), slider.name
    assert not part.data.validate()


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.type)
def test_a_type_can_be_added_budgeted_and_exported(example, tmp_path):
    getattr(bpy.ops.aissr, f"add_{example.type}")()
    assert points(bpy.context.object) == pytest.approx(example.mesh()[0], abs=1e-5)
    select(part := one_part(example))
    bpy.ops.aissr.triangle_budget(triangles=600)
    assert len(part.data.loop_triangles) <= 600
    bpy.ops.aissr.export_colliders(target="mujoco", filepath=str(tmp_path / "thing.xml"))
    assert "<geom" in next(tmp_path.iterdir()).read_text()


def test_a_slider_of_another_type_does_nothing(pencil):
    before = points(pencil)
    pencil.data.aissr.taper = (0.5, 0.5)
    assert pencil.data.aissr.taper[:] == (0, 0)
    assert points(pencil) == pytest.approx(before)


def test_crisp_edges_are_sharp_and_curved_faces_smooth(pencil):
    normals, mesh = corner_normals(pencil), pencil.data
    corners = points(pencil)[[loop.vertex_index for loop in mesh.loops]]
    for face in mesh.polygons:
        own = list(face.loop_indices)
        if face.normal.z < -0.99:
            assert normals[own, 2] == pytest.approx(-1, abs=1e-3)
        elif len(own) == 4:
            low = [corner for corner in own if corners[corner, 2] < 0]
            assert normals[low] == pytest.approx(corners[low] * (5, 5, 0), abs=0.01)


def test_a_hand_edit_survives_new_loops_and_comes_back_whole(pencil):
    with edit_mode(pencil) as editing:
        editing.verts[0].co.x += 0.1
    before = points(pencil)
    pencil.data.aissr.bend[0] = 1e-3
    assert len(points(pencil)) == 98
    assert bounds(pencil)[1, 0] == pytest.approx(0.3, abs=0.002)
    pencil.data.aissr.bend[0] = 0
    assert points(pencil) == pytest.approx(before, abs=1e-5)


def subdivide(part):
    with edit_mode(part) as editing:
        bmesh.ops.subdivide_edges(editing, edges=editing.edges, cuts=1, use_grid_fill=True)


@pytest.mark.parametrize(
    "work",
    [
        subdivide,
        lambda part: setattr(part.data.uv_layers[0].uv[0], "vector", (5, 5)),
        lambda part: part.vertex_groups.new().add([0], 1, "ADD"),
        lambda part: part.shape_key_add(),
    ],
)
def test_the_users_vertices_move_where_new_faces_would_lose_work(pencil, work):
    work(pencil)
    before, reason, kind = points(pencil), obstacle(pencil.data), pencil.data.aissr
    kind.bend, kind.roundness = (1, 0), (0.4, 1)
    assert len(points(pencil)) == len(before) and obstacle(pencil.data) == reason
    corners = replace(primitive_of(pencil.data), bend=(0, 0)).grid()[0]
    assert points(pencil)[:34] == pytest.approx(
        primitive_of(pencil.data).surface(corners), abs=1e-5
    )
    kind.bend, kind.roundness = (0, 0), (1, 1)
    assert points(pencil) == pytest.approx(before, abs=1e-5)


def test_loops_that_a_bend_in_edit_mode_needs_come_after_it(pencil):
    with edit_mode(pencil):
        pencil.data.aissr.bend[0] = 1
    refresh_after_edit_mode()
    assert gap(points(pencil), Pencil((0.2, 0.2, 1), bend=(1, 0)).mesh()[0]) < 1e-5


def test_shade_flat_outlasts_new_faces(pencil):
    select(pencil)
    bpy.ops.object.shade_flat()
    pencil.data.aissr.resolution = 5
    assert len(points(pencil)) == 42 and not any(face.use_smooth for face in pencil.data.polygons)


def tilt_normals(mesh):
    mesh.normals_split_custom_set_from_vertices([(0, 0.6, 0.8)] * len(mesh.vertices))


@pytest.mark.parametrize("in_edit_mode", [False, True])
def test_custom_normals_are_an_edit_and_survive_a_slider(in_edit_mode):
    result, top, _ = table_result()
    tilt_normals(top.data)
    assert is_edited(result) and obstacle(top.data)
    select(top)
    bpy.ops.object.mode_set(mode="EDIT" if in_edit_mode else "OBJECT")
    top.data.aissr.size[0] = 2.05
    bpy.ops.object.mode_set(mode="OBJECT")
    refresh_after_edit_mode()
    assert np.median(corner_normals(top) @ (0, 0.6, 0.8)) > 0.99


def test_the_add_ons_own_normals_are_no_edit():
    random = np.random.default_rng(0)
    for _ in range(60):
        size, exponents = 10 ** random.uniform(-2.5, 0, 3), 2 * 10 ** random.uniform(-2.3, 0, 2)
        taper, bend = random.uniform(-0.98, 0.98, (2, 2)) * random.integers(2, size=(2, 1))
        kind = Superquadric(
            size, exponents, taper, bend, random.integers(1, 13), bool(random.integers(2))
        )
        assert not obstacle(one_part(kind, random.integers(2)).data), kind


def test_refit_accepts_boxes():
    table = table_mesh()
    bpy.ops.aissr.abstract_selected(method="cuboids")
    parts = parts_of(results()[0])
    select(leg := max(parts, key=lambda part: part.data.users))
    leg.location.x -= 0.04
    before = bounds(leg)
    assert bpy.ops.aissr.refit() == {"FINISHED"}
    assert bounds(leg) - before == pytest.approx(np.array([(0.04, 0, 0)] * 2), abs=0.01)
    assert bounds(*parts) == pytest.approx(bounds(table), abs=0.02)
    assert all(part.data.aissr.type == "box" and len(part.data.vertices) == 8 for part in parts)


@pytest.mark.skipif(bpy.app.version < (4, 5), reason="Blender 5.0 saved this file")
@pytest.mark.parametrize("link", [False, True])
@pytest.mark.parametrize("name", ["Bench", "Boxes", "Free"])
def test_version_1_is_read_as_it_is_and_changes_with_the_part(name, link, tmp_path):
    load_collection(RELEASED / "parts.blend", link, f"{name}_Parts")
    for mesh in {part.data for part in parts_of(results()[0])}:
        assert len(primitive_of(mesh).mesh()[0]) == len(mesh.vertices)
        assert link or not obstacle(mesh)
        size = mesh.aissr.size[0]
        mesh.aissr.size[0] *= 2
        assert mesh.aissr.size[0] == pytest.approx(size if link else 2 * size, rel=1e-4)
        assert mesh.aissr.version == (1 if link else 2)
    bpy.ops.aissr.export_colliders(target="mujoco", filepath=str(tmp_path / "old.xml"))


def test_a_part_of_an_unknown_type_is_left_alone():
    result, top, legs = table_result()
    top.data.aissr.type = "from the future"
    top.data.aissr.size[0] = 5
    assert parts_of(result) == legs and np.ptp(points(top)[:, 0]) == pytest.approx(2)


@pytest.mark.filterwarnings("error")
def test_paths_may_be_relative_to_the_blend(tmp_path):
    table_result()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "table.blend"))
    bpy.ops.aissr.export_colliders(target="mujoco", filepath="//table.xml")
    (tmp_path / "one.json").write_text(Abstraction(EXAMPLES[:1], [Part(0, pose())]).to_json())
    assert bpy.ops.aissr.import_json(filepath="//one.json") == {"FINISHED"}
