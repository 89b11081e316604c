"""What the engine's process does for the add-on. See `ipc`."""

import gc
import traceback
from contextlib import suppress
from typing import Any

import numpy as np
import torch

from . import auto_device, pipeline
from .device import choose_device, device_name
from .errors import AissrError
from .ipc.server import report
from .registry import METHODS
from .result.abstraction import Abstraction
from .settings import Settings


def start(device: str) -> dict[str, str]:
    """Load the engine, and describe it."""
    settings = Settings(device=device)
    try:
        pipeline.warm_up(settings)
        return describe(settings)
    except AissrError as error:  # each run will report it too
        return {"torch": torch.__version__, "device": "", "problem": str(error)}


def describe(settings: Settings) -> dict[str, str]:
    """For the panel: where this method runs, and for "auto" why."""
    device, reason = settings.device, ""
    if device == "auto":
        device, reason = auto_device.choose(settings.method)
    return {
        "torch": torch.__version__,
        "device": device_name(choose_device(device)),
        "problem": "",
        "reason": reason and f"for {METHODS[settings.method].title}, {reason}",
        "memory": str(auto_device.memory_file()),
    }


def solve(shape: str, result: str, settings: dict[str, Any]) -> dict[str, str]:
    """Both files are .npz. A shape that comes with parts to start from is a refit."""
    with np.load(shape) as arrays:
        vertices, faces, parts = arrays["vertices"], arrays.get("faces"), arrays.get("start")
    try:
        if parts is None:
            solved = pipeline.run(vertices, faces, Settings(**settings), report)
        else:
            first = Abstraction.from_json(parts.item())
            solved = pipeline.refit(vertices, faces, first, Settings(**settings), report)
    except BaseException as error:
        traceback.clear_frames(error.__traceback__)  # which hold the run's tensors
        raise
    finally:
        with suppress(RuntimeError):  # from a GPU that has failed
            _free_gpu_memory()
    np.savez(
        result,
        abstraction=solved.to_json(labels=False).encode(),
        instance_labels=solved.instance_labels,
        semantic_labels=solved.semantic_labels,
    )
    return describe(Settings(**settings))


def _free_gpu_memory() -> None:
    """All but the driver's own context, and the few megabytes of weights."""
    if torch.cuda.is_initialized():
        gc.collect()
        torch.cuda.empty_cache()
    elif torch.backends.mps.is_available():
        gc.collect()
        torch.mps.empty_cache()
