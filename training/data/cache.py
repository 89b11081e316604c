"""Each shape is read and sampled once, and then kept as a small file."""

import hashlib
import io
import logging
import os
from contextlib import suppress
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from ...engine.methods.weights import write_whole
from .archive import READ_ERRORS
from .cloud import Cloud, normalised, upright
from .layouts import Entry

log = logging.getLogger(__name__)
VERSION = 1  # part of each file's key: raise it when a reader changes


def default_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "aissr" / "clouds"


def read_entries(entries: list[Entry], count: int, folder: Path, workers: int) -> list[Cloud]:
    """A shape that cannot be read is reported and left out."""
    folder.mkdir(parents=True, exist_ok=True)
    jobs = (delayed(_read)(entry, count, folder) for entry in entries)
    results = Parallel(max(workers, 1), return_as="generator")(jobs)
    progress = tqdm(results, "Reading", len(entries), leave=False, unit="shape", disable=None)
    clouds = []
    for entry, result in zip(entries, progress, strict=True):
        if isinstance(result, str):
            log.warning(f"Left out {entry.name}: {result}")
        else:
            clouds.append(Cloud(result.pop("points"), entry.category, entry.name, result))
    return clouds


def _read(entry: Entry, count: int, folder: Path) -> dict[str, np.ndarray] | str:
    """The points and the labels, or why there are none."""
    try:
        stamps = [(str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in entry.files]
        key = hashlib.sha256(repr((VERSION, stamps, count, entry.up)).encode()).hexdigest()
        kept = folder / f"{key[:32]}.npz"
        with suppress(*READ_ERRORS), np.load(kept) as file:
            return dict(file)
        points, labels = entry.read(count, *entry.files)
        arrays: dict = {"points": normalised(upright(points, entry.up)), **labels}
    except Exception as error:  # trimesh's readers raise all sorts
        return str(error) or type(error).__name__
    np.savez(content := io.BytesIO(), **arrays)
    write_whole(kept, content.getvalue())
    return arrays
