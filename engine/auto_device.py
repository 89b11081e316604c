"""What the device "auto" means: the quicker one, measured once for each method and remembered."""

import json
import os
import platform
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import torch

from .device import choose_device, device_name
from .errors import AissrError, describe
from .settings import Settings
from .timing import Choice, compare

T = TypeVar("T")
Tick = Callable[[], None]

_choices: dict[tuple[str, int], Choice] = {}  # by method and shapes at a time


def on_quicker_device(
    job: Callable[[Settings], T], settings: Settings, tick: Tick = lambda: None, shapes: int = 1
) -> T:
    """Call `job` with a named device. If "auto" took a GPU and that fails, the CPU takes over."""
    if settings.device != "auto":
        return job(settings)
    device = choose(settings.method, tick, shapes).device
    if device == "cpu":
        return job(replace(settings, device="cpu"))
    try:
        return job(replace(settings, device=device))
    except (RuntimeError, TypeError) as error:  # what torch raises
        cause = describe(error)
    result = job(replace(settings, device="cpu"))  # if this fails too, the GPU is not to blame
    _choices[settings.method, shapes] = Choice("cpu", f"the GPU failed ({cause})")
    return result


def choose(method: str, tick: Tick = lambda: None, shapes: int = 1) -> Choice:
    """`tick` is called often during a measurement, and may raise to cancel it."""
    if (method, shapes) not in _choices:
        try:
            _choices[method, shapes] = _recall_or_measure(method, tick, shapes)
        except (AissrError, RuntimeError, TimeoutError) as error:
            reason = f"the GPU could not be measured ({describe(error)})"
            _choices[method, shapes] = Choice("cpu", reason)
    return _choices[method, shapes]


def memory_file() -> Path:
    if sys.platform == "win32":
        cache = os.environ.get("LOCALAPPDATA") or "~/AppData/Local"
    elif sys.platform == "darwin":
        cache = "~/Library/Caches"
    else:
        cache = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(cache).expanduser() / "aissr" / "devices.json"


def _recall_or_measure(method: str, tick: Tick, shapes: int) -> Choice:
    gpu = choose_device()
    if gpu.type == "cpu":
        return Choice("cpu")
    # With the host, since the machines of a cluster may share a home folder.
    key = f"{platform.node()}, {device_name(gpu)}, torch {torch.__version__}, {method} x{shapes}"
    file = memory_file()
    with _alone(file.with_name(f"{platform.node()}.lock"), tick):
        if (choice := _read(file).get(key)) and choice.device in ("cpu", gpu.type):
            return choice
        choice = compare(method, gpu.type, shapes, tick)
        with suppress(OSError):
            file.write_text(json.dumps(_read(file) | {key: choice}, indent=1), encoding="utf-8")
    return choice


def _read(file: Path) -> dict[str, Choice]:
    try:
        return {key: Choice(*value) for key, value in json.loads(file.read_bytes()).items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


@contextmanager
def _alone(file: Path, tick: Tick) -> Iterator[None]:
    """A batch's processes start together, and would spoil each other's timings."""
    from filelock import FileLock, Timeout  # comes with torch

    lock = FileLock(file)
    with suppress(OSError, NotImplementedError):  # where the folder takes no lock, go on without
        file.parent.mkdir(parents=True, exist_ok=True)
        while not lock.is_locked:
            tick()
            with suppress(Timeout):
                lock.acquire(timeout=0.1)
    try:
        yield
    finally:
        lock.release()
