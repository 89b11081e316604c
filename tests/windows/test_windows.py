"""What `tools/test_windows.py` runs under Wine, on the unzipped extension and with no bpy."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

import aissr
from aissr.aissr_blender.setup.builds import this_machines_build
from aissr.aissr_blender.setup.record import python_in, read_record
from aissr.engine.ipc.child import Child, Refusal, python_command

WHEELS = os.environ.get("AISSR_WINE_WHEELS")
pytestmark = pytest.mark.skipif(not WHEELS, reason="run tools/test_windows.py")

EXTENSION = Path(aissr.__file__).parent
HOME = EXTENSION.parents[1] / ".user/user_default/aissr"
PYTHON = str(python_in(HOME / "engine"))
SAVE_CHAIR = """
import numpy, trimesh
from aissr.engine.trial import chair
vertices, faces = chair()
numpy.savez("shape.npz", vertices=vertices, faces=faces)
for name in ("стул один.off", "椅子.off"):
    trimesh.Trimesh(vertices, faces).export(name)
"""


def start_set_up(wheels=WHEELS):
    child = Child(python_command(), "aissr_blender.setup.installer")
    child.send("install", target=HOME / "engine", build=this_machines_build("auto"), wheels=wheels)
    return child


def longest_path():
    return max(
        (str(Path(top, name)) for top, _, names in os.walk(HOME) for name in names),
        key=len,
        default="",
    )


def temporary_files():
    return set(Path(tempfile.gettempdir()).iterdir())


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="module")
def engine():
    """Sets the engine up, and gives the longest path at the start of each stage and at the end."""
    child, longest = start_set_up(), {}
    try:
        while not child.poll():
            if child.text not in longest:
                longest[child.text] = longest_path()
            time.sleep(0.1)
    finally:
        child.kill()
        print(child.log)
    return longest | {"Done": longest_path()}


@pytest.fixture(scope="module")
def models(engine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("мои модели")
    subprocess.run([PYTHON, "-B", "-c", SAVE_CHAIR], cwd=folder, check=True)
    return folder


def test_set_up_gives_an_engine_under_a_long_name_with_spaces_and_other_scripts(engine):
    user = Path.home().name
    assert len(user) >= 20 and " " in user and not user.isascii()
    assert HOME.is_relative_to(Path.home()) and read_record(HOME / "engine")
    assert [path.name for path in HOME.iterdir()] == ["engine"]


def test_no_path_is_too_long_during_or_after_set_up(engine):
    assert {"Installing", "Compiling", "Solving a test shape"} <= set(engine)
    print({stage: len(path) for stage, path in engine.items()})
    assert [path for path in engine.values() if len(path) > 259] == []
    assert max(len(top) for top, _, _ in os.walk(HOME)) <= 247


@pytest.mark.parametrize("stage", ["Preparing", "Installing"])
def test_a_cancelled_set_up_leaves_the_engine_and_nothing_else(engine, stage):
    before = temporary_files()
    child = start_set_up()
    wait_until(lambda: child.poll() or child.text == stage)
    time.sleep(1)
    child.release()
    child.process.wait(60)
    child.kill()
    assert [path.name for path in HOME.iterdir()] == ["engine"] and read_record(HOME / "engine")
    assert temporary_files() <= before


def test_a_missing_wheel_is_named(tmp_path):
    child = start_set_up(tmp_path)
    with pytest.raises(Refusal, match="has no wheel of torch"):
        child.wait(120)
    child.kill()


@pytest.mark.parametrize("ending", ["kill", "release"])
def test_the_worker_solves_and_leaves_nothing_behind(models, ending):
    before = temporary_files()
    worker = Child(python_command(PYTHON), "engine.worker")
    try:
        worker.send("start", device="auto")
        assert worker.wait(300)["device"] == "CPU"
        files = {"shape": models / "shape.npz", "result": worker.folder / "result.npz"}
        worker.send("solve", **files, settings={})
        wait_until(lambda: worker.poll() or worker.text or worker.progress)
        worker.cancel()
        worker.wait(300)
        worker.send("solve", **files, settings={})
        worker.wait(300)
        assert files["result"].stat().st_size

        # Blender can upgrade or remove the extension meanwhile.
        EXTENSION.rename(EXTENSION.with_name("moved")).rename(EXTENSION)
        if ending == "release":
            worker.release()
            worker.process.wait(60)
    finally:
        worker.kill()
    wait_until(lambda: temporary_files() <= before, 10)


def convert(folder, *arguments):
    command = [*python_command(PYTHON), "cli", "convert", *arguments, "--format", "json"]
    return subprocess.run([*command, "--jobs", "1"], cwd=folder, capture_output=True, timeout=600)


def test_a_batch_expands_a_pattern_and_outlasts_an_open_report(models):
    done = convert(models, "*.off", "--out", "части")
    assert done.returncode == 0, done.stderr
    for name in ("стул один", "椅子"):
        result = json.loads((models / "части" / f"{name}.json").read_bytes())
        assert result["fit"] > 0.95 and len(result["parts"]) > 1

    with (models / "части/report.json").open():
        done = convert(models, "*.off", "--out", "части")
    assert done.returncode == 1 and b"Traceback" not in done.stderr
    assert b"another program" in done.stdout + done.stderr
