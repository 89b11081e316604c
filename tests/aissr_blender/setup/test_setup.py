"""Set-up with the real pip, from small stand-in wheels that point at this Python's libraries."""

import os
import re
import shutil
import sys
import threading
import time
import tomllib
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path

import pytest

PROJECT = tomllib.loads((Path(__file__).resolve().parents[3] / "pyproject.toml").read_text())
NAMES = [re.match(r"[\w-]+", line)[0] for line in PROJECT["project"]["dependencies"]]
LIBRARIES = [folder for folder in sys.path if folder.endswith("site-packages")]
needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="borrows this Python's torch")

IMPORTS = """
        sys.modules["torch"] = None  # as in Blender's own Python
        preferences.use_own_python = False
        from bl_ext.user_default.aissr.aissr_blender.command import main
        from bl_ext.user_default.aissr.aissr_blender.setup.interpreter import engine_python
        from bl_ext.user_default.aissr.aissr_blender.setup import builds, environment, installation
        home = environment.location().parent

        def refusal(call):
            try:
                call()
            except (ValueError, RuntimeError) as error:
                return str(error)
"""


def write_wheel(folder, name, version=None):
    version = version or ("2.9" if name == "torch" else "99")
    folder.mkdir(exist_ok=True, parents=True)
    name = name.replace("-", "_")
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.pth", "\n".join(LIBRARIES))
        wheel.writestr(f"{name}.bin", bytes(600_000))  # pip shows no progress for a small file
        info = f"{name}-{version}.dist-info"
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.fixture
def wheels(tmp_path):
    for name in NAMES:
        write_wheel(tmp_path / "my wheels", name)
    return tmp_path / "my wheels"


class Unhurried(SimpleHTTPRequestHandler):
    def do_GET(self):
        time.sleep(0.03)  # so that there is progress to see
        super().do_GET()

    def end_headers(self):
        if self.path.endswith(".whl"):
            self.send_header("Cache-Control", "max-age=365000000, immutable")  # as PyPI does
        super().end_headers()


@pytest.fixture
def index(tmp_path):
    """A package index on loopback, and beside it one of torch's with an older version."""
    for name in NAMES:
        write_wheel(tmp_path / "served" / "default" / name, name)
    write_wheel(tmp_path / "served" / "torch" / "torch", "torch", "2.8+cpu")
    write_wheel(tmp_path / "served" / "torch" / "torch", "torch", "99+cpu")  # not yet tested
    handler = partial(Unhurried, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@needs_torch
def test_set_up_from_wheels_gives_an_engine_that_outlasts_upgrades(blender, wheels, extension_zip):
    output = blender(f"""{IMPORTS}
        assert "not set up" in refusal(bpy.ops.aissr.abstract_selected)
        assert main(["setup", "--wheels", {str(wheels)!r}]) == 0
        assert [path.name for path in home.iterdir()] == ["engine"]
        python = engine_python()
        assert Path(python).is_relative_to(os.environ["BLENDER_USER_RESOURCES"])
        assert main(["setup"]) == 0

        # Blender is replaced by one with the same version of Python.
        Path(python).unlink()
        assert engine_python() == python
        bpy.ops.aissr.abstract_selected(method="network")

        # Or with another, and then the extension by one that needs more libraries.
        record = home / "engine" / "aissr-engine.json"
        good = record.read_text()
        record.write_text(good.replace('"base": "', '"base": "gone').replace('"3.', '"2.'))
        assert "another version of Blender" in refusal(engine_python)
        record.write_text(good.replace("scipy", "other"))
        assert "needs a newer engine" in refusal(engine_python)

        record.write_text(good)
        bpy.ops.extensions.package_install_files(filepath={str(extension_zip)!r}, repo=repo)
        from bl_ext.user_default.aissr.aissr_blender.setup import interpreter
        assert interpreter.engine_python is not engine_python
        assert interpreter.engine_python() == python
    """)
    assert "% Solving a test shape" in output and "already set up" in output


def test_a_set_up_that_is_refused_fails_or_is_cancelled_leaves_nothing(blender, wheels):
    shutil.move(next(wheels.glob("scipy*")), wheels.parent / "scipy")
    blender(f"""{IMPORTS}
        import shutil
        bpy.context.preferences.system.use_online_access = False
        assert "online access is off" in refusal(bpy.ops.aissr.set_up_engine)
        preferences.wheels = "."
        assert "no wheels" in refusal(bpy.ops.aissr.set_up_engine)

        (home / "unfinished-earlier").mkdir(parents=True)
        preferences.wheels = {str(wheels)!r}
        assert "has no wheel of scipy" in refusal(bpy.ops.aissr.set_up_engine)
        assert not any(home.iterdir())

        shutil.move("scipy", Path(preferences.wheels, "scipy-99-py3-none-any.whl"))
        work = installation.Installation(builds.this_machines_build("cpu"), preferences.wheels)
        while not work.progress:
            assert not work.poll()
        assert any(home.iterdir())
        work.cancel()
        work._child.process.wait()
        assert not any(home.iterdir()) and not work._child.folder.exists()
    """)


@needs_torch
def test_a_download_takes_a_tested_torch_from_its_own_index_and_outlasts_a_failure(
    blender, index, tmp_path
):
    (tmp_path / "served/default/scipy").rename(tmp_path / "scipy")
    only_ours = {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": f"{index}/default"}
    only_ours |= {"PIP_FIND_LINKS": "", "PIP_EXTRA_INDEX_URL": "", "no_proxy": "127.0.0.1"}
    only_ours |= {"PIP_TRUSTED_HOST": "127.0.0.1"}  # or pip caches only HTTPS
    code = f"""{IMPORTS}
        bpy.context.preferences.system.use_online_access = True
        build = builds.Build("Test", 1, 1, "{index}/torch")
        assert "no build of scipy" in refusal(installation.Installation(build).wait)
        (kept,) = home.glob("downloads/*/torch-2.8+cpu-*.whl")

        Path("scipy").rename("served/default/scipy")
        for name, pattern in (("torch", "torch/torch/*2.8*"), ("embreex", "default/embreex/*")):
            (served,) = Path("served").glob(pattern)
            served.rename(name)
            served.write_bytes(b"not fetched again")
        work, texts = installation.Installation(build), set()
        work.wait(lambda: texts.add(work.text))
        assert any(text.startswith("Downloading: ") for text in texts)
        assert [path.name for path in home.rglob("torch-*")] == ["torch-2.8+cpu.dist-info"]
        assert not kept.exists()

        Path("embreex").replace(served)
        installation.Installation(builds.Build("Test", 1, 1), download="fetched").wait()
        assert len(list(Path("fetched").iterdir())) == {len(NAMES)}
        assert [path.name for path in home.iterdir()] == ["engine"]
    """
    blender(code, **only_ours)


def test_the_gpu_build_is_offered_after_the_small_one_and_then_kept(blender):
    blender(f"""{IMPORTS}
        builds.this_machine = lambda: builds.Machine("Linux")
        builds.nvidia = lambda: builds.Nvidia(581, 8.6)
        gpu = environment.gpu_offer()
        assert environment.build_for("auto").name == "CPU" and environment.build_for("cuda") == gpu

        from types import SimpleNamespace as Namespace
        from unittest.mock import MagicMock
        from bl_ext.user_default.aissr.aissr_blender import ui
        from bl_ext.user_default.aissr.aissr_blender.setup import client, interpreter
        interpreter.engine_python = lambda: "python"
        description = dict(torch="2.13", device="CPU", problem="", reason="the GPU is slower")
        client.current = Namespace(key=("python", "auto"), fault="", description=description)
        layout, context = MagicMock(), MagicMock()
        context.region.width, context.preferences.system.ui_scale = 2000, 1
        ui.engine.draw_description(layout, context)
        for text in ("The GPU is slower", "about 3 GB to download", "Get GPU Build"):
            assert text in str(layout.mock_calls)

        layout, ui.engine.status.setup_note = MagicMock(), "It failed"
        ui.engine.draw_preferences(layout, context)
        assert str(layout.mock_calls).count("It failed") == 1
        client.current = None

        library = home / "engine/lib/python3.11/site-packages/torch/lib/libtorch_cuda.so"
        library.parent.mkdir(parents=True)
        library.touch()
        assert not environment.gpu_offer()
        assert environment.build_for("auto") == gpu and environment.build_for("cpu").name == "CPU"

        builds.this_machine = lambda: builds.Machine("Linux", arm=True)
        assert "no build for ARM" in refusal(bpy.ops.aissr.set_up_engine)
    """)
