import json
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import bpy
import pytest
from PIL import Image

from aissr import cli
from aissr.batch.options import parser, read_options
from aissr.engine.result.abstraction import Abstraction
from aissr.engine.settings import Settings


def run(*args, before="", after=""):
    script = f"import sys, aissr.cli\n{before}\ntry: sys.exit(aissr.cli.main())\nfinally: {after}0"
    return subprocess.run([sys.executable, "-c", script, *args], capture_output=True, text=True)


@pytest.mark.parametrize("args", [[], ["convert"], ["demo"]])
def test_help_loads_nothing_heavy(args):
    result = run(*args, "--help", after="print({'bpy', 'scipy', 'torch'} & set(sys.modules)); ")
    assert result.returncode == 0
    assert result.stdout.startswith("usage: aissr") and result.stdout.endswith("set()\n")


@pytest.mark.parametrize("args", [[], ["abstract"], ["convert"], ["train"]])
def test_a_wrong_call_exits_with_2(args):
    result = run(*args)
    assert result.returncode == 2 and "usage: aissr" in result.stderr


def test_a_missing_extra_is_named(tmp_path):
    (tmp_path / "a.obj").touch()
    convert = ["convert", tmp_path / "a.obj", "--out", tmp_path, "--scheduler", "unused"]
    for args, module, extra in (
        (["train", "--help"], "accelerate", "train"),
        (convert, "distributed", "cluster"),
    ):
        result = run(*args, before=f"sys.modules[{module!r}] = None")
        assert result.returncode == 2 and result.stderr.count("\n") == 1
        assert f"{module} is not installed" in result.stderr and f'".[{extra}]"' in result.stderr


def test_each_setting_has_a_flag_with_the_same_default():
    def settings(*flags):
        return read_options(parser().parse_args(["a.obj", "--out", "out", *flags])).settings

    assert settings() == Settings()
    assert all(f"--{f.name.replace('_', '-')}" in parser().format_help() for f in fields(Settings))
    flags = ["--max-parts=7", "--detail=.25", "--no-link-repeats", "--abstraction=instance"]
    assert settings(*flags) == Settings(
        max_parts=7, detail=0.25, link_repeats=False, abstraction="instance"
    )


def test_the_demo_writes_a_blend_of_linked_parts_and_a_picture(tmp_path):
    result = run("demo", "--out", tmp_path)
    assert result.returncode == 0 and str(tmp_path / "chair.png") in result.stdout
    assert Image.open(tmp_path / "chair.png").size == (800, 400)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "chair.blend"))
    meshes = [obj.data for obj in bpy.data.objects if obj.data]
    (entry,) = json.loads((tmp_path / "report.json").read_text())["files"]
    assert entry["parts"] == len(meshes) > len(set(meshes)) == entry["kinds"]


def test_the_demo_keeps_a_chair_that_is_not_its_own(tmp_path, capsys):
    (tmp_path / "chair.obj").write_text("mine")
    assert cli.main(["demo", "--out", str(tmp_path)]) == 2
    assert "choose another --out" in capsys.readouterr().err
    assert (tmp_path / "chair.obj").read_text() == "mine"


def test_the_manual_has_every_flag_and_its_json_example_loads():
    docs = Path(__file__).parents[1] / "docs"
    manual = (docs / "batch.md").read_text(encoding="utf-8")
    flags = set(re.findall(r"--[a-z][a-z-]+", parser().format_usage()))
    named = set(re.findall(r"`(--[a-z-]+)", manual))
    assert {flag for flag in flags if named.isdisjoint([flag, f"--no{flag[1:]}"])} == set()
    page = (docs / "json-format.md").read_text(encoding="utf-8")
    example = Abstraction.from_json(re.search("(?s)```json(.*?)```", page)[1])
    assert [part.mirrored for part in example.parts] == [False, False, True]
