"""What the engine's process does for a batch. See `engine.ipc`."""

from pathlib import Path
from typing import Any

from ...engine import pipeline
from ...engine.formats.dae_looks import write_obj
from ...engine.formats.files import read_scene
from ...engine.settings import Settings
from .scenes import save_scene
from .shapes import TO_Z_UP, load_shape


def start(settings: dict[str, Any]) -> None:
    pipeline.warm_up(Settings(**settings))


def read(source: str, folder: str, up: str | None, each_object: bool) -> dict[str, Any]:
    """As Blender's `read`, for the files that it cannot read, or would misread."""
    objects, own_up = read_scene(Path(source))
    return save_scene(objects, TO_Z_UP[up or own_up], Path(folder), each_object)


def collada_looks(source: str, folder: str) -> dict[str, Any]:
    """An OBJ that stands in for it in the collider files."""
    names, up = write_obj(Path(source), path := Path(folder, "collada.obj"))
    return {"file": str(path), "names": names, "up": up}


def solve(shape: str, result: str, settings: dict[str, Any], labels: bool) -> None:
    abstraction = pipeline.run(*load_shape(Path(shape)), Settings(**settings))
    Path(result).write_text(abstraction.to_json(labels), encoding="utf-8")
