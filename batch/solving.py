"""What the engine's process does for a batch. See `engine.ipc`."""

from pathlib import Path
from typing import Any

import numpy as np

from ..engine import pipeline
from ..engine.prepare.files import read_file
from ..engine.settings import Settings
from .shapes import TO_Z_UP, count_strays, load_shape, save_shape


def start(settings: dict[str, Any]) -> None:
    pipeline.warm_up(Settings(**settings))


def read(source: str, folder: str, up: str | None, each_object: bool) -> dict[str, Any]:
    """As Blender's `read`, for OFF and XYZ, which hold one object."""
    vertices, triangles = read_file(Path(source))
    file = Path(folder, "shape.npz")
    save_shape(file, vertices @ TO_Z_UP[up or "z"][:3, :3].T, triangles)
    shape = {"file": str(file), "copies": [(None, np.eye(4).tolist())]}
    return {"shapes": [shape], "needs": [], "strays": count_strays(vertices)}


def solve(shape: str, result: str, settings: dict[str, Any], labels: bool) -> None:
    abstraction = pipeline.run(*load_shape(Path(shape)), Settings(**settings))
    Path(result).write_text(abstraction.to_json(labels), encoding="utf-8")
