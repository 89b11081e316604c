"""Openings, sheets, sparse stretches and connectors, which weigh little by their area."""

import numpy as np
import pytest
import trimesh

import aissr
from aissr.engine.methods.finish import joined, normalised
from aissr.engine.methods.touching import touching
from aissr.engine.prepare.density import evened
from aissr.engine.prepare.rays import Occluder
from aissr.engine.prepare.source import clean
from aissr.engine.prepare.surface import outer_surface
from aissr.engine.primitives.lathe import Lathe

from ..modelled import block, meshed
from ..test_flaws import box, cloud, join, rod, table
from .common import PLACES, TOP, table_of
from .common import block as crisp


def met(result, starts, way):
    """How far lines go before they meet a part."""
    parts = Occluder(*joined(result.meshes())[0])
    return parts.cast(np.array(starts, float), np.array(way, float)).distance


@pytest.mark.parametrize("shapes", ["superquadric", "superquadric,lathe"])
def test_a_door_and_a_window_stay_open(shapes):
    walls = block((6, 5, 3)) - block((5.6, 4.6, 3), (0, 0, 0.2))
    hut = meshed(
        walls - block((0.9, 1, 2), (-1, -2.5, -0.3)) - block((0.6, 1, 0.6), (1.5, -2.5, 0))
    )
    result = aissr.abstract(hut.vertices, hut.faces, shapes=shapes)
    through = [(-1.3, -3, -1), (-0.7, -3, 0.5), (1.5, -3, 0), (1.7, -3, 0.2)]
    assert met(result, through, (0, 1, 0)) == pytest.approx(5.3, abs=0.1)
    assert met(result, [(0.3, -3, 0), (-1, -3, 1.1)], (0, 1, 0)) == pytest.approx(0.5, abs=0.1)


def test_twins_that_meet_at_a_corner_do_not_both_leave_it():
    frame = meshed(block((1, 1, 0.3)) - block((0.5, 0.5, 1)))
    assert aissr.abstract(frame.vertices, frame.faces, shapes="superquadric").flaws == []


def test_an_open_sheet_has_no_holes():
    x, y = np.indices((30, 30)).reshape(2, -1) / 14.5 - 1
    ids = np.arange(900).reshape(30, 30)
    quads = np.stack([ids[:-1, :-1], ids[:-1, 1:], ids[1:, 1:], ids[1:, :-1]], 2).reshape(-1, 4)
    heights = 0.15 * np.sin(3 * x + 0.4) * np.cos(2.5 * y + 1)
    result = aissr.abstract(np.column_stack([x, y, heights]), quads)
    above = np.random.default_rng(0).uniform((-0.95, -0.95, 1), (0.95, 0.95, 1), (2000, 3))
    assert np.isinf(met(result, above, (0, 0, -1))).mean() < 0.003
    assert result.fit > 0.97


def test_sparse_legs_are_kept():
    points = np.vstack([cloud(table()[:1], 12_000, 0), cloud(table()[1:], 200, 0)])
    legs = [(x, y, z) for x in (-0.5, 0.5) for y in (-0.3, 0.3) for z in (0.15, 0.4, 0.6)]
    assert (met(aissr.abstract(points), legs, (1, 0, 0)) < 0.05).all()


@pytest.mark.parametrize("count", [20, 200, 600])
def test_strays_are_no_sparse_stretch(count):
    strays = np.random.default_rng(0).uniform((-0.6, -0.4, 0), (0.6, 0.4, 0.75), (count, 3))
    points = np.vstack([cloud(table()), strays]) / 1.6
    assert len(evened(points)) == len(points)


@pytest.mark.parametrize("cap", [2, 3])
def test_a_cap_keeps_the_pole(cap):
    base, pole = rod(0.3, 0.02, (0, 0, 0.01)), rod(0.015, 0.7, (0, 0, 0.37))
    mesh = join(
        [base, pole, box((0.9, 0.9, 0.04), (0, 0, 0.74)), box((0.3, 0.2, 0.2), (0.2, 0.2, 0.86))]
    )
    result = aissr.abstract(mesh.vertices, mesh.faces, max_parts=cap)
    assert len(result.parts) == cap
    assert np.isfinite(met(result, [(-1, 0, z) for z in (0.1, 0.4, 0.7)], (1, 0, 0))).all()


def test_short_lathes_are_stretched_to_the_top():
    mesh = join([box(2 * np.array(TOP), PLACES[0]), *(rod(0.03, 0.7, at) for at in PLACES[1:])])
    source = clean(mesh.vertices, mesh.faces)
    leg, _ = Lathe.of([np.array([(0.03, -0.344, 0), (0.03, 0.344, 0)])])
    draft = normalised(table_of(crisp(TOP), leg), source)
    top, leg = touching(draft, source, outer_surface(source, 4000)).kinds
    assert top == draft.kinds[0]
    assert 2 * leg.size[2] * source.scale == pytest.approx(0.695, abs=0.001)


def test_more_pieces_than_the_usual_cap_get_a_note():
    mesh = trimesh.util.concatenate(
        [box((0.8, 0.6, 0.5), (i % 20, i // 20, 0)) for i in range(300)]
    )
    (note,) = aissr.abstract(mesh.vertices, mesh.faces).notes
    assert "300 pieces" in note
