"""Abstractions that version 0.1 wrote as JSON."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from aissr import Abstraction

from .common import STORED, bounds, outlines, recorded

NAMES = ["superquadrics", "boxes", "free_forms"]


def assert_holds(result, text):
    stored = json.loads(text)
    assert result.fit == stored["fit"]
    assert list(result.instance_labels) == stored["instance_labels"]
    assert list(result.semantic_labels) == stored["semantic_labels"]
    for kind, fields in zip(result.kinds, stored["kinds"], strict=True):
        assert kind.type == fields.pop("type")
        for name, value in fields.items():
            assert_allclose(getattr(kind, name), value, atol=1e-6, err_msg=name)
    for part, fields in zip(result.parts, stored["parts"], strict=True):
        assert (part.kind, part.semantic) == (fields["kind"], fields["semantic"])
        assert part.mirrored == (np.linalg.det(fields["matrix"]) < 0)
        assert_allclose(part.matrix, fields["matrix"], atol=1e-6)


@pytest.mark.parametrize("name", NAMES)
def test_every_field_is_read_and_written_again(name):
    text = (STORED / f"{name}.json").read_bytes()
    result = Abstraction.from_json(text)
    for each in (result, Abstraction.from_json(result.to_json())):
        assert_holds(each, text)
        assert_allclose(outlines(each), recorded("json")[name], atol=1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_the_samples_are_read(name, samples):
    text = (samples / f"{name}.json").read_bytes()
    result, then = Abstraction.from_json(text), np.load(samples / "json_bounds.npz")[name]
    assert_holds(result, text)
    now = [bounds(vertices) for vertices, _ in result.meshes()]
    assert_allclose(now, then, atol=1e-4 * np.ptp(then))
