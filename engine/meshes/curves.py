"""Curves of lines and arcs, and the polylines that stand for them.

A curve's *control points* are rows of coordinates, and last a 1 where the point lies within an arc
from the point before it to the one after it. Other neighbours are joined by straight lines.
"""

from __future__ import annotations

import math

from ..lazy import np

WIDEST_STEP = math.pi / 4  # of an arc's turn
MOST_STEPS = 256  # in an arc
LONGEST_MITRE = 3  # times the offset


def polyline(controls: np.ndarray, closed: bool, tolerance: float) -> np.ndarray:
    """(C, D + 1) -> (N, D), within `tolerance` of the arcs. A closed one does not repeat its start.

    Columns past the third, such as a width, are interpolated.
    """
    points, count = controls[:, :-1], len(controls)
    runs = []
    for i, point in enumerate(points):
        if controls[i, -1] and (closed or 0 < i < count - 1):
            runs.append(_arc(points[[i - 1, i, (i + 1) % count]], tolerance))
        else:
            runs.append(point[None])
    return distinct(np.concatenate(runs), closed)


def dense(controls: np.ndarray, closed: bool, steps: int) -> np.ndarray:
    """(C, D + 1) -> (N, D), with about so many steps from each control point to the next."""
    rows = np.vstack([controls, controls[:1]]) if closed else controls
    places = np.arange((len(rows) - 1) * steps + 1) / steps
    found = interpolated(rows[:, :-1], np.arange(len(rows)), places)
    for i in np.flatnonzero(controls[:, -1]):
        if closed or 0 < i < len(controls) - 1:
            arc = _arc(controls[[i - 1, i, (i + 1) % len(controls)], :-1], 1e-300)
            picks = np.linspace(0, len(arc) - 1, 2 * steps + 1)[1:-1]
            slots = (i * steps + np.arange(1 - steps, steps)) % (len(found) - closed)
            found[slots] = interpolated(arc, np.arange(len(arc)), picks)
    return found


def _arc(ends: np.ndarray, tolerance: float) -> np.ndarray:
    """The points between the first and the last of three (3, D), on the circle through them."""
    start, middle, end = ends[:, :3]
    u, v, chord = middle - start, end - middle, end - start
    lengths = np.linalg.norm([u, v, chord], axis=1)
    half = math.acos(np.clip(u @ v / max(lengths[0] * lengths[1], 1e-300), -1, 1))  # of the turn
    if not 1e-4 < half < math.pi - 1e-3 or lengths.min() <= 1e-9 * lengths.max():
        return ends[1:2]
    radius, along = lengths[2] / 2 / math.sin(half), chord / lengths[2]
    outward = u - (u @ along) * along
    outward /= np.linalg.norm(outward)
    step = np.clip(math.sqrt(8 * tolerance / radius), 2 * half / MOST_STEPS, WIDEST_STEP)
    steps = max(2, math.ceil(2 * half / step - 0.01))
    angles = np.linspace(-half, half, steps + 1)[1:-1, None]
    offsets = np.sin(angles) * along + (np.cos(angles) - math.cos(half)) * outward
    at = -half, 2 * math.asin(min(lengths[0] / 2 / radius, 1)) - half, half
    others = [np.interp(angles[:, 0], at, column) for column in ends[:, 3:].T]
    return np.column_stack([(start + end) / 2 + radius * offsets, *others])


def distinct(points: np.ndarray, closed: bool) -> np.ndarray:
    """Without those that lie where the one before them does."""
    steps = abs(points - np.roll(points, 1, 0))[:, :3].max(1)
    kept = steps > 1e-7 * np.ptp(points[:, :3], axis=0).max()
    kept[0] |= not closed or not kept.any()
    return points[kept]


def arc_lengths(points: np.ndarray) -> np.ndarray:
    """(N, D) -> (N,) from the first point."""
    return np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())


def interpolated(points: np.ndarray, places: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Points (N, D) at rising `places` (N,) -> (M, D)"""
    return np.column_stack([np.interp(wanted, places, column) for column in points.T])


def even(points: np.ndarray, count: int) -> np.ndarray:
    """So many points at even steps along a polyline (N, D)."""
    places = arc_lengths(points)
    return interpolated(points, places, np.linspace(0, places[-1], count))


def cut(points: np.ndarray, closed: bool, axis: int, levels: np.ndarray) -> np.ndarray:
    """With a point wherever the polyline crosses one of these levels of a coordinate."""
    path = np.vstack([points, points[:1]]) if closed else points
    low, rise = path[:-1, axis, None], np.diff(path[:, axis])[:, None]
    shares = (levels - low) / np.where(rise == 0, 1e-300, rise)
    edges, which = np.nonzero((shares > 1e-3) & (shares < 1 - 1e-3))
    places = np.sort(np.append(np.arange(len(points)), edges + shares[edges, which]))
    return interpolated(path, np.arange(len(path)), places)


def signed_area(loop: np.ndarray) -> float:
    """Positive for a loop (N, 2) that runs anticlockwise."""
    return float(cross(loop, np.roll(loop, -1, 0)).sum() / 2)


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def crosses(loops: list[np.ndarray]) -> bool:
    """Whether any edges of these loops (N, 2) cross each other."""
    starts = np.concatenate(loops)
    ends = np.concatenate([np.roll(loop, -1, 0) for loop in loops])
    least = 1e-9 * np.ptp(starts, axis=0).max() ** 2

    def straddled(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
        first, last = cross(b - a, c - a), cross(b - a, d - a)
        return (np.minimum(first, last) < -least) & (np.maximum(first, last) > least)

    for row in range(0, len(starts), 200):
        a, b = starts[row : row + 200, None], ends[row : row + 200, None]
        if (straddled(a, b, starts, ends) & straddled(starts, ends, a, b)).any():
            return True
    return False


def offset(points: np.ndarray, closed: bool, distance: float) -> np.ndarray:
    """(N, 2) moved to the left, with mitres. An edge that would turn over shrinks to a point."""
    edges = np.roll(points, -1, 0) - points
    if not closed:
        edges[-1] = edges[-2]
    after = edges[:, ::-1] * (-1, 1) / np.linalg.norm(edges, axis=1, keepdims=True).clip(1e-300)
    before = np.roll(after, 1, 0) if closed else np.vstack([after[:1], after[:-1]])
    spread = (1 + (before * after).sum(1, keepdims=True)).clip(2 / LONGEST_MITRE**2)
    moved = points + distance * (before + after) / spread
    joined = np.zeros(len(points), dtype=bool)  # to the next point
    for _ in points:
        turned = ((np.roll(moved, -1, 0) - moved) * edges).sum(1) < 0
        turned[-1] &= closed
        if not turned.any():
            break
        joined |= turned
        groups = np.roll(~joined, 1).cumsum() % max((~joined).sum(), 1)
        sums = np.column_stack([np.bincount(groups, column) for column in moved.T])
        moved = sums[groups] / np.bincount(groups)[groups, None]
    return moved


def shortened(points: np.ndarray, distance: float) -> np.ndarray:
    """(N, 2) with both ends drawn in, along at most half of their edges."""
    points, edges = points.copy(), points[[1, -2]] - points[[0, -1]]
    points[[0, -1]] += edges * (distance / np.hypot(*edges.T).clip(1e-300)).clip(max=0.49)[:, None]
    return points


def stroke(points: np.ndarray, closed: bool, width: float) -> list[np.ndarray]:
    """The loops round a band along a polyline (N, 2), with the band on their left."""
    right, left = offset(points, closed, -width / 2), offset(points, closed, width / 2)[::-1]
    return [right, left] if closed else [np.vstack([right, left])]
