"""A GPU gives what the CPU gives. These tests need no bpy."""

import numpy as np
import pytest
import torch
import trimesh

import aissr
from aissr.engine.device import choose_device
from aissr.engine.ops.batching import run_batched

from .shapes import KNOWN
from .test_batching import MESHES, on, problem, solve

GPU = choose_device()
pytestmark = pytest.mark.skipif(GPU.type == "cpu", reason="needs a GPU")


def test_fitted_parts_and_their_costs_agree_within_half_a_percent():
    problems = [problem(mesh) for mesh in MESHES]
    results = run_batched([lambda p=p: solve(*(on(GPU, value) for value in p)) for p in problems])
    for result, p in zip(results, problems, strict=True):
        torch.testing.assert_close(result, solve(*p), atol=5e-3, rtol=0, check_device=False)


def test_a_batch_gives_the_same_parts_and_kinds_and_a_fit_within_a_hundredth():
    shapes = [(mesh.vertices, mesh.faces) for mesh, *_ in KNOWN.values()]
    for result, shape in zip(aissr.abstract_many(shapes, device=GPU.type), shapes, strict=True):
        expected = aissr.abstract(*shape, device="cpu")
        assert (len(result.parts), len(result.kinds)) == (len(expected.parts), len(expected.kinds))
        assert result.fit == pytest.approx(expected.fit, abs=0.01)


@pytest.mark.parametrize("method", ["network", "cuboids", "neural-parts"])
def test_each_network_gives_nearly_the_same_labels(method):
    cloud = trimesh.sample.sample_surface(next(iter(KNOWN.values()))[0], 2048, seed=0)[0]
    ours, expected = (
        aissr.abstract(cloud, method=method, refine=False, device=device)
        for device in (GPU.type, "cpu")
    )
    assert np.mean(ours.instance_labels == expected.instance_labels) > 0.95
    assert ours.fit == pytest.approx(expected.fit, abs=0.03)
