"""Giving one shape to kinds that are alike."""

from dataclasses import replace

import torch
import trimesh

from aissr.engine.fit.cleanup.links import linked
from aissr.engine.primitives.box import Box

from ..shapes import box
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


def after_linking(prepared, result):
    before = layout_of(prepared, result).assembly(target_of(prepared))
    return before, linked(before)


def test_legs_that_differ_a_little_get_one_shape_and_stay_in_place():
    legs = [block((half, half, 0.35)) for half in (0.034, 0.035, 0.036, 0.035)]
    before, after = after_linking(prepared_table(), placed([block(TOP), *legs], range(5), PLACES))
    top, *others = after.parts.kinds.tolist()
    assert len(set(others)) == 1 and top not in others
    assert (after.parts.shapes[1:] == after.parts.shapes[1]).all()
    torch.testing.assert_close(after.parts.centres, before.parts.centres, atol=3e-3, rtol=0)


def test_a_copy_whose_axes_have_other_names_is_linked_and_a_shorter_one_is_not():
    halves = [(0.05, 0.1, 0.3), (0.3, 0.05, 0.1), (0.05, 0.1, 0.24)]
    places = [(0, 0, 0), (0.8, 0, 0), (0, 0.7, 0)]
    boxes = [box([2 * h for h in half], at) for half, at in zip(halves, places, strict=True)]
    prepared = prepare(trimesh.util.concatenate(boxes))
    before, after = after_linking(prepared, placed(map(block, halves), range(3), places))
    first, second, third = after.parts.kinds.tolist()
    assert first == second != third
    assert after.total() < before.total() + before.target.cost_weights.part


def test_kinds_of_different_types_are_never_linked():
    start = table_of(block(TOP), block(LEG))
    parts = [*start.parts[:3], *(replace(part, kind=2) for part in start.parts[3:])]
    start = replace(start, kinds=[*start.kinds, Box(LEG)], parts=parts)
    assert len(after_linking(prepared_table(), start)[1].parts.kinds.unique()) == 3
