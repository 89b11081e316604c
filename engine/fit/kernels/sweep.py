"""Find a tube's centre line, and then its cross-section."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ...meshes import sections
from ...prepare.patch import Patch
from ...primitives.sweep import Path, Sweep
from ..tracing.centrelines import centrelines
from ..tracing.config import TRACING
from ..tracing.straps import straps
from ..tracing.tubes import tubes
from .base import Placed
from .drawn import DrawnKernel

_path = lru_cache(maxsize=64)(Sweep.path)


class SweepKernel(DrawnKernel[Sweep]):
    def drawn_distances(self, kind: Sweep, points: np.ndarray) -> np.ndarray:
        path = _path(kind)
        rows, local, radii = _located(path, points)
        halves = kind.halves(radii, 0)
        x, y = (local[:, :2] / halves).T
        levels = sections.radii(x, y, kind.sides, kind.corners)
        steps = (
            sections.radii(x + dx, y + dy, kind.sides, kind.corners) for dx, dy in 1e-4 * np.eye(2)
        )
        slopes = np.linalg.norm(
            (np.column_stack([*steps]) - levels[:, None]) / 1e-4 / halves, axis=1
        )
        across = (levels - 1) / slopes.clip(0.5 / halves.max(1))
        lengths = np.linalg.norm(np.diff(path.points, axis=0), axis=1)
        across /= np.hypot(1, np.diff(path.radii) / lengths.clip(1e-12))[rows].clip(max=3)
        if kind.sides == 4:  # it is never farther inside than in its box
            across = np.maximum(across, (abs(local[:, :2]) - halves).max(1))
        if kind.wall:
            across = np.maximum(across, -across - kind.wall)
        beyond = np.full(len(points), -np.inf)
        if not kind.closed:
            beyond = np.where(rows == 0, -local[:, 2], beyond)
            beyond = np.maximum(
                beyond, np.where(rows == len(lengths) - 1, local[:, 2] - lengths[-1], -np.inf)
            )
        return np.hypot(across.clip(0), beyond.clip(0)) + np.maximum(across, beyond).clip(max=0)

    def price(self, kind: Sweep) -> float:
        return super().price(kind) + TRACING.sweep_price

    def propose(self, patch: Patch, price: float) -> Iterator[Placed]:
        for line in centrelines(patch):
            yield from tubes(patch, line, price)
        yield from straps(patch, price)


def _located(path: Path, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each point's segment (N,), its place in that one's frame (N, 3), and the radius there."""
    starts, ahead = path.points[:-1], path.frames[:, 2]
    lengths = np.linalg.norm(np.diff(path.points, axis=0), axis=1).clip(1e-12)
    along = points @ ahead.T - (starts * ahead).sum(1)  # (N, S)
    within = along.clip(0, lengths)
    squares = (points**2).sum(1)[:, None] - 2 * points @ starts.T + (starts**2).sum(1)
    radii = path.radii[:-1] + within / lengths * np.diff(path.radii)
    rows = (squares - within * (2 * along - within)).argmin(1)
    local = np.einsum("nij,nj->ni", path.frames[rows], points - starts[rows])
    return rows, local, radii[np.arange(len(points)), rows]


KERNEL = SweepKernel()
