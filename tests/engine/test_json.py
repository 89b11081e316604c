"""JSON as people and other programs edit it."""

import json
from dataclasses import replace

import numpy as np
import pytest

from aissr.engine.errors import AissrError
from aissr.engine.primitives.free_form import FreeForm
from aissr.engine.primitives.superquadric import Superquadric
from aissr.engine.result.abstraction import Abstraction
from aissr.engine.result.flaws import Flaw
from aissr.engine.result.part import Part
from aissr.engine.result.relations import Joint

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


def test_flaws_are_kept_and_follow_the_parts():
    assert "flaws" not in PAIR.to_json()
    flawed = Abstraction.from_json(replace(PAIR, flaws=[Flaw("filled in", (1, 2, 3), 4)]).to_json())
    moved = flawed.transformed(np.eye(4) + np.eye(4, k=3), 2).unlinked()
    assert moved.flaws == [Flaw("filled in", (3, 4, 6), 8)]


@pytest.mark.parametrize("relations", [None, [], [Joint((1, 0), (0.5, 0.0, -2.0))]])
def test_relations_are_kept_and_none_differs_from_unknown(relations):
    text = replace(PAIR, relations=relations).to_json()
    assert ("relations" in text) == (relations is not None)
    assert Abstraction.from_json(text).relations == relations


def test_relations_follow_the_parts_and_are_estimated_where_unknown():
    raised = np.eye(4)
    raised[2, 3] = 6
    stack = Abstraction(PAIR.kinds[:1], [Part(0, np.eye(4)), Part(0, raised)])
    assert {(frozenset(j.parts), j.point) for j in stack.joints()} == {
        (frozenset((0, 1)), (0, 0, 3))
    }
    moved = replace(stack, relations=stack.joints()[:1]).transformed(raised, 2).unlinked()
    assert [joint.point for joint in moved.joints()] == [(0, 0, 12)]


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
        (["kinds", 0, "lean"], 1, "lean must be true or false"),
        (["kinds", 0, "size"], ["1", "2", "3"], "size must be"),
        (["kinds", 0, "size"], [1, [2, 3]], "size must be"),
        (["kinds", 1, "faces"], [[0, 1, 1]], "one vertex twice"),
        (["kinds", 1, "faces"], [[0, 1, 3]], "index its vertices"),
        (["parts", 0, "kind"], 2, "there are 2 kinds"),
        (["parts", 0, "semantic"], 10**12, "semantic must be"),
        (["parts", 0, "matrix"], np.diag([1, 1, 0, 1]).tolist(), "flattens"),
        (["parts", 0, "matrix"], (np.eye(4) + np.eye(4, k=-3)).tolist(), "the last 0, 0, 0, 1"),
        (["relations"], {}, "relations must be a list"),
        (["relations"], [{"type": "hinge"}], "type must be joint"),
        (["relations"], [{"type": "joint", "parts": [0, 1]}], "'point' is missing"),
        (["relations"], [{"type": "joint", "parts": [0, 2], "point": [0, 0, 0]}], "two of the 2"),
        (["relations"], [{"type": "joint", "parts": [1, 1], "point": [0, 0, 0]}], "two of the 2"),
        (["flaws"], [{"sort": "ugly"}], "sort must be one of missing"),
        (["flaws"], [{"sort": "added", "position": [0, 0], "size": 1}], "three numbers"),
        (["flaws"], [{"sort": "added", "position": [0, 0, 0], "size": -1}], "0 or more"),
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
