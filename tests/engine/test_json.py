"""JSON as people and other programs edit it."""

import json

import numpy as np
import pytest

from aissr.engine.errors import AissrError
from aissr.engine.primitives.free_form import FreeForm
from aissr.engine.primitives.superquadric import Superquadric
from aissr.engine.result.abstraction import Abstraction
from aissr.engine.result.part import Part

SHEET = FreeForm((1, 1, 1), ((0, 0, 0), (1, 0, 0), (0, 1, 0)), ((0, 1, 2),))
PAIR = Abstraction([Superquadric((1, 2, 3)), SHEET], [Part(0, np.eye(4)), Part(1, np.eye(4))], 0.9)


def edited(path, value):
    data = inner = json.loads(PAIR.to_json())
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = value
    return json.dumps(data)


def test_whole_numbers_may_be_written_as_floats():
    text = json.dumps(json.loads(PAIR.to_json(), parse_int=float))
    assert '"resolution": 6.0' in text
    for found, expected in zip(Abstraction.from_json(text).meshes(), PAIR.meshes(), strict=True):
        assert np.array_equal(found[0][found[1]], expected[0][expected[1]])


def test_notes_are_kept_and_only_written_where_there_are_some():
    assert "notes" not in PAIR.to_json()
    again = Abstraction.from_json(edited(["notes"], ["a note"]))
    assert Abstraction.from_json(again.to_json()).notes == ("a note",)


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (["version"], 3, "newer AISSR"),
        (["version"], "1", "version must be"),
        (["fit"], float("nan"), "fit must be"),
        (["fit"], 98, "from 0 to 1"),
        (["kinds"], {}, "kinds must be a list"),
        (["kinds", 0], {"type": "box"}, "'size' is missing"),
        (["kinds", 0, "type"], "cone", "one of superquadric"),
        (["kinds", 0, "colour"], "red", "no field 'colour'"),
        (["kinds", 0, "resolution"], 6.5, "resolution must be whole"),
        (["kinds", 0, "resolution"], True, "resolution must be"),
        (["kinds", 0, "resolution"], 1000, "from 1 to 64"),
        (["kinds", 0, "size"], ["1", "2", "3"], "size must be"),
        (["kinds", 0, "size"], [1, [2, 3]], "size must be"),
        (["kinds", 1, "faces"], [[0, 1, 1]], "one vertex twice"),
        (["kinds", 1, "faces"], [[0, 1, 3]], "index its vertices"),
        (["parts", 0, "kind"], 2, "there are 2 kinds"),
        (["parts", 0, "semantic"], 10**12, "semantic must be"),
        (["parts", 0, "matrix"], np.diag([1, 1, 0, 1]).tolist(), "flattens"),
        (["parts", 0, "matrix"], (np.eye(4) + np.eye(4, k=-3)).tolist(), "the last 0, 0, 0, 1"),
        (["instance_labels"], [10**30], "instance_labels must be"),
    ],
)
def test_a_bad_value_is_refused_by_name(path, value, cause):
    with pytest.raises(AissrError, match=cause):
        Abstraction.from_json(edited(path, value))


@pytest.mark.parametrize("text", ["", "[]", '{"version": 1, "files": []}', "[" * 2000, b"\xff\xd8"])
def test_other_content_is_refused(text):
    with pytest.raises(AissrError, match="AISSR abstraction"):
        Abstraction.from_json(text)
