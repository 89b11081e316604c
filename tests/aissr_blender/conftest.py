"""AISSR_TEST_PYTHON names the engine's Python, for a version of bpy that has no torch beside it."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

pytest.importorskip("bpy")

ROOT = Path(__file__).resolve().parents[2]
ENGINE_PYTHON = os.environ.get("AISSR_TEST_PYTHON", "")

# What `blender` runs before a test's own code.
PREAMBLE = """
import os, sys, time
import bpy, addon_utils
from pathlib import Path
repo = bpy.context.preferences.extensions.repos.find("User Default")
repo = bpy.context.preferences.extensions.repos[repo].module
bpy.ops.extensions.package_install_files(filepath={zip!r}, repo=repo, enable_on_install=True)
preferences = bpy.context.preferences.addons["bl_ext.user_default.aissr"].preferences
preferences.use_own_python, preferences.python = bool({python!r}), {python!r}
"""


@pytest.fixture(scope="session")
def extension_zip(tmp_path_factory):
    command = [sys.executable, ROOT / "tools" / "build_zip.py", tmp_path_factory.mktemp("dist")]
    return Path(subprocess.check_output(command, text=True).splitlines()[-1])


@pytest.fixture
def blender(extension_zip, tmp_path):
    """Run code in a new bpy process that has installed the zip, and return what it prints."""

    def run(code, **environment):
        script = PREAMBLE.format(zip=str(extension_zip), python=ENGINE_PYTHON)
        script += textwrap.dedent(code) + "\nsys.stdout.flush()\nos._exit(0)"
        environment = {
            **os.environ,
            "BLENDER_USER_RESOURCES": str(tmp_path / "user"),
            **environment,
        }
        (tmp_path / "user").mkdir(exist_ok=True)
        done = subprocess.run(
            [sys.executable, "-c", script],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
