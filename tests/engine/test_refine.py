"""What users get from the default method."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import aissr
from aissr.engine import pipeline
from aissr.engine.primitives.superquadric import Superquadric

from .shapes import KNOWN, box, rod, table

CRISP = (0.01, 0.01)


def abstract(mesh, **settings):
    return aissr.abstract(mesh.vertices, mesh.faces, **settings)


@cache
def known(name):
    return abstract(KNOWN[name][0])


def counts(result):
    return len(result.parts), len(result.kinds)


def solids(result):
    return [trimesh.Trimesh(*mesh) for mesh in result.meshes()]


def f1(mesh, result):
    """At 1 % of the diagonal, between dense samples, hidden ones included."""
    meshes = mesh, trimesh.util.concatenate(solids(result))
    a, b = (trimesh.sample.sample_surface(m, 60_000, seed=0)[0] for m in meshes)
    near = [np.mean(KDTree(p).query(q[:3000])[0] < 0.01 * mesh.scale) for p, q in ((a, b), (b, a))]
    return 2 * np.prod(near) / np.sum(near)


def leg_kind(result):
    return np.bincount([part.kind for part in result.parts]).argmax()


@pytest.mark.parametrize("name", KNOWN)
def test_known_meshes(name):
    mesh, *expected = KNOWN[name]
    assert counts(known(name)) == tuple(expected)
    assert f1(mesh, known(name)) >= 0.97
    assert known(name).fit >= 0.97
    assert not any(any(kind.taper + kind.bend) for kind in known(name).kinds)


@pytest.mark.parametrize("name", KNOWN)
def test_known_clouds_in_any_pose(name):
    mesh, *expected = KNOWN[name]
    turn = Rotation.random(random_state=0).as_matrix()
    mesh = trimesh.Trimesh(250 * mesh.vertices @ turn + (4e4, -900, 7), mesh.faces)
    result = aissr.abstract(trimesh.sample.sample_surface(mesh, 5000, seed=0)[0])
    assert counts(result) == tuple(expected)
    assert f1(mesh, result) >= 0.97
    assert len(result.instance_labels) == 5000


def test_boxes_are_crisp_upright_and_long_in_z():
    result = known("table")
    assert all(kind.exponents == pytest.approx(CRISP) for kind in result.kinds)
    assert all(np.argmax(kind.size) == 2 for kind in result.kinds)
    for part in result.parts:
        assert abs(part.matrix[:3, :3]).max(0) == pytest.approx(1, abs=1e-6)


def test_legs_touch_the_top_and_do_not_pierce_it():
    tops = sorted(solid.bounds[1, 2] for solid in solids(known("table")))
    assert all(0.7 - 1e-6 <= top < 0.72 for top in tops[:4])


@pytest.mark.parametrize("refitted", [False, True])
def test_a_table_stays_symmetric_when_one_leg_is_bent(refitted):
    result = known("table")
    if refitted:
        result = pipeline.refit(table().vertices, table().faces, result, aissr.Settings())
    kinds = list(result.kinds)
    kinds[leg_kind(result)] = replace(kinds[leg_kind(result)], bend=(0.6, 0.3), taper=(0.3, 0))
    vertices = np.vstack([vertices for vertices, _ in replace(result, kinds=kinds).meshes()])
    for mirror in ((-1, 1, 1), (1, -1, 1)):
        assert KDTree(vertices).query(vertices * mirror)[0].max() < 2e-3


def test_the_segmentations_follow_the_parts():
    result, mesh = known("table"), table()
    sides = abs(mesh.face_normals[:, 2]) < 0.5
    owners = result.instance_labels.reshape(5, 12)[sides.reshape(5, 12)].reshape(5, 8)
    assert sorted(owners[:, 0]) == [0, 1, 2, 3, 4]
    assert (owners == owners[:, :1]).all()
    classes = np.array([part.semantic for part in result.parts])
    assert (result.semantic_labels == classes[result.instance_labels]).all()
    assert sorted(np.bincount(classes)) == [1, 4]


def test_posts_that_differ_are_two_kinds_of_one_class():
    assert [part.semantic for part in known("posts").parts] == [0, 0]


def test_the_same_input_gives_the_same_result():
    assert abstract(table()).to_json() == known("table").to_json()


def test_flipped_double_and_inner_faces_do_no_harm():
    mesh = table() + box((0.9, 0.5, 0.02), (0, 0, 0.725))
    flipped = np.random.default_rng(0).random((len(mesh.faces), 1)) < 0.5
    faces = np.where(flipped, mesh.faces[:, ::-1], mesh.faces)
    result = aissr.abstract(mesh.vertices, np.vstack([faces, faces[:12, ::-1]]))
    assert counts(result) == (5, 2)
    assert f1(table(), result) >= 0.97


def test_a_far_off_face_of_no_area_does_no_harm():
    mesh = KNOWN["box"][0]
    result = aissr.abstract([*mesh.vertices, (1e4, 0, 0)], [*mesh.faces, (8, 8, 8)])
    assert sorted(result.kinds[0].size) == pytest.approx([0.2, 0.3, 0.5], abs=0.002)


def test_a_solid_with_small_holes_is_still_filled():
    ball = trimesh.creation.icosphere(3)
    kept = np.random.default_rng(0).random(len(ball.faces)) > 0.05
    (part,) = solids(aissr.abstract(ball.vertices, ball.faces[kept]))
    assert part.volume == pytest.approx(ball.volume, 0.04)


def test_a_sheet_of_quads_is_one_thin_part():
    result = aissr.abstract([(0, 0, 0), (1, 0, 0), (1, 0.6, 0), (0, 0.6, 0)], [(0, 1, 2, 3)])
    (kind,) = result.kinds
    assert sorted(kind.size) == pytest.approx([0, 0.3, 0.5], abs=0.006)
    assert result.instance_labels.tolist() == [0]


def test_a_ring_keeps_its_hole_and_is_made_of_one_bent_kind():
    ring = trimesh.creation.torus(1, 0.2)
    result = abstract(ring, shapes="superquadric")
    assert len(result.kinds) == 1
    assert np.linalg.norm(result.kinds[0].bend) > 0.7
    assert min(np.linalg.norm(solid.vertices, axis=1).min() for solid in solids(result)) > 0.75


def test_a_tapered_bent_part_is_recovered():
    true = Superquadric((0.08, 0.08, 0.5), (0.01, 1), (0.5, 0.5), (1.2, 0), resolution=24)
    (kind,) = aissr.abstract(*true.mesh()).kinds
    assert kind.size == pytest.approx(true.size, rel=0.05)
    assert np.abs(kind.taper) == pytest.approx(true.taper, abs=0.05)
    assert np.linalg.norm(kind.bend) == pytest.approx(1.2, abs=0.06)


def test_repeats_are_linked_where_there_is_no_symmetry():
    copies = [box((0.1, 0.2, 0.6)) for _ in range(3)]
    for i, copy in enumerate(copies):
        copy.vertices = copy.vertices @ Rotation.random(random_state=i).as_matrix() + (
            i,
            i**2 / 3,
            0,
        )
    assert counts(abstract(trimesh.util.concatenate(copies))) == (3, 1)


def test_a_crowd_of_small_pieces_is_not_swallowed_by_slabs():
    places = np.indices((7, 7, 1)).reshape(3, -1).T + np.random.default_rng(0).uniform(
        0, 0.3, (49, 3)
    )
    crowd = trimesh.util.concatenate([box((0.5, 0.3, 0.7), place) for place in places])
    result = abstract(crowd, max_parts=64)
    assert len(result.parts) >= 45
    assert result.fit >= 0.97


def test_a_row_of_twins_has_matching_axes():
    result = abstract(trimesh.util.concatenate([rod(0.05, 1, (x, 0, 0)) for x in (0, 0.3, 1)]))
    assert counts(result) == (3, 1)
    assert [part.matrix[2, 2] for part in result.parts] == pytest.approx(
        [result.parts[0].matrix[2, 2]] * 3
    )


@pytest.mark.parametrize("seed", [1, 3])
def test_a_sparse_cloud_gives_legs_of_the_true_size(seed):
    mesh = table()
    mesh.vertices = mesh.vertices @ Rotation.random(random_state=seed).as_matrix()
    result = aissr.abstract(trimesh.sample.sample_surface(mesh, 2048, seed=seed)[0])
    assert result.kinds[leg_kind(result)].size[:2] == pytest.approx([0.035, 0.035], abs=0.002)


def test_stray_points_of_a_scan_are_ignored():
    cloud = trimesh.sample.sample_surface(table(), 8000, seed=0)[0]
    assert counts(aissr.abstract(np.vstack([cloud, (60, 0, 0), (np.nan, 0, 0)]))) == (5, 2)


def test_the_cap_holds_and_the_poorer_fit_is_reported():
    one, four = (abstract(table(), max_parts=cap) for cap in (1, 4))
    assert len(one.parts) == 1 < len(four.parts) <= 4
    assert one.fit < four.fit < known("table").fit


def test_one_part_is_allowed_even_where_all_come_in_pairs():
    assert counts(abstract(box((1, 1, 1)) + box((1, 1, 1), (9, 0, 0)), max_parts=1)) == (1, 1)


def test_more_detail_buys_a_closer_fit_with_more_parts():
    ball = trimesh.creation.icosphere(4)
    lumpy = ball.vertices * (
        1 + 0.25 * np.sin(4 * ball.vertices + (0, 1, 2)).prod(1, keepdims=True)
    )
    coarse, fine = (aissr.abstract(lumpy, ball.faces, detail=detail) for detail in (0, 1))
    assert len(coarse.parts) < len(fine.parts)
    assert coarse.fit < fine.fit


def test_unlinked_parts_are_each_a_kind():
    assert counts(abstract(table(), link_repeats=False)) == (5, 5)


def test_refit_puts_a_moved_leg_back_and_keeps_the_links():
    start, mesh = known("table"), table()
    row = next(i for i, part in enumerate(start.parts) if part.kind == leg_kind(start))
    parts, moved = list(start.parts), start.parts[row].matrix.copy()
    moved[:3, 3] += 0.3, 0.2, -0.1
    parts[row] = replace(parts[row], matrix=moved)
    result = pipeline.refit(
        mesh.vertices, mesh.faces, replace(start, parts=parts), aissr.Settings()
    )
    assert [part.kind for part in result.parts] == [part.kind for part in start.parts]
    np.testing.assert_allclose(result.parts[row].matrix, start.parts[row].matrix, atol=0.01)


def test_a_thin_neck_gets_a_strut_and_the_bodies_keep_their_size():
    blocks = [box((0.6, 0.5, 0.4), (0, 0, z)) for z in (-0.23, 0.23)]
    result = abstract(trimesh.util.concatenate([*blocks, rod(0.012, 0.1, (0, 0, 0))]), detail=0.2)
    assert counts(result) == (3, 2)
    assert sorted(result.kinds[leg_kind(result)].size) == pytest.approx([0.2, 0.25, 0.3], abs=0.003)
