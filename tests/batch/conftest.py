"""These tests run the real command, with a real Blender and the real engine."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import trimesh

AISSR = [sys.executable, "-c", "import sys, aissr.cli; sys.exit(aissr.cli.main())"]


class Command:
    """`aissr convert` in a folder that has a library, an output folder and temporary space."""

    def __init__(self, folder):
        self.folder, self.library, self.out = folder, folder / "library", folder / "out"
        self.temporary = folder / "temporary"
        self.library.mkdir()
        self.temporary.mkdir()
        self.program, self.started = AISSR, []

    def table(self, name, height=0.7):
        boxes = [trimesh.creation.box((1.2, 0.8, 0.06)).apply_translation((0, 0, height))]
        for x, y in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
            leg = trimesh.creation.box((0.08, 0.08, height))
            boxes.append(leg.apply_translation((0.5 * x, 0.3 * y, height / 2)))
        path = self.library / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = trimesh.util.concatenate(boxes).export(file_type=path.suffix[1:].lower())
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    def trap(self, name):
        """A glTF whose buffer is a pipe, on which Blender's importer hangs. Returns the pipe."""
        if not hasattr(os, "mkfifo"):
            pytest.skip("needs named pipes")
        files = trimesh.exchange.gltf.export_gltf(trimesh.creation.box(), merge_buffers=True)
        (self.library / name).write_bytes(files.pop("model.gltf"))
        os.mkfifo(pipe := self.library / next(iter(files)))
        return pipe

    def start(self, *args, inputs=("library",), out="out"):
        jobs = [] if {"--jobs", "--scheduler"} & set(args) else ["--jobs", "1"]
        process = subprocess.Popen(
            [*self.program, "convert", *inputs, "--out", out, "--method", "network", *jobs, *args],
            cwd=self.folder,
            env={**os.environ, "TMPDIR": str(self.temporary)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.started.append(process)
        return process

    def finish(self, process):
        stdout, stderr = process.communicate(timeout=900)
        assert "Traceback" not in stdout + stderr
        report = self.out / "report.json"
        entries = json.loads(report.read_text())["files"] if report.exists() else []
        files = {Path(e["input"]).as_posix().removeprefix("library/"): e for e in entries}
        status = {name: entry["status"] for name, entry in files.items()}
        return SimpleNamespace(
            code=process.returncode, stdout=stdout, stderr=stderr, files=files, status=status
        )

    def run(self, *args, **options):
        return self.finish(self.start(*args, **options))

    def outputs(self):
        files = (p.relative_to(self.out).as_posix() for p in self.out.rglob("*") if p.is_file())
        return {name for name in files if not name.startswith(".aissr/")}

    @staticmethod
    def wait_for(condition):
        deadline = time.monotonic() + 300
        while not (value := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return value

    def wait_until_caught(self, pipe):
        """Returns the pipe's other end, once the importer has opened it."""

        def other_end():
            try:
                return os.fdopen(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK), "wb")
            except OSError:
                return None

        return self.wait_for(other_end)

    def wait_until_gone(self, processes):
        def alive(process):
            try:
                return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
            except psutil.NoSuchProcess:
                return False

        self.wait_for(lambda: not any(map(alive, processes)))


@pytest.fixture
def command(tmp_path):
    command = Command(tmp_path)
    yield command
    for process in command.started:
        process.kill()
