"""Nothing is lost: real kills, hangs and crashes, and files that change between runs."""

import os
import signal

import psutil
import pytest
import trimesh

pytestmark = pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")


def test_a_rerun_redoes_only_what_has_changed(command):
    for name in ("same.stl", "touched.stl", "edited.stl", "output_deleted.stl"):
        command.table(name)
    box = trimesh.creation.box()
    for name, content in trimesh.exchange.gltf.export_gltf(box, merge_buffers=True).items():
        (command.library / name).write_bytes(content)
    first = command.run()
    assert set(first.status.values()) == {"done"}
    written = (command.out / "same.glb").stat().st_mtime_ns

    (command.library / "touched.stl").touch()
    old = (command.library / "edited.stl").stat()
    os.utime(command.table("edited.stl", 1.1), ns=(old.st_atime_ns, old.st_mtime_ns))
    (command.out / "output_deleted.glb").unlink()
    files = trimesh.exchange.gltf.export_gltf(box.apply_scale(2), merge_buffers=True)
    (command.library / "gltf_buffer.bin").write_bytes(files["gltf_buffer.bin"])
    command.table("new.stl")
    second = command.run()
    assert {name for name, status in second.status.items() if status == "skipped"} == {
        "same.stl",
        "touched.stl",
    }
    assert second.code == 0 and len(second.files) == 6
    assert second.files["same.stl"]["fit"] == first.files["same.stl"]["fit"]
    assert (command.out / "same.glb").stat().st_mtime_ns == written

    command.library.rename(command.folder / "moved")
    assert set(command.run(inputs=["moved"]).status.values()) == {"skipped"}
    third = command.run("--max-parts", "2", inputs=["moved"])
    assert {(e["status"], e["parts"] <= 2) for e in third.files.values()} == {("done", True)}
    added = command.run("--max-parts", "2", "--format", "json", inputs=["moved/same.stl"])
    assert added.status == {"moved/same.stl": "done"}


@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_stopped_batch_leaves_nothing_running_and_carries_on(command, stop):
    command.table("a.stl")
    pipe = command.trap("b.gltf")
    command.table("c.stl")
    process = command.start()
    with command.wait_until_caught(pipe):
        command.wait_for((command.out / "a.glb").exists)
        rival = command.run()  # which takes long enough for the first to finish with a.stl
        assert rival.code == 2 and "another aissr convert is writing" in rival.stderr
        children = psutil.Process(process.pid).children(recursive=True)
        assert len(children) == 2
        os.killpg(process.pid, getattr(signal, stop))
        stopped = command.finish(process)
        command.wait_until_gone(children)
    assert not list(command.temporary.iterdir())
    assert command.outputs() - {"report.json"} == {"a.glb"}
    if stop != "SIGKILL":
        assert stopped.code == 130 and stopped.status == {"a.stl": "done"}
        assert "2 left for the next run" in stopped.stdout

    (command.library / "b.gltf").unlink()
    assert command.run().status == {"a.stl": "skipped", "c.stl": "done"}


def test_a_file_that_hangs_the_importer_fails_alone(command):
    command.trap("a.gltf")
    command.table("b.stl")
    result = command.run("--timeout", "8")
    assert result.status == {"a.gltf": "failed", "b.stl": "done"}
    assert "still reading it at the --timeout" in result.files["a.gltf"]["message"]


def test_a_crash_in_the_importer_fails_one_file_and_a_dead_engine_is_replaced(command):
    command.table("a.stl")
    pipe = command.trap("b.gltf")
    command.table("c.stl")
    process = command.start()
    with command.wait_until_caught(pipe):
        children = psutil.Process(process.pid).children()
        engine, blender = sorted(
            children, key=lambda c: "batch.converting.solving" not in c.cmdline()
        )
        for child, has, lacks in ((engine, "libtorch", "/bpy/"), (blender, "/bpy/", "libtorch")):
            if hasattr(child, "memory_maps"):
                libraries = " ".join(part.path for part in child.memory_maps())
                assert has in libraries and lacks not in libraries
        engine.kill()
        command.wait_until_gone([engine])
        blender.send_signal(signal.SIGSEGV)
        result = command.finish(process)
    assert result.status == {"a.stl": "done", "b.gltf": "failed", "c.stl": "done"}
    assert "Blender crashed while reading it" in result.files["b.gltf"]["message"]


def test_inputs_and_the_users_own_files_are_never_replaced(command):
    sources = [command.table("table.glb"), command.table("desk.stl")]
    bystander = command.table("desk.glb")
    before = [path.read_bytes() for path in (*sources, bystander)]
    command.out = command.library

    result = command.run(inputs=sources, out="library")
    messages = [entry["message"] for entry in result.files.values()]
    assert "would overwrite an input" in messages[0] and "--overwrite" in messages[1]
    assert result.code == 1 and before == [path.read_bytes() for path in (*sources, bystander)]

    result = command.run("--overwrite", inputs=sources, out="library")
    assert list(result.status.values()) == ["failed", "done"]
    assert sources[0].read_bytes() == before[0] and bystander.read_bytes() != before[2]


def test_an_edited_output_is_kept_until_overwriting_is_asked_for(command):
    command.table("table.stl")
    command.run()
    for name in ("table.glb", "report.json"):
        (command.out / name).write_text("edited")
    assert "kept the edited table.glb" in command.run().files["table.stl"]["message"]
    assert command.run("--max-parts", "3").status == {"table.stl": "failed"}
    assert (command.out / "table.glb").read_text() == "edited"
    assert command.run("--overwrite").status == {"table.stl": "done"}
    assert (command.out / "table.glb").read_bytes().startswith(b"glTF")


def test_a_later_batch_does_not_take_an_earlier_inputs_output(command):
    command.table("a/table.stl")
    command.table("b/table.stl", 1.2)
    command.run(inputs=["library/a"])
    first = (command.out / "table.glb").read_bytes()
    assert command.run(inputs=["library/b"]).files["b/table.stl"]["outputs"] == ["table.stl.glb"]
    assert (command.out / "table.glb").read_bytes() == first
    assert command.run(inputs=["library/b"]).status == {"b/table.stl": "skipped"}
