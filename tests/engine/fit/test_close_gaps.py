"""Parts that touch in the source are made to touch, and the joints are kept."""

import numpy as np
import pytest
import trimesh

from aissr.engine.fit.cleanup.close_gaps import close_gaps
from aissr.engine.fit.results import result_of

from ..shapes import box, rod
from .common import (
    PLACES,
    TOP,
    block,
    free_block,
    layout_of,
    pairs,
    placed,
    prepare,
    prepared_table,
    restored,
    table_of,
    target_of,
)

SHORT_LEG = (0.035, 0.035, 0.345)
LOWERED = [PLACES[0], *((x, y, 0.345) for x, y, _ in PLACES[1:])]


def closed(prepared, start, room=0):
    layout = layout_of(prepared, start)
    found = close_gaps(layout, layout.left_of(target_of(prepared)), prepared.surface, room)
    return restored(prepared, result_of(*found, prepared.source, prepared.frame, prepared.scale))


@pytest.mark.parametrize("top", [block, free_block])
def test_short_legs_are_extended_to_a_top_of_any_type_which_stays(top):
    result = closed(prepared_table(), table_of(top(TOP), block(SHORT_LEG), LOWERED))
    spans = np.array([(v[:, 2].min(), v[:, 2].max()) for v, _ in result.meshes()])
    row = int(spans[:, 0].argmax())
    assert spans[row] == pytest.approx([0.7, 0.75], abs=1e-3)
    assert np.delete(spans, row, 0) == pytest.approx(np.tile([0, 0.704], (4, 1)), abs=0.004)
    assert pairs(result.relations) == [tuple(sorted((row, i))) for i in range(5) if i != row]
    assert [joint.point[2] for joint in result.relations] == pytest.approx([0.7] * 4, abs=0.01)


def test_a_gap_that_the_source_has_stays_open():
    places = [(0, 0, -0.22), (0, 0, 0.22)]
    prepared = prepare(trimesh.util.concatenate([box((0.6, 0.5, 0.4), at) for at in places]))
    result = closed(prepared, placed([block((0.3, 0.25, 0.2))], [0, 0], places))
    assert result.relations == []
    assert result.kinds[0].size == pytest.approx((0.3, 0.25, 0.2), abs=1e-4)


def test_a_neck_that_has_no_part_gets_a_strut_if_there_is_room():
    places = [(0, 0, -0.23), (0, 0, 0.23)]
    blocks = [box((0.6, 0.5, 0.4), at) for at in places]
    prepared = prepare(trimesh.util.concatenate([*blocks, rod(0.02, 0.1)]))
    start = placed([block((0.3, 0.25, 0.2))], [0, 0], places)
    assert pairs(closed(prepared, start, room=1).relations) == [(0, 2), (1, 2)]
    assert len(closed(prepared, start, room=0).parts) == 2
