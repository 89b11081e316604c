"""Refit keeps each part's type, place in the list, class and links."""

from dataclasses import replace

import numpy as np
import pytest

from aissr import Settings
from aissr.engine import pipeline
from aissr.engine.primitives.box import Box
from aissr.engine.primitives.extrusion import Extrusion
from aissr.engine.primitives.lathe import Lathe
from aissr.engine.primitives.sweep import Sweep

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


@pytest.mark.parametrize("cls", [Lathe, Extrusion, Sweep])
def test_a_drawn_part_snaps_back_and_one_that_fits_is_left_alone(cls):
    kind = cls.example()
    start = placed([kind.resized((1.1, 1, 0.9))], [0], [(0.04, -0.03, 0.02)])
    result = pipeline.refit(*kind.mesh(), start, Settings())
    assert result.fit > 0.99 and result.kinds[0].size == pytest.approx(kind.size, abs=0.004)
    result = pipeline.refit(*kind.mesh(), placed([kind], [0], [(0, 0, 0)]), Settings())
    assert result.kinds[0].size == pytest.approx(kind.size, abs=1e-6)
    assert result.parts[0].matrix == pytest.approx(np.eye(4), abs=1e-6)
