"""Which build of torch suits a machine. `tools/dev.py` uses it too, so it needs no bpy."""

import platform
import subprocess
import sys
import sysconfig
from functools import cache
from typing import NamedTuple

from ...engine.errors import AissrError
from ...engine.ipc.child import NO_WINDOW

TORCH_INDEX = "https://download.pytorch.org/whl/"
TESTED_TORCH = "torch>=2.2.2,<2.14"  # pip takes the newest of these that the system can run


class Build(NamedTuple):
    name: str
    download: int  # roughly, in MB, with the other libraries
    disk: int  # roughly, in MB, at the peak of the installation
    index_url: str | None = None  # of torch; None is the user's usual index
    torch: str = TESTED_TORCH
    limits: tuple[str, ...] = ()  # further requirements


class Machine(NamedTuple):
    system: str  # as `platform.system` names it
    arm: bool = False  # whether this Python is built for ARM
    macos: int = 0  # the major version


class Nvidia(NamedTuple):
    driver: int  # the major version
    capability: float


def small_build(machine: Machine) -> Build:
    """The one without CUDA. Refuses a machine for which a library has no wheel."""
    if machine.system == "Darwin":
        if not machine.arm:
            return Build("Intel Mac", 220, 1400, torch="torch==2.2.2", limits=("numpy<2",))
        if machine.macos < 13:
            raise AissrError("on Apple silicon the engine needs macOS 13 or newer: update macOS")
        return Build("Apple silicon", 150, 1200)
    if machine.system not in ("Linux", "Windows"):
        raise AissrError(f"torch has no build for {machine.system}: use your own Python")
    if machine.arm:
        windows = machine.system == "Windows"
        advice = "use the x64 Blender" if windows else "compile it in your own Python"
        raise AissrError(f"the engine's ray tracer, embreex, has no build for ARM here: {advice}")
    if machine.system == "Windows":
        return Build("CPU", 200, 1100)
    return Build("CPU", 270, 1600, TORCH_INDEX + "cpu")  # PyPI's is a CUDA build


def gpu_build(machine: Machine, gpu: Nvidia | None) -> Build | None:
    if gpu and machine.system in ("Linux", "Windows") and not machine.arm:
        if gpu.driver >= 580 and gpu.capability >= 7.5:
            return Build("NVIDIA, CUDA 13", 3000, 9000, TORCH_INDEX + "cu130")
        if gpu.driver >= 528 and 5 <= gpu.capability < 10:
            return Build("NVIDIA, CUDA 12", 3500, 11000, TORCH_INDEX + "cu126")
    return None


def this_machines_build(device: str) -> Build:
    """The GPU build only for those who ask for it, since it is ten times as large."""
    machine = this_machine()
    return (gpu_build(machine, nvidia()) if device == "cuda" else None) or small_build(machine)


@cache
def this_machine() -> Machine:
    # On Windows, `platform.machine` names the processor even where an x64 Python is emulated.
    built_for = sysconfig.get_platform() if sys.platform == "win32" else platform.machine()
    arm = "arm" in built_for or "aarch" in built_for
    return Machine(platform.system(), arm, int(platform.mac_ver()[0].partition(".")[0] or 0))


@cache
def nvidia() -> Nvidia | None:
    query = ["nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"]
    try:
        answer = subprocess.check_output(query, text=True, timeout=5, creationflags=NO_WINDOW)
        driver, capability = answer.splitlines()[0].split(",")
        return Nvidia(int(driver.split(".")[0]), float(capability))
    except (OSError, subprocess.SubprocessError, IndexError, ValueError):
        return None


def size_text(megabytes: int) -> str:
    return f"{megabytes} MB" if megabytes < 1000 else f"{megabytes / 1000:.2g} GB"
