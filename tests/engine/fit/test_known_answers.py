"""The default method gives the parts that a modeller would have made."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import aissr
from aissr.engine.prepare.coarsening import coarsened
from aissr.engine.prepare.config import PREPARE
from aissr.engine.prepare.source import clean

from ..modelled import MODELLED, REPEATS, block, mesh_of, meshed, spun
from ..shapes import box, rod, table


def posed(points):
    return Rotation.from_rotvec((0.4, -1.1, 0.7)).apply(points) * 37 + 5


@pytest.mark.parametrize("form", ["mesh", "cloud"])
@pytest.mark.parametrize("name", MODELLED)
def test_spun_extruded_and_swept_shapes_in_any_pose(name, form):
    make, parts, types = MODELLED[name]
    mesh = mesh_of(make)
    if form == "mesh":
        result = aissr.abstract(posed(mesh.vertices), mesh.faces)
    else:
        result = aissr.abstract(posed(trimesh.sample.sample_surface(mesh, 10_000, seed=0)[0]))
    assert len(result.parts) == parts
    assert not types or sorted(kind.type for kind in result.kinds) == types
    assert result.fit >= 0.98


@pytest.mark.parametrize("name", REPEATS)
def test_welded_repeats_are_twins_and_not_one_outline(name):
    make, parts, kinds = REPEATS[name]
    mesh = mesh_of(make)
    result = aissr.abstract(
        mesh.vertices, mesh.faces[np.random.default_rng(0).permutation(len(mesh.faces))]
    )
    assert (len(result.parts), len(result.kinds)) == (parts, kinds)
    assert result.fit >= 0.98


def test_the_order_of_faces_and_vertices_has_no_effect():
    mesh, rng = mesh_of(MODELLED["mug"][0]), np.random.default_rng(0)
    rows, names = rng.permutation(len(mesh.faces)), rng.permutation(len(mesh.vertices))
    first = aissr.abstract(mesh.vertices, mesh.faces)
    other = aissr.abstract(mesh.vertices[names.argsort()], np.roll(names[mesh.faces[rows]], 1, 1))
    assert other.to_json(labels=False) == first.to_json(labels=False)
    assert (other.instance_labels == first.instance_labels[rows]).mean() > 0.999


def test_triangles_that_were_rounded_apart_are_still_one_lathe():
    corners = mesh_of(MODELLED["goblet"][0]).triangles.reshape(-1, 3)
    corners = corners + np.random.default_rng(0).uniform(-5e-6, 5e-6, corners.shape)
    result = aissr.abstract(corners, np.arange(len(corners)).reshape(-1, 3))
    assert [kind.type for kind in result.kinds] == ["lathe"]


def test_a_door_and_a_window_stay_open():
    walls = block((5, 4, 2.5), (0, 0, 1.25)) - block((4.7, 3.7, 2.5), (0, 0, 1.4))
    mesh = meshed(walls - block((0.9, 1, 2), (-1, 2, 1.15)) - block((1, 1, 0.8), (1, 2, 1.5)))
    result = aissr.abstract(mesh.vertices, mesh.faces)
    solids = trimesh.util.concatenate([trimesh.Trimesh(*part) for part in result.meshes()])
    starts = [(-1, 0, 1), (1, 0, 1.5), (0, 0, 1)]
    assert solids.ray.intersects_any(starts, [(0, 1, 0)] * 3).tolist() == [False, False, True]
    assert len(result.parts) <= 5 and not result.flaws


def test_a_knob_is_a_part_and_a_screws_head_is_not():
    knob = trimesh.creation.icosphere(2, 0.02).apply_translation((0, 0, 0.035))
    mesh = box((1, 0.6, 0.04)) + knob + rod(0.008, 0.003, (0.3, 0.2, 0.021))
    result = aissr.abstract(mesh.vertices, mesh.faces)
    assert sorted(max(kind.size) for kind in result.kinds) == pytest.approx([0.02, 0.5], rel=0.05)


def test_a_table_on_a_large_floor_keeps_its_legs():
    mesh = table() + box((30, 30, 0.1), (0, 0, -0.05))
    result = aissr.abstract(mesh.vertices, mesh.faces)
    assert (len(result.parts), len(result.kinds)) == (6, 3)


def test_a_faceted_lathe_has_its_sides_and_only_its_corners():
    mesh = meshed(spun([(0, 0), (0.3, 0), (0.3, 0.1), (0.1, 0.4), (0.25, 0.9), (0, 0.9)], 7))
    (kind,) = aissr.abstract(mesh.vertices, mesh.faces).kinds
    assert (kind.type, kind.sides, kind.corners, len(kind.curves[0])) == ("lathe", 7, 0, 4)


def test_round_holes_are_true_arcs():
    mesh = mesh_of(MODELLED["bracket"][0])
    (kind,) = aissr.abstract(mesh.vertices, mesh.faces).kinds
    assert [len(curve) for curve in kind.curves] == [6, 4, 4, 4]
    assert all(sum(row[-1] for row in hole) == 2 for hole in kind.curves[1:])


@pytest.mark.parametrize("shapes", ["superquadric", "extrusion", ("sweep", "superquadric")])
def test_only_the_chosen_shapes_are_used(shapes):
    mesh = mesh_of(MODELLED["bracket"][0])
    result = aissr.abstract(mesh.vertices, mesh.faces, shapes=shapes, max_parts=4)
    assert {kind.type for kind in result.kinds} <= {*aissr.Settings(shapes=shapes).shapes}


def test_a_dense_mesh_is_coarsened_with_both_sides_of_a_thin_wall(monkeypatch):
    config = replace(PREPARE, most_fitted=1000, coarse_cell=0.03)
    monkeypatch.setattr("aissr.engine.prepare.coarsening.PREPARE", config)
    mesh = mesh_of(MODELLED["bowl"][0]).subdivide()
    coarse = coarsened(clean(mesh.vertices, mesh.faces))
    assert len(coarse.triangles) < len(mesh.faces) / 2
    volume = trimesh.Trimesh(coarse.vertices * coarse.scale, coarse.triangles).volume
    assert volume == pytest.approx(mesh.volume, rel=0.1)
    result = aissr.abstract(mesh.vertices, mesh.faces)
    assert len(result.instance_labels) == len(mesh.faces) and len(result.parts) == 1


def test_missing_faces_are_no_openings():
    mesh = trimesh.creation.icosphere(2)
    faces = mesh.faces[np.random.default_rng(0).random(len(mesh.faces)) > 0.12]
    assert len(aissr.abstract(mesh.vertices * (1, 0.7, 0.5), faces).parts) == 1


def test_a_few_points_get_few_parts():
    points = trimesh.sample.sample_surface(mesh_of(REPEATS["wheel"][0]), 150, seed=0)[0]
    assert len(aissr.abstract(points).parts) <= 5
