"""Which build of torch suits a machine."""

import platform
import subprocess
from functools import cache
from typing import NamedTuple

from ...engine.errors import AissrError
from ...engine.ipc.child import NO_WINDOW

TORCH_INDEX = "https://download.pytorch.org/whl/"


class Build(NamedTuple):
    name: str
    download: int  # roughly, in MB, with the other libraries
    disk: int  # roughly, in MB, at the peak of the installation
    index_url: str | None = None  # None is pip's default
    limits: tuple[str, ...] = ()  # further requirements


class Nvidia(NamedTuple):
    driver: int  # the major version
    capability: float


def choose_build(system: str, machine: str, gpu: Nvidia | None, device: str = "auto") -> Build:
    """`system` and `machine` are as the `platform` module names them."""
    machine = machine.lower()
    if system == "Darwin":
        if machine == "arm64":
            return Build("Apple silicon", 150, 1200)
        return Build("Intel Mac", 220, 1400, limits=("torch==2.2.2", "numpy<2"))
    if system not in ("Linux", "Windows"):
        raise AissrError(f"torch has no build for {system}: use your own Python")
    if gpu and device in ("auto", "cuda") and machine in ("x86_64", "amd64"):
        if gpu.driver >= 580 and gpu.capability >= 7.5:
            return Build("NVIDIA, CUDA 13", 3000, 9000, TORCH_INDEX + "cu130")
        if gpu.driver >= 528 and 5 <= gpu.capability < 10:
            return Build("NVIDIA, CUDA 12", 3500, 11000, TORCH_INDEX + "cu126")
    return Build("CPU", 270, 1600, TORCH_INDEX + "cpu")


def this_machines_build(device: str) -> Build:
    return choose_build(platform.system(), platform.machine(), _nvidia(), device)


def size_text(megabytes: int) -> str:
    return f"{megabytes} MB" if megabytes < 1000 else f"{megabytes / 1000:.2g} GB"


@cache
def _nvidia() -> Nvidia | None:
    query = ["nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"]
    try:
        answer = subprocess.check_output(query, text=True, timeout=5, creationflags=NO_WINDOW)
        driver, capability = answer.splitlines()[0].split(",")
        return Nvidia(int(driver.split(".")[0]), float(capability))
    except (OSError, subprocess.SubprocessError, IndexError, ValueError):
        return None
