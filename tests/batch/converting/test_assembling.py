"""A file's shapes, and their copies, become one abstraction."""

from dataclasses import replace

import numpy as np

from aissr.batch.converting.converter import _assemble
from aissr.engine.meshes.poses import pose
from aissr.engine.primitives.box import Box
from aissr.engine.result.abstraction import Abstraction
from aissr.engine.result.flaws import Flaw
from aissr.engine.result.part import Part
from aissr.engine.result.relations import Joint


def at(x, z=0):
    return pose(np.eye(3), np.array([x, 0, z]))


STACK = Abstraction(
    [Box((1, 1, 1))], [Part(0, at(0)), Part(0, at(0, 2))], relations=[Joint((0, 1), (0, 0, 1))]
)


def test_each_copy_of_each_shape_has_its_own_joints():
    whole, _ = _assemble([(STACK, [("a", at(5)), ("b", at(10))]), (STACK, [("c", at(15))])])
    assert whole.relations == [Joint((2 * i, 2 * i + 1), (5 * i + 5, 0, 1)) for i in range(3)]


def test_each_copy_has_its_shapes_flaws_and_the_worst_come_first():
    small, large = (replace(STACK, flaws=[Flaw("added", (0, 0, 1), size)]) for size in (1, 2))
    whole, _ = _assemble([(small, [("a", at(5))]), (large, [("b", at(10)), ("c", at(15))])])
    assert [(flaw.position[0], flaw.size) for flaw in whole.flaws] == [(10, 2), (15, 2), (5, 1)]


def test_relations_are_unknown_if_one_shapes_are():
    unknown = replace(STACK, relations=None)
    assert _assemble([(STACK, [("a", at(0))]), (unknown, [("b", at(5))])])[0].relations is None
