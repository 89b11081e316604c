"""Solve a known shape, to check a new engine or to time a device. It runs as a child: see `ipc`."""

import time
from typing import Any

import numpy as np
import trimesh

from . import pipeline
from .errors import AissrError
from .settings import POOR_FIT, Settings


def chair() -> tuple[np.ndarray, np.ndarray]:
    boards = [((0.46, 0.46, 0.05), (0.0, 0.0, 0.45)), ((0.46, 0.05, 0.45), (0.0, 0.205, 0.7))]
    boards += [((0.05, 0.05, 0.44), (x, y, 0.22)) for x in (-0.19, 0.19) for y in (-0.19, 0.19)]
    boxes = [trimesh.creation.box(size).apply_translation(centre) for size, centre in boards]
    mesh: Any = trimesh.util.concatenate(boxes)
    return np.array(mesh.vertices), np.array(mesh.faces)


def check() -> None:
    """On the CPU, since an engine whose GPU fails is still of use."""
    fit = pipeline.run(*chair(), Settings(device="cpu")).fit
    if not fit >= POOR_FIT:
        raise AissrError(f"its fit was only {fit:.2f}")


def warm_up(method: str, device: str) -> None:
    """A device's first run loads its kernels, which says nothing of its speed."""
    pipeline.run(*chair(), Settings(method=method, device=device))


def measure(method: str, device: str, shapes: int) -> dict[str, float]:
    settings, shape = Settings(method=method, device=device), chair()
    started = time.perf_counter()
    if shapes == 1:
        results = [pipeline.run(*shape, settings)]
    else:
        results = pipeline.run_many([shape] * shapes, settings)
    seconds = (time.perf_counter() - started) / shapes
    return {"seconds": seconds, "fit": results[0].fit, "parts": len(results[0].parts)}
