"""`aissr convert` over an output folder of version 0.1."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from aissr import Abstraction

from .common import CONVERT, LIBRARY, STORED, run, table

pytest.importorskip("bpy")


def restore(library):
    """Copy the stored batch here, as a run over the folder `library` left it."""
    shutil.copytree(STORED / "batch", ".", dirs_exist_ok=True)
    with closing(sqlite3.connect("parts/.aissr/ledger.sqlite")) as ledger, ledger:
        ledger.execute(
            "UPDATE results SET input = CAST(replace(input, ?, ?) AS BLOB)",
            (f"{LIBRARY}/", f"{Path(library).resolve()}{os.sep}"),
        )


def outputs():
    files = (path for path in Path("parts").rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if ".aissr" not in path.parts}


def entries():
    report = Path("parts/report.json")
    return {Path(entry["input"]).stem: entry for entry in json.loads(report.read_text())["files"]}


def width(path):
    meshes = Abstraction.from_json(Path(path).read_bytes()).meshes()
    return 2 * max(vertices[:, 0].max() for vertices, _ in meshes)


def test_a_rerun_redoes_what_it_must_and_loses_nothing():
    restore("library")
    table().apply_scale(10).export("library/changed.stl")
    table().export("library/new.stl")
    Path("library/removed.stl").unlink()
    Path("parts/missing.json").unlink()
    Path("parts/edited.json").write_text("my edit")
    Path("parts/new.json").write_text("my own file")
    before, then = outputs(), entries()

    assert run(CONVERT) == 1

    after, now = outputs(), entries()
    assert after.keys() >= before.keys()
    for path in before:
        if path.parts[1].startswith(("edited", "removed", "new")):
            assert after[path] == before[path], path
    assert now["changed"]["status"] == now["missing"]["status"] == "done"
    assert now["broken"]["status"] == "failed"
    assert "edited.json" in now["edited"]["message"]
    assert now["same"]["status"] in ("skipped", "done")  # a changed engine redoes it
    for name in ("same", "changed", "missing"):
        assert {f"{name}.json", f"{name}.urdf"} <= set(now[name]["outputs"])
        assert now[name].keys() >= then[name].keys()
    assert width("parts/changed.json") > 8
    assert 0.7 < width("parts/missing.json") < 1.5


def test_a_moved_library_keeps_its_names():
    restore("elsewhere")
    for path in Path("library").iterdir():
        if path.name != "same.stl":
            path.unlink()
    assert run(CONVERT) == 0
    assert "same.json" in entries()["same"]["outputs"]


def test_another_input_of_the_same_name_replaces_no_output():
    restore("library")
    Path("other").mkdir()
    table().export("other/same.stl")
    before = outputs()
    del before[Path("parts/report.json")]
    assert run(CONVERT.replace("library", "other")) == 0
    assert outputs().items() >= before.items()
    assert Path("parts/same.stl.json").exists()


def test_a_report_has_the_fields_of_the_sample(samples):
    table().export("table.obj")
    assert run("aissr convert table.obj --out parts --format json --jobs 1") == 0
    now, then = (json.loads((p / "report.json").read_text()) for p in (Path("parts"), samples))
    assert now.keys() >= then.keys()
    [new], [old] = now["files"], then["files"]
    assert new["seconds"] > 0
    assert new["fit"] == pytest.approx(old["fit"], abs=0.02)
    for name in old.keys() - {"seconds", "fit"}:
        assert new[name] == old[name], name
