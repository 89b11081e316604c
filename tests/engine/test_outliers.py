"""One far point must not set the scale, and a long thin feature is no such point."""

import numpy as np
import pytest
import trimesh

from aissr.engine.prepare.source import clean

from .shapes import box, table

UTM = np.array([500000.3, 5400000.7, 312.4])


def test_a_row_of_zeros_among_survey_coordinates_is_left_out():
    cloud = trimesh.sample.sample_surface(table(), 3000, seed=0)[0] + UTM
    source = clean(np.insert(cloud, [7, 900], 0, axis=0), None)
    assert (source.vertices == clean(cloud, None).vertices).all()
    assert np.flatnonzero(~source.kept).tolist() == [7, 901]
    assert source.notes == ("left out a point far from the rest, at (0, 0, 0)",)


@pytest.mark.parametrize("vertex", range(0, 40, 3))
def test_a_spike_leaves_the_table_and_a_note(vertex):
    mesh = table()
    vertices = mesh.vertices.copy()
    vertices[vertex] += 100, 3, 0
    source, whole = clean(vertices, mesh.faces), clean(mesh.vertices, mesh.faces)
    assert source.scale == pytest.approx(whole.scale) and len(source.notes) == 1
    assert source.areas.sum() == pytest.approx(whole.areas.sum(), rel=0.01)


@pytest.mark.parametrize(
    "other",
    [
        box((0.02, 0.02, 30), (0, 0, 15)),
        trimesh.creation.cone(0.05, 30),
        box((1, 1, 1), (40, 0, 0)),
    ],
    ids=["mast", "spire", "neighbour"],
)
def test_what_was_modelled_far_out_stays(other):
    mesh = trimesh.util.concatenate([table(), other])
    source = clean(mesh.vertices, mesh.faces)
    assert source.scale > 30 and not source.notes


def test_survey_coordinates_that_come_rounded_are_named():
    mesh = table()
    (note,) = clean((mesh.vertices + UTM).astype(np.float32), mesh.faces).notes
    assert "rounded to steps of 0.5" in note
