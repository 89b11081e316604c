"""Refit keeps each part's type, place in the list, class and links."""

from dataclasses import replace

import numpy as np
import pytest

from aissr import Settings
from aissr.engine import pipeline
from aissr.engine.primitives.box import Box

from ..shapes import table
from .common import LEG, PLACES, TOP, centres, free_block, pairs, placed, types


@pytest.mark.parametrize(("top", "leg"), [(Box, Box), (free_block, Box), (free_block, free_block)])
def test_moved_and_resized_parts_of_any_type_snap_back(top, leg):
    order = [1, 2, 0, 3, 4]  # the top in the middle
    places = np.array(PLACES)[order]
    moved = places + np.array([(0.04, -0.03, 0.02), (0, 0, 0), (0.02, 0, 0), (0, 0, 0), (0, 0, 0)])
    start = placed([leg((0.04, 0.04, 0.345)), top(TOP)], [0, 0, 1, 0, 0], moved)
    start = replace(start, parts=[replace(part, semantic=7 + part.kind) for part in start.parts])
    result = pipeline.refit(table().vertices, table().faces, start, Settings())

    assert types(result) == types(start)
    assert [(p.kind, p.semantic) for p in result.parts] == [
        (p.kind, p.semantic) for p in start.parts
    ]
    assert centres(result) == pytest.approx(places, abs=0.006)
    assert result.kinds[0].size == pytest.approx(LEG, abs=0.006)
    assert result.fit > 0.98
    assert pairs(result.relations) == [(0, 2), (1, 2), (2, 3), (2, 4)]
    assert result.instance_labels[:12].tolist() == [2] * 12
