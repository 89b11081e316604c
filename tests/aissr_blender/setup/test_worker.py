"""The worker process, through its client."""

import signal
import subprocess
import sys
import time

import bpy
import pytest

from aissr.aissr_blender.build.abstracting import Abstracting
from aissr.aissr_blender.setup import client
from aissr.aissr_blender.ui.status import status
from aissr.engine.errors import describe
from aissr.engine.settings import Settings

from ..scenes import results, table_mesh

pytestmark = pytest.mark.usefixtures("addon")


def run_in_the_worker(method="network"):
    table = bpy.data.objects.get("Table") or table_mesh()
    run = Abstracting([(table.name, [table])], Settings(method=method), [], False, [])
    while not (client.current and client.current.busy and not client.current.cancelled_at):
        assert not run.poll(), run.fault
        time.sleep(0.002)
    return run


def test_the_worker_stays_warm_reports_progress_and_describes_itself():
    run_in_the_worker().wait()
    worker = client.current
    run, seen = run_in_the_worker("refined"), []
    while not run.poll():
        seen.append(run.progress)
        time.sleep(0.001)
    assert client.current is worker and run.solved[0].parts
    assert seen == sorted(seen) and seen[-1] > seen[0]
    assert worker.description["torch"][0].isdigit() and worker.description["device"]


def test_measure_again_forgets_the_timings_and_restarts_the_engine(tmp_path):
    run_in_the_worker().wait()
    (tmp_path / "devices.json").touch()
    client.current.description["memory"] = str(tmp_path / "devices.json")
    bpy.ops.aissr.measure_devices()
    assert not client.current and not any(tmp_path.iterdir())


def test_after_a_cancel_the_next_run_gets_its_own_answer():
    run_in_the_worker("refined").cancel()
    bpy.data.objects["Table"].location.x = 100
    bpy.ops.aissr.abstract_selected()
    assert results()[0].aissr.root.location.x == pytest.approx(100, abs=1)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_a_worker_that_ignores_a_cancel_is_replaced():
    run = run_in_the_worker("refined")
    frozen = client.current
    frozen.child.process.send_signal(signal.SIGSTOP)
    run.cancel()
    assert bpy.ops.aissr.abstract_selected() == {"FINISHED"}
    assert not frozen.child.alive


def test_opening_another_file_cancels_the_run():
    status.run = run_in_the_worker()
    bpy.ops.wm.read_homefile(use_empty=True)
    assert status.run is None and client.current.cancelled_at


def test_a_worker_that_dies_gives_one_message_and_the_next_run_works():
    run = run_in_the_worker("refined")
    worker = client.current
    worker.child.process.kill()
    run.wait()
    assert run.fault.startswith("the engine stopped") and not worker.child.folder.exists()
    assert bpy.ops.aissr.abstract_selected() == {"FINISHED"}


def test_bad_weights_are_named(tmp_path):
    table_mesh()
    with pytest.raises(RuntimeError, match=r"missing\.safetensors"):
        bpy.ops.aissr.abstract_selected(weights=str(tmp_path / "missing.safetensors"))


def test_running_out_of_memory_is_explained():
    assert "GPU ran out" in describe(RuntimeError("CUDA out of memory. Tried to allocate 2 GiB"))
    assert "GPU ran out" in describe(RuntimeError("MPS backend out of memory"))
    assert "computer ran out" in describe(MemoryError())


def test_a_python_that_does_not_exist_is_named(addon):
    table_mesh()
    addon.use_own_python, addon.python = True, "/no/such/python"
    with pytest.raises(RuntimeError, match="no Python at"):
        bpy.ops.aissr.abstract_selected()


def test_a_python_without_the_libraries_is_explained(addon, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    table_mesh()
    addon.use_own_python, addon.python = True, str(tmp_path)
    with pytest.raises(RuntimeError, match="Python has no numpy"):
        bpy.ops.aissr.abstract_selected()
