"""A sweep from a tube's centre line: its cross-section, its wall and its control points."""

from collections.abc import Iterator

import numpy as np

from ...meshes import curves, sections
from ...meshes.poses import pose
from ...prepare.patch import Patch
from ...prepare.rays import unit
from ...primitives.sweep import Sweep, transported
from .axes import facets
from .centrelines import Centreline, smoothed
from .config import TRACING
from .controls import control_points


def tubes(patch: Patch, line: Centreline, price: float) -> Iterator[tuple[Sweep, np.ndarray]]:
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

    turning = np.linalg.norm(np.diff(unit(np.diff(points, axis=0)), axis=0), axis=1).sum()
    if turning * np.median(radii) > TRACING.tightest * curves.arc_lengths(points)[-1]:
        return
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
