"""Finding mirror planes and turns, and making parts obey them."""

from functools import cache

import numpy as np
import pytest
import torch
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from aissr.engine.fit.optimise.parts import SHIFT
from aissr.engine.fit.search import orbits
from aissr.engine.fit.search.symmetry import find_symmetry

from ..shapes import box, stool
from .common import (
    LEG,
    PLACES,
    TOP,
    block,
    layout_of,
    placed,
    prepare,
    prepared_table,
    table_of,
    target_of,
)


def symmetry_of(prepared):
    return find_symmetry(prepared.surface, target_of(prepared))


@cache
def of_the_table():
    return symmetry_of(prepared_table())


def everywhere(parts):
    return torch.ones(len(parts), len(of_the_table().linear), dtype=torch.bool)


def test_a_table_has_two_mirror_planes_that_hold_all_over():
    symmetry = of_the_table()
    assert (len(symmetry.planes), len(symmetry.linear)) == (2, 4)
    assert symmetry.holds.float().mean() > 0.99
    normals = symmetry.normals.numpy() @ prepared_table().frame.T
    assert np.sort(abs(normals).argmax(1)).tolist() == [0, 1]
    assert abs(normals).max(1) == pytest.approx(1, abs=1e-4)


def test_a_tilted_stool_has_a_turn_of_five_folds():
    mesh = stool()
    mesh.vertices = mesh.vertices @ Rotation.random(random_state=0).as_matrix()
    linear = symmetry_of(prepare(mesh)).linear
    angles = Rotation.from_matrix(linear[linear.det() > 0].numpy()).magnitude()
    assert np.degrees(np.sort(angles)) == pytest.approx([0, 72, 72, 144, 144], abs=1)


def test_a_shape_with_no_symmetry_has_only_the_identity():
    arms = box((1, 0.2, 0.2), (0.5, 0, 0)) + box((0.2, 0.7, 0.2), (0, 0.45, 0))
    symmetry = symmetry_of(prepare(arms + box((0.2, 0.2, 0.9), (0.9, 0, 0.55))))
    assert len(symmetry.linear) == 1 and not symmetry.planes


def test_a_leg_gets_its_three_images_and_the_top_none():
    prepared = prepared_table()
    parts = layout_of(prepared, table_of(block(TOP), block(LEG), PLACES[:2])).parts
    images, origin = orbits.with_images(parts, of_the_table(), everywhere(parts))
    assert origin.tolist() == [0, 1, 1, 1, 1]
    true = layout_of(prepared, table_of(block(TOP), block(LEG))).parts
    assert KDTree(images.centres).query(true.centres)[0].max() < 1e-3


def test_a_part_across_the_planes_is_centred_and_held_there():
    prepared = prepared_table()
    off, true = (
        layout_of(prepared, placed([block(TOP)], [0], [at])).parts
        for at in ((0.03, -0.02, 0.725), PLACES[0])
    )
    centred = orbits.centred(off, of_the_table(), everywhere(off))
    torch.testing.assert_close(centred.centres, true.centres, atol=1e-3, rtol=0)
    assert centred.free[0, SHIFT].tolist() == [False, False, True]


def test_only_twins_that_are_nearly_images_become_one_orbit():
    places = [PLACES[1], np.add(PLACES[3], (0.01, 0, 0)), (0.2, 0.1, 0.35)]
    parts = layout_of(prepared_table(), placed([block(LEG)], [0, 0, 0], places)).parts
    parts.axes[1, :, 0] *= -1  # as a mirror twin is
    first, second, third = orbits.regrouped(parts, of_the_table(), everywhere(parts)).orbits
    assert first == second != third
