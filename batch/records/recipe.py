"""A digest of all that decides a result besides its input. When it changes, files are redone."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

from ..options import Options
from .stamps import digest

ROOT = Path(__file__).resolve().parents[2]


def product(options: Options) -> str:
    """The engine's code and weights: an upgrade gives other parts."""
    files = [*ROOT.glob("engine/**/*.py"), *ROOT.glob("engine/**/*.safetensors")]
    contents = sorted(digest(file) for file in files)
    if options.settings.weights:
        contents.append(digest(Path(options.settings.weights)))
    return _digest(contents)


def recipe(options: Options) -> str:
    """Which files are written is left out, and so is the device: a batch may move machine."""
    values = asdict(options)
    del values["formats"], values["colliders"], values["preview"]
    del values["settings"]["device"], values["settings"]["weights"]
    return _digest([values, product(options)])


def _digest(values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
