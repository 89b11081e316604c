"""The engine as a child process that stays warm: `python -m engine.worker FOLDER '"auto"'`.

The parent never has to block. It writes short lines to stdin (a request as JSON, or "cancel"), and
polls FOLDER for lines of JSON that are added to `events`. Arrays travel as files in that folder.
The process ends when stdin closes, so it ends with its parent, however that ends.
"""

import gc
import json
import os
import queue
import shutil
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .errors import AissrError
from .settings import Settings

EVENTS, INPUT, OUTPUT = "events", "input.npz", "output.npz"
CANCEL = "cancel"


class Cancelled(Exception):
    pass


def tell(folder: Path, **event: Any) -> None:
    with (folder / EVENTS).open("a", encoding="utf-8") as events:
        events.write(json.dumps(event) + "\n")


def listen(on_line: Callable[[str], None], on_end: Callable[[], None]) -> None:
    """Follow the parent's lines from a thread."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C in a terminal is for the parent
    # On Windows, loading a DLL hangs while a thread reads the real stdin.
    lines = os.fdopen(os.dup(0), encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def follow() -> None:
        for line in lines:
            on_line(line.strip())
        on_end()

    threading.Thread(target=follow, daemon=True).start()


def load(settings: Settings) -> dict[str, str]:
    """Load the engine, and describe it."""
    import torch

    from . import pipeline
    from .device import choose_device

    try:
        device = choose_device(settings.device)
        pipeline.warm_up(settings)
    except AissrError as error:  # each run will report it too
        return {"torch": torch.__version__, "device": "", "problem": str(error)}
    names = {"cpu": "CPU", "mps": "Apple GPU"}
    name = names.get(device.type) or torch.cuda.get_device_name(device)
    return {"torch": torch.__version__, "device": name, "problem": ""}


def solve(folder: Path, request: dict[str, Any], cancelled: threading.Event) -> None:
    import numpy as np

    from . import pipeline
    from .abstraction import Abstraction

    def progress(done: float) -> None:
        if cancelled.is_set():
            raise Cancelled
        tell(folder, progress=float(done))

    settings = Settings(**request)
    with np.load(folder / INPUT) as arrays:
        vertices, faces, start = arrays["vertices"], arrays.get("faces"), arrays.get("start")
    if start is None:
        result = pipeline.run(vertices, faces, settings, progress)
    else:
        parts = Abstraction.from_json(start.item())
        result = pipeline.refit(vertices, faces, parts, settings, progress)
    np.savez(
        folder / OUTPUT,
        abstraction=result.to_json(labels=False).encode(),
        instance_labels=result.instance_labels,
        semantic_labels=result.semantic_labels,
    )


def explain(error: Exception) -> str:
    """One sentence for a user, about a fault that is not their input's."""
    if isinstance(error, ModuleNotFoundError):
        return f"the engine's Python has no {error.name}: install it, or set up the engine again"
    if isinstance(error, MemoryError) or "can't allocate memory" in str(error):
        return "the computer ran out of memory: close other programs, or decimate the mesh"
    if "out of memory" in str(error):
        return "the GPU ran out of memory: free some, or choose the CPU in the preferences"
    first_line = str(error).strip().partition("\n")[0]
    return f"the engine failed ({type(error).__name__}: {first_line})"


def serve(folder: Path, settings: Settings) -> None:
    requests: queue.SimpleQueue[tuple[str, threading.Event]] = queue.SimpleQueue()
    latest = threading.Event()

    def on_line(line: str) -> None:
        nonlocal latest
        if line == CANCEL:
            latest.set()
        else:
            latest = threading.Event()
            requests.put((line, latest))

    def on_end() -> None:
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)

    listen(on_line, on_end)
    gc.disable()  # collecting takes a quarter of an import of torch
    tell(folder, ready=load(settings))
    gc.freeze()
    gc.enable()
    while True:
        line, cancelled = requests.get()
        try:
            solve(folder, json.loads(line), cancelled)
            tell(folder, done=True)
        except Cancelled:
            tell(folder, done=False)
        except AissrError as error:
            tell(folder, done=False, refusal=str(error))
        _free_gpu_memory()


def _free_gpu_memory() -> None:
    """All but the driver's own context, and the few megabytes of weights."""
    import torch

    if torch.cuda.is_initialized() or torch.backends.mps.is_available():
        gc.collect()  # a cancelled run's traceback holds its tensors
    if torch.cuda.is_initialized():
        torch.cuda.empty_cache()
    elif torch.backends.mps.is_available():
        torch.mps.empty_cache()


def main(argv: list[str]) -> int:
    folder = Path(argv[0])
    try:
        serve(folder, Settings(device=json.loads(argv[1])))
    except Exception as error:  # the GPU's state cannot be trusted now, so the process ends
        traceback.print_exc()
        tell(folder, fault=explain(error))
    return 1


if __name__ == "__main__":
    os._exit(main(sys.argv[1:]))  # a normal exit would wait for the thread's lock on stdin
