"""Find the private environment, and keep it working when Blender or the extension changes."""

import subprocess
import sys
from pathlib import Path

import bpy

from ...engine.errors import AissrError
from ...engine.ipc.child import NO_WINDOW
from ..store.preferences import PACKAGE
from . import builds
from .record import (
    has_gpu_build,
    python_in,
    python_version,
    read_record,
    requirements,
    write_record,
)

HOW = "press Set Up Engine, or run `blender --background --command aissr setup`"


class NeedsSetup(AissrError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"{reason}: {HOW}")
        self.reason = reason


def location() -> Path:
    try:
        return Path(bpy.utils.extension_path_user(PACKAGE)) / "engine"
    except ValueError as error:
        raise AissrError(
            "this Python has no torch, and only the installed extension can set up its own"
        ) from error


def ready_python() -> str:
    environment = location()
    record = read_record(environment)
    if not record:
        raise NeedsSetup("the engine is not set up")
    if not set(requirements()) <= set(record["requirements"]):
        raise NeedsSetup("this version of AISSR needs a newer engine")
    if not (Path(record["base"]).exists() and python_in(environment).exists()):
        if record["python"] != python_version():
            raise NeedsSetup("the engine was set up for another version of Blender")
        _attach(environment, record["requirements"])
    return str(python_in(environment))


def build_for(device: str, wheels: str = "") -> builds.Build:
    """What a set-up would install. Who has the GPU build keeps it, unless they choose the CPU."""
    if device == "auto" and has_gpu_build(location()):
        device = "cuda"
    try:
        return builds.this_machines_build(device)
    except AissrError:
        if wheels:  # which may hold a wheel that the user has compiled
            return builds.Build("this machine", 1, 1)
        raise


def gpu_offer() -> builds.Build | None:
    """The GPU build, if this machine has a card for it and the engine lacks it."""
    build = builds.gpu_build(builds.this_machine(), builds.nvidia())
    return build if build and not has_gpu_build(location()) else None


def _attach(environment: Path, installed: list[str]) -> None:
    """Blender has moved, but its Python is of the same version, so the libraries still fit."""
    try:
        for link in python_in(environment).parent.glob("python*"):
            link.unlink()
        command = [sys.executable, "-I", "-B", "-m", "venv", "--without-pip", str(environment)]
        subprocess.run(command, check=True, capture_output=True, creationflags=NO_WINDOW)
        write_record(environment, installed)
    except (OSError, subprocess.CalledProcessError) as error:
        raise NeedsSetup("the engine's Python is gone") from error
