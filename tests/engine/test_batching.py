"""Batches across shapes, and what a GPU needs of the kernels."""

from dataclasses import fields, replace
from functools import partial

import numpy as np
import pytest
import torch
import trimesh
from torch.utils._python_dispatch import TorchDispatchMode

import aissr
from aissr.engine import pipeline
from aissr.engine.fit.config import CostWeights
from aissr.engine.fit.optimise import cost
from aissr.engine.fit.optimise.solver import fit
from aissr.engine.fit.prepared import PreparedShape
from aissr.engine.fit.search import proposals
from aissr.engine.ops.batching import run_batched
from aissr.engine.prepare.source import clean
from aissr.engine.prepare.surface import outer_surface

from .shapes import table

MESHES = [
    trimesh.creation.box((1, 0.6, 0.4)),
    trimesh.creation.torus(1, 0.1),
    trimesh.creation.cylinder(0.3, 2),
]


def problem(mesh):
    source = clean(mesh.vertices, mesh.faces)
    prepared = PreparedShape.of(source, outer_surface(source, 6000), torch.device("cpu"))
    target = prepared.target(CostWeights(), 1000)
    found = proposals.seeded(target, target.uncovered, 5, np.random.default_rng(0))
    return found.parts, target, found.cost_without


@pytest.fixture(scope="module")
def problems():
    return [problem(mesh) for mesh in MESHES]


def solve(parts, target, cost_without, rounds=1):
    for _ in range(rounds):
        parts = fit(parts, target, cost_without, [0.004], 64)
    return parts.shapes, parts.centres, *cost.costs(parts, target)


def on(device, value):
    """A copy of a tensor, or of a dataclass that holds some."""
    if isinstance(value, torch.Tensor):
        return value.to(device)
    if hasattr(value, "__dataclass_fields__"):
        return replace(value, **{f.name: on(device, getattr(value, f.name)) for f in fields(value)})
    return value


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        self.names.append(function.__name__)
        return function(*args, **kwargs or {})


def test_shapes_in_a_batch_come_out_as_they_do_alone(problems):
    jobs = [partial(solve, *p, rounds) for p, rounds in zip(problems, (1, 1, 2), strict=True)]
    for batched, job in zip(run_batched(jobs), jobs, strict=True):
        torch.testing.assert_close(batched, job(), atol=2e-3, rtol=0)


def test_a_batch_takes_hardly_more_operations_than_one_shape(problems):
    with Operations() as one:
        solve(*problems[0])
    with Operations() as six:
        run_batched([partial(solve, *p) for p in problems * 2])
    assert len(six.names) < 1.3 * len(one.names)


def test_an_error_in_one_shape_reaches_the_caller_and_ends_the_others(problems):
    def paused():
        with torch.inference_mode():
            solve(*problems[0])

    with pytest.raises(ZeroDivisionError):
        run_batched([paused, lambda: 1 / 0])
    assert not torch.is_inference_mode_enabled()


def test_the_kernels_never_wait_for_the_device(problems):
    """A meta tensor has no values, so reading one back, or a size that hangs on one, fails."""
    hollow = [[on("meta", value) for value in p] for p in problems]
    assert all(result[0].is_meta for result in run_batched([partial(solve, *p) for p in hollow]))
    with Operations() as later:
        solve(*hollow[0])
    assert not [name for name in later.names if name.startswith("lift_fresh")]  # no upload either


def test_many_shapes_are_solved_in_order_and_a_bad_one_is_named():
    shapes = [(mesh.vertices, mesh.faces) for mesh in MESHES[::2]]
    box, rod = aissr.abstract_many(iter(shapes), method="network")
    assert box.to_json() == aissr.abstract(*shapes[0], method="network").to_json() != rod.to_json()
    with pytest.raises(aissr.AissrError, match="shape 2: there are no vertices"):
        aissr.abstract_many([*shapes, ([], None)], method="network")


def test_whole_searches_run_in_a_batch(monkeypatch):
    devices = iter(["meta"])  # not a CPU when it decides whether to batch, and a CPU after that
    monkeypatch.setattr(pipeline, "choose_device", lambda name: torch.device(next(devices, "cpu")))
    results = aissr.abstract_many([(mesh.vertices, mesh.faces) for mesh in (table(), MESHES[0])])
    assert [(len(result.parts), len(result.kinds)) for result in results] == [(5, 2), (1, 1)]
    assert min(result.fit for result in results) > 0.97
