"""A real Dask scheduler and workers on loopback."""

import os
import signal

import psutil
import pytest
import trimesh

distributed = pytest.importorskip("distributed")
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(n_workers=2, **LOOPBACK) as cluster:
        yield cluster


def children(cluster):
    workers = [psutil.Process(nanny.pid) for nanny in cluster.workers.values() if nanny.pid]
    return [child for worker in workers for child in worker.children()]


def test_a_cluster_gives_the_same_results_as_local_processes(command, cluster):
    for index in range(3):
        command.table(f"table{index}.stl", 0.5 + index / 4)
    (command.library / "empty.obj").touch()

    result = command.run("--scheduler", cluster.scheduler_address, "--format", "json")

    assert result.code == 1 and list(result.status.values()) == ["failed", "done", "done", "done"]
    assert not children(cluster)
    assert command.run("--format", "json").stdout.startswith("0 done, 3 skipped, 1 failed")
    command.run("--format", "json", "--jobs", "3", out="local")
    for name in command.outputs() - {"report.json"}:
        assert (command.out / name).read_bytes() == (command.folder / "local" / name).read_bytes()


def test_the_file_of_a_worker_that_dies_is_done_by_another(command, cluster):
    pipe = command.trap("a.gltf")
    process = command.start("--scheduler", cluster.scheduler_address)
    with command.wait_until_caught(pipe):
        orphans = children(cluster)
        pipe.unlink()
        files = trimesh.exchange.gltf.export_gltf(trimesh.creation.box(), merge_buffers=True)
        pipe.write_bytes(files[pipe.name])
        orphans[0].parent().kill()
        command.wait_until_gone(orphans)
    assert command.finish(process).status == {"a.gltf": "done"}


def test_ctrl_c_ends_the_work_on_the_cluster(command, cluster):
    pipe = command.trap("a.gltf")
    process = command.start("--scheduler", cluster.scheduler_address)
    with command.wait_until_caught(pipe):
        working = children(cluster)
        os.killpg(process.pid, signal.SIGINT)
        assert command.finish(process).code == 130
        command.wait_until_gone(working)


def test_a_batch_stops_with_a_message_when_its_scheduler_goes(command):
    command.table("table.stl")
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as doomed:
        process = command.start("--scheduler", doomed.scheduler_address)
        command.wait_for(lambda: doomed.scheduler.tasks)
    result = command.finish(process)
    assert "Waiting for workers" in result.stdout
    assert result.code == 2 and "run again to carry on" in result.stderr


def test_a_malformed_address_is_a_wrong_call(command):
    command.table("table.stl")
    result = command.run("--scheduler", "no-such-protocol://")
    assert result.code == 2 and "tcp://HOST:8786" in result.stderr
