"""Lean superquadric meshes have faces only where the shape curves."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from aissr.engine.meshes.triangles import area_vectors, triangulate
from aissr.engine.primitives.superquadric import Superquadric
from aissr.engine.result.json_format import read_kind, tagged

BOX = Superquadric((0.1, 0.2, 1), (0.01, 0.01), lean=True)
ROD = replace(BOX, exponents=(0.01, 1))


def solid(kind):
    vertices, faces = kind.mesh()
    return trimesh.Trimesh(vertices, triangulate(faces), process=False)


def rings(kind):
    return len(np.unique(kind.grid()[0][:, 2]))


def test_a_box_has_twelve_triangles_and_exact_corners_also_when_tapered():
    assert (abs(BOX.mesh()[0]) == BOX.size).all()
    frustum = solid(replace(BOX, size=(1, 1, 1), taper=(0.5, 0.5)))
    assert len(frustum.faces) == 12
    assert frustum.volume == pytest.approx(2 / 3 * (1 + 3 + 9))


def test_a_cylinder_has_no_loops_and_even_sides():
    rod = replace(ROD, size=(1, 1, 1), resolution=4)
    x, y, z = rod.mesh()[0].T
    assert set(z) == {-1, 1}
    steps = np.diff(np.sort(np.arctan2(y, x)[(np.hypot(x, y) > 0.999) & (z > 0)]))
    assert np.degrees(steps) == pytest.approx([22.5] * 15, abs=1)


@pytest.mark.parametrize("straight", [BOX, ROD])
def test_a_bend_adds_loops_as_it_tightens_and_keeps_the_volume(straight):
    bent = [replace(straight, bend=(turn, 0)) for turn in (0, 0.3, 1, np.pi)]
    counts = [*map(rings, bent)]
    assert counts[0] == 2 and (np.diff(counts) > 0).all()
    assert solid(bent[-1]).volume == pytest.approx(solid(straight).volume, rel=0.01)


def test_a_rounded_box_loses_only_the_lines_on_its_flat_sides():
    full = Superquadric((1, 1, 1), (0.2, 0.2), resolution=12)
    lean = solid(replace(full, lean=True))
    assert len(lean.faces) < 0.6 * len(solid(full).faces)
    assert lean.volume == pytest.approx(solid(full).volume, rel=0.003)


exponents = st.sampled_from([0.01, 0.03, 0.04, 0.3, 0.6, 1, 2])
turns = st.sampled_from([0, 0.05, -1, 2])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.tuples(exponents, exponents), st.tuples(turns, turns), st.integers(1, 9))
def test_every_grid_is_closed_symmetric_and_has_uvs_whatever_the_size(exponents, bend, resolution):
    kind = Superquadric((0.1, 0.15, 1), exponents, (0.3, -0.2), bend, resolution, lean=True)
    mesh, (coordinates, quads) = solid(kind), kind.grid()
    assert mesh.is_watertight and mesh.is_winding_consistent and mesh.volume > 0
    assert all(np.allclose(np.unique(c), np.unique(-c)) for c in coordinates.T)
    assert np.array_equal(replace(kind, size=(9, 1, 0.1), taper=(0, 0)).grid()[0], coordinates)

    uvs = kind.uvs(mesh.vertices)
    assert uvs.shape == (*quads.shape, 2) and uvs.min() >= 0 and uvs.max() <= 1
    assert (area_vectors(np.pad(uvs[:, :3], ((0, 0), (0, 0), (0, 1))))[:, 2] > 0).all()


def test_a_boxs_uvs_have_the_proportions_of_its_faces():
    vertices, quads = BOX.mesh()
    lengths = [
        np.linalg.norm(np.diff(c, axis=1), axis=2) for c in (BOX.uvs(vertices), vertices[quads])
    ]
    assert np.ptp(lengths[0] / lengths[1]) < 1e-9


def test_a_large_thin_disc_gets_a_round_outline_although_it_is_mostly_flat():
    assert Superquadric((0.3, 0.3, 0.005), (0.01, 1)).tessellated(4e-4).resolution >= 6


def test_new_kinds_are_lean_and_stored_ones_keep_their_mesh():
    small, large = (Superquadric((radius,) * 3).tessellated(4e-4) for radius in (0.01, 0.3))
    assert small.lean and large.lean and Superquadric.example().lean
    assert 4 == small.resolution < large.resolution
    assert read_kind(tagged(small)) == small
    stored = read_kind({"type": "superquadric", "size": [1, 1, 1], "exponents": [0.01, 0.01]})
    assert len(stored.mesh()[1]) == 6 * 6**2
