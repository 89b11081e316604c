"""`blender --background --command aissr`. Set AISSR_BLENDER to an executable to test that too."""

import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).resolve().parents[2]
IN_BPY = """
import sys
from aissr.aissr_blender import command
command.register()
code = command.main(sys.argv[1:])
command.unregister()
sys.exit(code if "torch" not in sys.modules else 99)
"""


@pytest.fixture(scope="module", params=["bpy", "executable"])
def program(request, tmp_path_factory):
    if request.param == "bpy":
        yield [sys.executable, "-c", IN_BPY]
        return
    if not (blender := os.environ.get("AISSR_BLENDER")):
        pytest.skip("set AISSR_BLENDER to a Blender executable")
    folder = tmp_path_factory.mktemp("blender")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BLENDER_USER_RESOURCES", str(folder / "user"))
        subprocess.run([sys.executable, ROOT / "tools" / "build_zip.py", folder], check=True)
        install = ["extension", "install-file", "-r", "user_default", "-e", *folder.glob("*.zip")]
        subprocess.run([blender, "--command", *install], check=True)
        yield [blender, "--background", "--command", "aissr"]


@pytest.fixture
def blender(command, program):
    command.program = program
    return command


def test_converts_and_gives_the_exit_code(blender):
    for name in ("table.obj", "стол.off", "desk.GLB"):
        blender.table(name)
    (blender.library / "empty.stl").touch()
    formats = [f"--format={name}" for name in ("glb", "blend", "json", "obj", "fbx")]

    result = blender.run("--python", sys.executable, "--preview", *formats)

    assert result.code == 1 and "3 done, 0 skipped, 1 failed" in result.stdout
    suffixes = ("glb", "blend", "json", "obj", "mtl", "fbx", "png")
    files = {f"{stem}.{suffix}" for stem in ("table", "стол", "desk") for suffix in suffixes}
    assert blender.outputs() == files | {"report.json", "index.html"}
    again = blender.run("--python", sys.executable, inputs=["library/table.obj"])
    assert again.code == 0 and again.status == {"table.obj": "skipped"}


def test_gives_help_and_refuses_a_wrong_call(blender):
    assert "--each-object" in blender.run("--help").stdout
    assert blender.run("--no-such-flag").code == 2
    assert blender.run("--python", sys.executable, inputs=["absent.obj"]).code == 2
    assert blender.run("--python", "absent").code == 2


@pytest.mark.parametrize("stop", ["terminate", "kill"])
def test_the_batch_ends_with_blender_and_keeps_what_was_done(blender, stop):
    blender.table("a.stl")
    pipe = blender.trap("b.gltf")
    process = blender.start("--python", sys.executable)
    with blender.wait_until_caught(pipe):
        blender.wait_for((blender.out / "a.glb").exists)
        children = psutil.Process(process.pid).children(recursive=True)
        getattr(process, stop)()
        blender.wait_until_gone(children)
    assert len(children) >= 3
    (blender.library / "b.gltf").unlink()
    assert blender.run("--python", sys.executable).stdout.count("0 failed") == 1
    assert blender.outputs() == {"a.glb", "report.json"}
