import json
from dataclasses import replace

import numpy as np
import pytest

from aissr.cli import main
from aissr.engine import pipeline
from aissr.engine.errors import AissrError
from aissr.engine.primitives.box import Box
from aissr.engine.result.abstraction import Abstraction, Part
from aissr.training.data.cloud import Cloud
from aissr.training.data.sources import Reading, load
from aissr.training.evaluation.scoring import segmentation_scores, surface_samples
from aissr.training.evaluation.tables import markdown


def two_cubes(kinds=(0, 1), **labels):
    """One has half-size 1 and lies at x = 0, and the other 2 at x = 10."""
    moved = np.eye(4) + 10 * np.eye(4, k=3)
    parts = [Part(kinds[0], np.eye(4)), Part(kinds[1], moved)]
    return Abstraction([Box((1, 1, 1)), Box((2, 2, 2))], parts, 1.0, **labels)


@pytest.fixture
def archive(tmp_path):
    """Three small, labelled tables."""
    tables = load("procedural:3", "test", Reading(categories=["table"]), 300)
    np.savez(
        tmp_path / "a.npz",
        points=[table.points for table in tables],
        labels=[table.labels["semantic"] for table in tables],
        category=["psb_table", "psb_table", "desk"],
    )
    return str(tmp_path / "a.npz")


def test_parts_are_sampled_by_area():
    assert np.mean(surface_samples(two_cubes(), 5000)[:, 0] > 5) == pytest.approx(0.8, abs=0.02)


def test_the_truth_scores_one_and_unlabelled_points_do_not_count():
    labels = np.arange(2).repeat(20)
    truth = np.where(np.arange(40) % 5, 1 - labels, -1)
    points = np.random.default_rng(0).random((40, 3))
    cloud = Cloud(points, "", "", {"semantic": truth, "instance": truth, "kind": truth.clip(max=0)})
    result = two_cubes((0, 0), instance_labels=labels, semantic_labels=labels)
    scores = segmentation_scores(cloud, result)
    for key in ("semantic/mIoU", "semantic/NMI", "instance/mIoU", "instance/NMI", "count/linked"):
        assert scores[key] == pytest.approx(1)
    bare = segmentation_scores(replace(cloud, labels={}), result)
    assert set(bare) == {"semantic/DBI", "instance/DBI", "count/parts", "count/kinds"}


def test_a_table_holds_the_means_of_what_is_defined_beside_the_papers_figures():
    chairs = [{"chamfer/repeated": 0.001, "semantic/DBI": np.nan}, {"chamfer/repeated": 0.002}]
    text = " ".join(markdown({"chair": chairs, "cup": [{"semantic/DBI": 2.0}]}).split())
    assert "| chair | 2 | 1.50 (0.9) |" in text and "| chair | 2 | - |" in text
    assert "| cup | 1 | 2.000 |" in text and "Table IV" not in text


def test_the_network_gets_all_three_tables(archive, tmp_path, capsys):
    report = tmp_path / "new" / "scores.json"
    assert main(["evaluate", archive, "--method=network", "--every=2", f"--json={report}"]) == 0
    text = capsys.readouterr().out
    assert all(title in text for title in ("Table III", "Table IV", "Chamfer", "earth mover's"))
    shapes = json.loads(report.read_text())["shapes"]
    assert [shape["name"] for shape in shapes] == ["0", "2"]
    for name in ("instance", "semantic", "repeated"):
        assert 0 < shapes[0][f"chamfer/{name}"] < 0.02 and 0 < shapes[0][f"emd/{name}"] < 0.2
    assert shapes[0]["chamfer/instance"] != shapes[0]["chamfer/repeated"]
    assert f"{shapes[0]['semantic/mIoU']:.3f} (0.441)" in text


def test_the_default_method_gets_its_one_abstraction(archive, tmp_path):
    report = tmp_path / "scores.json"
    flags = ["--categories=desk", "--no-emd", "--max-parts=3", f"--json={report}"]
    assert main(["evaluate", archive, *flags]) == 0
    scores = json.loads(report.read_text())["means"]["desk"]
    assert [key for key in scores if key.startswith(("chamfer", "emd"))] == ["chamfer/repeated"]
    assert 1 <= scores["count/parts"] <= 3


def test_a_shape_that_fails_is_named_and_sets_the_exit_code(archive, monkeypatch, caplog):
    def refuse(*args):
        raise AissrError("it is flat")

    monkeypatch.setattr(pipeline, "run", refuse)
    assert main(["evaluate", archive, "--categories=desk"]) == 1
    assert "2 failed, and is not in the tables: it is flat" in caplog.text


def test_wrong_weights_stop_the_command(archive, capsys):
    assert main(["evaluate", archive, f"--weights={archive}"]) == 2
    assert "cannot load the weights" in capsys.readouterr().err
