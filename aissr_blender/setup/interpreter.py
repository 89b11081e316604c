"""Which Python runs the engine."""

import shutil
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import bpy

from ...engine.errors import AissrError
from ..store.preferences import preferences
from . import environment
from .record import python_in


def engine_python() -> str:
    """The path of a Python that has the engine's libraries. Refuses if there is none yet.

    It is the user's own if they ask for that, else the running one if that has torch, else the
    private environment's.
    """
    chosen = preferences()
    if chosen.use_own_python:
        return _own_python(chosen.python)
    if running_python_has_torch():
        return sys.executable
    return environment.ready_python()


def uses_private_environment() -> bool:
    return not preferences().use_own_python and not running_python_has_torch()


def is_ready() -> bool:
    try:
        return bool(engine_python())
    except AissrError:
        return False


@cache
def running_python_has_torch() -> bool:
    """Another extension's torch does not count, because a child process would not find it."""
    spec = find_spec("torch")
    if not spec or not spec.origin or not find_spec("scipy"):
        return False
    extensions = bpy.utils.user_resource("EXTENSIONS")
    return not (extensions and Path(spec.origin).is_relative_to(extensions))


def _own_python(text: str) -> str:
    if not text.strip():
        raise AissrError("choose your Python in the add-on's preferences")
    path = Path(bpy.path.abspath(text.strip().strip('"'))).expanduser()
    # It may be the program, its name on the PATH, or the folder of a venv or a conda environment.
    for candidate in (path, python_in(path), path / "python.exe"):
        if found := shutil.which(str(candidate)):
            return str(Path(found).absolute())
    raise AissrError(f"there is no Python at {path}: correct it in the add-on's preferences")
