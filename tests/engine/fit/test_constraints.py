"""A search from a start, with locked parts, or within a region."""

import numpy as np
import pytest
import trimesh

from aissr import AissrError, Settings
from aissr.engine.fit.refine import Constraints, refine
from aissr.engine.methods.finish import normalised
from aissr.engine.primitives.free_form import FreeForm

from .common import (
    LEG,
    PLACES,
    TOP,
    block,
    centres,
    free_block,
    in_order,
    pairs,
    placed,
    prepare,
    prepared_table,
    restored,
    table_of,
    types,
)

NOTHING = placed([], [], [])


def search(start=NOTHING, locked=(), region=None, mesh=None, **settings):
    """All is in the own coordinates of the mesh, which is the table by default."""
    prepared = prepared_table() if mesh is None else prepare(mesh)
    source = prepared.source
    inside = region and (lambda points: region(points * source.scale + source.centre))
    constraints = Constraints(normalised(start, source), locked, inside)
    settings = Settings(proposals=False, **settings)
    found = refine(prepared, settings, lambda done: None, None, ["superquadric"], constraints)
    return restored(prepared, found)


def test_a_start_is_completed_and_its_needless_parts_go():
    start = placed([block(TOP), free_block(LEG)], [0, 1], [PLACES[0], (0, 0, 0.3)])
    result = search(start)
    assert in_order(centres(result)) == pytest.approx(in_order(np.array(PLACES)), abs=0.01)
    assert types(result) == ["superquadric"] * 5


def test_a_good_start_of_a_type_that_the_search_cannot_make_is_kept():
    ring = trimesh.creation.torus(1, 0.2)
    kind = FreeForm(
        (1, 1, 1), *(tuple(map(tuple, a.tolist())) for a in (ring.vertices, ring.faces))
    )
    assert types(search(placed([kind], [0], [(0, 0, 0)]), mesh=ring)) == ["free-form"]


def test_a_locked_part_stays_as_it_is_and_comes_last():
    top = block((0.62, 0.41, 0.025))
    result = search(placed([top], [0], PLACES[:1]), locked=[0])
    assert len(result.parts) == 5
    assert result.kinds[result.parts[4].kind].shape == pytest.approx(top.shape)
    assert result.parts[4].matrix == pytest.approx(table_of(top, top).parts[0].matrix, abs=1e-6)
    assert pairs(result.relations) == [(0, 4), (1, 4), (2, 4), (3, 4)]


def test_a_locked_leg_is_not_doubled_by_the_others_image():
    result = search(table_of(block(TOP), block(LEG), PLACES[:2]), locked=[1])
    assert in_order(centres(result)) == pytest.approx(in_order(np.array(PLACES)), abs=0.01)


def test_nothing_is_added_where_locked_parts_explain_everything():
    result = search(table_of(block(TOP), block(LEG)), locked=range(5))
    assert centres(result) == pytest.approx(np.array(PLACES), abs=1e-6)
    assert pairs(result.relations) == [(0, 1), (0, 2), (0, 3), (0, 4)]


def test_locked_parts_stay_even_over_the_cap():
    result = search(table_of(block(TOP), block(LEG), PLACES[:3]), locked=[1, 2], max_parts=1)
    assert centres(result) == pytest.approx(np.array(PLACES[1:3]), abs=1e-6)


def test_parts_are_sought_only_in_the_region():
    result = search(region=lambda points: (points[:, 0] > 0) & (points[:, 2] < 0.69))
    assert in_order(centres(result)) == pytest.approx(np.array(PLACES[3:]), abs=0.02)


def test_an_empty_region_is_refused():
    with pytest.raises(AissrError, match="no part"):
        search(region=lambda points: points[:, 2] > 9)
