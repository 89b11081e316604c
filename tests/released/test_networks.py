"""Weights, checkpoints and scores of version 0.1."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import aissr

from .common import (
    EVALUATE,
    NETWORKS,
    RESUMABLE,
    STORED,
    outlines,
    recorded,
    run,
    train_one_step,
    weights_of,
)


@pytest.mark.parametrize("network", NETWORKS)
def test_weights_predict_what_they_did(network, tmp_path):
    cloud, weights = np.load(STORED / "clouds.npz")["points"][0], weights_of(network, tmp_path)
    result = aissr.abstract(
        cloud, method=NETWORKS[network][0], weights=str(weights), refine=False, device="cpu"
    )
    assert_allclose(outlines(result), recorded("networks")[network]["outlines"], atol=0.01)


def test_a_cuboid_code_decodes_as_it_did():
    space = aissr.CuboidSpace(str(STORED / "cuboids" / "aissr.safetensors"), device="cpu")
    decoded = space.decode(np.linspace(-1, 1, 8))
    assert_allclose(outlines(decoded), recorded("networks")["cuboids"]["decoded"], atol=1e-4)


@pytest.mark.parametrize("network", RESUMABLE)
def test_a_run_goes_on_as_it_would_have(network):
    """The first step's loss shows the weights and the data, and the second's the optimiser."""
    shutil.copy(STORED / "clouds.npz", ".")
    shutil.copytree(STORED / network, network)
    assert train_one_step(network) == 0
    assert train_one_step(network) == 0
    log = Path(network, "log.csv").read_text()
    assert log.startswith((STORED / network / "log.csv").read_text())
    rows = list(csv.DictReader(log.splitlines()))[-2:]
    for now, then in zip(rows, recorded("networks")[network]["log"], strict=True):
        assert now["step"] == then["step"]
        for name in ("loss", "learning_rate"):
            assert float(now[name]) == pytest.approx(float(then[name]), rel=1e-3), name


def test_scores_keep_their_fields_and_meanings():
    shutil.copy(STORED / "clouds.npz", ".")
    shutil.copy(STORED / "anchored" / "aissr.safetensors", ".")
    assert run(f"{EVALUATE} --every 2") == 0  # the first cloud alone
    now, then = (json.loads(p.read_text()) for p in (Path("new.json"), STORED / "scores.json"))
    assert now.keys() >= then.keys()
    assert (now["format"], now["failed"]) == ("aissr-evaluation", [])
    assert now["settings"].items() >= then["settings"].items()
    [shape] = now["shapes"]
    for name, value in then["shapes"][0].items():
        if isinstance(value, float):  # distances depend on where the parts are sampled
            value = pytest.approx(value, rel=0.2 if name.startswith(("chamfer", "emd")) else 0.05)
        assert shape[name] == value, name
    for name in then["means"]["table"]:
        assert now["means"]["table"][name] == pytest.approx(shape[name]), name
