"""What a batch keeps and names, with a stand-in for the conversion itself."""

import json
import shutil
from concurrent.futures import Future
from contextlib import nullcontext
from pathlib import Path

import pytest

from aissr.batch import command
from aissr.batch.converting.converter import Outcome
from aissr.batch.records.stamps import stamp


def copy(source, stem):
    future = Future()
    figures = {"parts": 1, "kinds": 1, "fit": 1.0}
    future.set_result(Outcome("", {".glb": source.read_bytes()}, figures, stamp(source)))
    return future


@pytest.fixture(autouse=True)
def stand_in(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(command, "_scheduler", lambda *_: nullcontext(copy))
    monkeypatch.setattr(command.signal, "signal", lambda *_: None)


def convert(folder, content, *options):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "model.obj").write_text(content)
    return command.main([folder, "--out", "out", *options])


def outputs():
    return {path.name: path.read_text() for path in Path("out").glob("*.glb")}


@pytest.mark.parametrize("options", [[], ["--overwrite"]])
def test_the_output_of_a_source_that_has_gone_is_not_overwritten(options):
    convert("usb1", "first")
    shutil.move("usb1", "away")
    assert convert("usb2", "second", *options) == 0
    assert outputs() == {"model.glb": "first", "model.obj.glb": "second"}
    assert convert("away", "first") == 0  # it has only moved, so the name is still its own
    assert json.loads(Path("out/report.json").read_text())["files"][0]["status"] == "skipped"
    convert("away", "edited")
    assert outputs() == {"model.glb": "edited", "model.obj.glb": "second"}


def test_a_name_is_free_once_its_source_and_its_outputs_have_gone():
    convert("usb1", "first")
    shutil.rmtree("usb1")
    Path("out/model.glb").unlink()
    convert("usb2", "second")
    assert outputs() == {"model.glb": "second"}


def test_a_report_that_is_open_elsewhere_costs_only_the_report(monkeypatch, capsys):
    def as_on_windows(path, target, replace=Path.replace):
        if target.name == "report.json":
            raise PermissionError(13, "Access is denied")
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        patch.setattr("aissr.batch.run.REPORT_SECONDS", -1)
        assert convert("usb", "first") == 1
    printed = capsys.readouterr()
    assert "1 done" in printed.out and "open in another program" in printed.err
    assert outputs() == {"model.glb": "first"} and convert("usb", "first") == 0
