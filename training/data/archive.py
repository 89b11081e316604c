"""Many clouds in one npz file."""

from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from ...engine.errors import AissrError
from .cloud import Cloud, normalised, upright

LABELS = {"labels": "semantic", "instance_labels": "instance", "kind_labels": "kind"}
READ_ERRORS = (OSError, BadZipFile, EOFError, KeyError, TypeError, ValueError)


def read_archive(path: Path, up: str = "z") -> list[Cloud]:
    try:
        with np.load(path) as file:
            return _clouds(dict(file), path.stem, up)
    except READ_ERRORS as error:
        raise AissrError(f"cannot read {path} as an npz file of point clouds: {error}") from error


def _clouds(arrays: dict[str, np.ndarray], stem: str, up: str) -> list[Cloud]:
    if "points" not in arrays:
        raise ValueError("it has no `points`")
    points = arrays["points"].astype(np.float32)
    if points.ndim != 3 or points.shape[2] != 3 or not points.size:
        raise ValueError(f"`points` must be (shapes, points, 3), not {points.shape}")
    count = len(points)
    sizes = {"category": (count,), "names": (count,), "half_extent": (count, 3)}
    for key, size in (sizes | dict.fromkeys(LABELS, points.shape[:2])).items():
        if key in arrays and arrays[key].shape != size:
            raise ValueError(f"`{key}` must be {size}, not {arrays[key].shape}")
    if "half_extent" in arrays:  # quantised to signed bytes
        points *= arrays["half_extent"][:, None] / 127
    categories = arrays.get("category", np.full(count, stem)).astype(str).tolist()
    names = arrays.get("names", np.arange(count)).astype(str).tolist()

    clouds = []
    for i, (category, name) in enumerate(zip(categories, names, strict=True)):
        labels = {LABELS[key]: arrays[key][i].astype(np.int32) for key in LABELS.keys() & arrays}
        try:
            clouds.append(Cloud(normalised(upright(points[i], up)), category, name, labels))
        except AissrError as error:
            raise ValueError(f"cloud {name}: {error}") from error
    return clouds
