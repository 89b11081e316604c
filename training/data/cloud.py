"""One shape as points, with whatever labels are known."""

from dataclasses import dataclass, field

import numpy as np

from ...engine.errors import AissrError
from ...engine.prepare.source import LEAST_POINTS
from ...engine.result.abstraction import Abstraction

POINTS = 2048  # in a cloud, as in the paper


@dataclass(frozen=True)
class Cloud:
    points: np.ndarray  # (N, 3) float32, Z-up, centred, with a box diagonal of 1
    category: str
    name: str
    # Any of "semantic", "instance" and "kind" (shared by twins). Each is (N,), and -1 is unknown.
    labels: dict[str, np.ndarray] = field(default_factory=dict)
    parts: Abstraction | None = None  # superquadrics in the same frame, with each point's part


def normalised(points: np.ndarray) -> np.ndarray:
    """(N, 3) centred on its box, with a diagonal of 1."""
    if len(points) < LEAST_POINTS:
        raise AissrError(f"it has {len(points)} points, and needs at least {LEAST_POINTS}")
    low, high = points.min(0).astype(float), points.max(0).astype(float)
    if not np.isfinite([low, high]).all() or (low == high).all():
        raise AissrError("it has non-finite points, or no extent")
    return ((points - (low + high) / 2) / np.linalg.norm(high - low)).astype(np.float32)


def upright(points: np.ndarray, up: str) -> np.ndarray:
    """Turn points (N, 3) whose `up` axis is "y" or "z" to Z-up, as Blender's importers do."""
    return points[:, [0, 2, 1]] * (1, -1, 1) if up == "y" else points
