"""Find a tube's centre line, and then its cross-section."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ...meshes import curves, sections
from ...meshes.poses import pose
from ...prepare.patch import Patch
from ...primitives.sweep import Path, Sweep, transported
from ..tracing.axes import facets
from ..tracing.centrelines import Centreline, centreline, smoothed
from ..tracing.config import TRACING
from ..tracing.controls import control_points
from ..tracing.straps import straps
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
        if line := centreline(patch):
            yield from _sweeps(patch, line, price)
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


def _sweeps(patch: Patch, line: Centreline, price: float) -> Iterator[Placed]:
    centre, count = line.points.mean(0), len(line.points) - 1
    frame = np.linalg.eigh(np.cov(line.points.T))[1][:, [1, 0, 2]]  # a flat path lies across y
    frame[:, 0] *= np.linalg.det(frame)
    points = (line.points - centre) @ frame
    rows = line.places.astype(int).clip(0, count - 1)
    frames = transported(points, line.closed, 0)[rows] @ frame.T
    offsets = np.einsum("nij,nj->ni", frames, line.offsets)[:, :2]
    normals = np.einsum("nij,nj->ni", frames, patch.samples.normals[line.members])
    sides = abs(normals[:, 2]) < 0.85
    depths = (offsets * normals[:, :2]).sum(1)
    inner = sides & (depths < 0) & (not patch.samples.sheet)
    hollow = inner.mean() > 0.15
    outer = sides & ~(inner & hollow)
    if outer.sum() < 2 * TRACING.ring_points:
        return
    places, reach = line.places[outer], np.linalg.norm(offsets, axis=1)
    usual = smoothed(places, reach[outer, None], count, line.closed, 3.0)[:, 0].clip(1e-5)
    scaled = offsets[outer] / np.interp(places, np.arange(count + 1), usual)[:, None]

    tried = []
    for roll, section, number, corners in _sections(scaled, normals[outer]):
        x, y = (offsets[outer] @ _turn(roll) / section).T
        levels = sections.radii(x, y, number, corners)
        rough = np.std(levels / np.interp(places, np.arange(count + 1), usual))
        radii = smoothed(places, levels[:, None], count, line.closed, 0.02 + 30 * rough**2)[:, 0]
        misses = (
            abs(levels - np.interp(places, np.arange(count + 1), radii)).mean()
            * min(section) ** 0.5
        )
        plain = corners == 1 and section[0] == 1
        tried.append(
            (misses + price * (0 if plain else 0.15), roll, section, number, corners, radii)
        )
    _, roll, section, number, corners, radii = min(tried, key=lambda found: found[0])

    noise = patch.noise / 2 + 0.01 * np.median(radii)
    if np.ptp(np.quantile(radii, [0.05, 0.95])) < 6 * noise:
        radii[:] = np.median(radii)
    nodes = np.column_stack([points, radii.clip(0.05 * radii.max())])[: -1 if line.closed else None]
    controls = control_points(nodes, line.closed, TRACING.point_price * price, noise)
    controls[:, 3] = controls[:, 3].clip(0.05 * radii.max())
    if len(controls) < 2 + line.closed or radii.max() <= 0:
        return
    wall = np.median(reach[outer]) - np.median(reach[inner]) if hollow else 0
    wall = (
        TRACING.sheet_wall * patch.scale
        if patch.samples.sheet and not patch.noise
        else max(wall, 0)
    )
    fields = {"section": section, "sides": number, "corners": corners, "wall": wall}
    kind, middle = Sweep.of(
        controls, closed=line.closed, **fields, roll=_roll(controls, line, points, roll)
    )
    yield kind, pose(frame, centre + frame @ middle)


def _turn(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def _roll(controls: np.ndarray, line: Centreline, points: np.ndarray, roll: float) -> float:
    """For the simplified path, whose frames may start at another place and angle."""
    path = curves.polyline(controls, line.closed, 1e-3)[:, :3]
    path = np.vstack([path, path[:1]]) if line.closed else path
    middles = (path[1:] + path[:-1]) / 2
    rows = np.linalg.norm(middles[:, None] - (points[1:] + points[:-1]) / 2, axis=2).argmin(1)
    wanted, own = transported(points, line.closed, roll)[rows, 0], transported(path, line.closed, 0)
    x, y = np.einsum("sij,sj->is", own[:, :2], wanted) @ np.linalg.norm(
        np.diff(path, axis=0), axis=1
    )
    return float(np.arctan2(y, x))


def _sections(
    offsets: np.ndarray, normals: np.ndarray
) -> Iterator[tuple[float, tuple[float, float], int, float]]:
    """Rolls, factors, sides and corners that may fit a section's points (M, 2) and normals."""
    yield 0.0, (1.0, 1.0), 4, 1.0
    found = facets(normals)
    if found and found[0] != 4:
        yield found[1] - np.pi / 2, (1.0, 1.0), found[0], 0.0
    turns = (normals[:, 0] + 1j * normals[:, 1]) ** 4, (offsets[:, 0] + 1j * offsets[:, 1]) ** 2
    for roll in (np.angle(turns[0].mean()) / 4, np.angle(turns[1].mean()) / 2):
        width, depth = np.quantile(abs(offsets @ _turn(roll)), 0.93, axis=0).clip(1e-3)
        ratio = float(np.clip(width / depth, 0.02, 50) ** 0.5)
        for corners in (0.0, 0.5, 1.0):
            yield float(roll), (ratio, 1 / ratio), 4, corners


KERNEL = SweepKernel()
