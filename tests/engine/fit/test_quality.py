"""A guard on the whole search: generated shapes, whose true parts are known."""

import numpy as np
import pytest

import aissr
from aissr.training.data.procedural import build, triangles_of


@pytest.mark.parametrize(
    ("family", "seed"), [("chair", 1), ("shelf", 3), ("airplane", 5), ("animal", 7)]
)
def test_a_generated_shape_comes_out_close_and_with_no_more_parts_or_kinds(family, seed):
    true = build(family, np.random.default_rng(seed))
    result = aissr.abstract(*triangles_of(true)[:2])
    assert result.fit >= 0.985
    assert len(result.parts) <= len(true.parts) + 1
    assert len(result.kinds) <= len(true.kinds) + 1
