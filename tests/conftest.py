"""Tests run in the real bpy, away from the user's own Blender settings."""

import atexit
import os
import sys
import tempfile
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"

_user_folder = tempfile.TemporaryDirectory(prefix="aissr-tests-")
os.environ["BLENDER_USER_RESOURCES"] = _user_folder.name  # read when bpy is first imported


def pytest_sessionfinish(exitstatus):
    """bpy 4.5 can hang while Python shuts down, so the process ends just before that."""

    def leave():
        _user_folder.cleanup()
        sys.stdout.flush()
        os._exit(exitstatus)

    if (bpy := sys.modules.get("bpy")) and bpy.app.version < (5, 0):
        atexit.register(leave)


@pytest.fixture(scope="session")
def shared():
    """The folder of real meshes and data beside the checkout."""
    if not (SHARED / "meshes").is_dir():
        pytest.skip("needs the sample files in ../shared")
    return SHARED


@pytest.fixture(autouse=True)
def fresh_scene():
    """Every test starts in an empty file, once any test module has imported bpy."""
    if bpy := sys.modules.get("bpy"):
        bpy.ops.wm.read_homefile(use_empty=True)


@pytest.fixture(scope="session")
def _disabled_at_the_end():
    yield
    import addon_utils

    addon_utils.disable("aissr", default_set=True)


@pytest.fixture
def addon(_disabled_at_the_end):
    """The add-on is enabled, and this is its preferences. Its worker stays warm between tests."""
    import bpy  # noqa: I001 (it brings addon_utils)
    import addon_utils

    if "aissr" not in bpy.context.preferences.addons:
        addon_utils.enable("aissr", default_set=True, persistent=True)
    preferences = bpy.context.preferences.addons["aissr"].preferences
    python = os.environ.get("AISSR_TEST_PYTHON", "")
    preferences.use_own_python, preferences.python = bool(python), python
    preferences.device = "auto"
    return preferences
