"""The few lines and arcs that follow a polyline best for their price, by dynamic programming."""

import heapq

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...meshes import curves
from ...prepare.rays import unit
from .chains import Chain
from .config import TRACING


def control_points(points: np.ndarray, closed: bool, price: float, noise: float = 0) -> np.ndarray:
    """(N, D) -> (C, D + 1), as `meshes.curves` has them. A point is worth its `price` in mean
    distance, and distances within `noise` are free."""
    if closed:
        start = _sharpest(points, TRACING.node_tolerance * price + noise)
        points = np.roll(points, -start, 0)[np.r_[: len(points), 0]]
    nodes = points[corners_of(points, TRACING.node_tolerance * price + noise)]
    price *= curves.arc_lengths(nodes)[-1]
    lines, arcs, middles = _span_costs(nodes, noise)
    costs = np.minimum(lines + price, arcs + 2 * price)  # (C, W) from a node to each after it

    totals, steps = np.append(0, np.full(len(nodes) + costs.shape[1], np.inf)), {}
    for node, row in enumerate(costs[:-1]):
        ahead = totals[node + 1 : node + 1 + len(row)]
        better = np.flatnonzero(totals[node] + row < ahead)
        ahead[better] = totals[node] + row[better]
        steps.update(dict.fromkeys((node + 1 + better).tolist(), node))
    rows = [np.append(nodes[-1], 0)]
    end = len(nodes) - 1
    while end:
        start = steps[end]
        span = start, end - start - 1
        if arcs[span] + price < lines[span]:
            rows.append(np.append(middles[span], 1))
        rows.append(np.append(nodes[end := start], 0))
    controls = np.array(rows[::-1][: -1 if closed else None])
    return _sharpened(controls, closed, price) if controls.shape[1] == 3 else controls


def corners_of(points: np.ndarray, tolerance: float) -> np.ndarray:
    """The rows of a polyline (N, D) that Douglas and Peucker's method keeps."""

    def farthest(first: int, last: int) -> tuple[float, int, int, int]:
        offsets, chord = points[first:last] - points[first], points[last] - points[first]
        along = (offsets @ chord / max(chord @ chord, 1e-30)).clip(0, 1)
        gaps = np.linalg.norm(offsets - along[:, None] * chord, axis=1)
        return -gaps.max(), first, first + int(gaps.argmax()), last

    kept, spans = [0, len(points) - 1], [farthest(0, len(points) - 1)]
    while spans and len(kept) < TRACING.most_nodes:
        gap, first, middle, last = heapq.heappop(spans)
        if -gap > tolerance or (middle > first and np.array_equal(points[first], points[last])):
            kept.append(middle)
            for span in ((first, middle), (middle, last)):
                if span[1] - span[0] > 1:
                    heapq.heappush(spans, farthest(*span))
    return np.sort(kept)


def _sharpest(loop: np.ndarray, tolerance: float) -> int:
    """A row at which a closed curve surely has a control point."""
    start = int(np.linalg.norm(loop - loop.mean(0), axis=1).argmax())
    order = np.roll(np.arange(len(loop)), -start)
    rows = order[corners_of(loop[np.append(order, start)], 2 * tolerance)[:-1]]
    edges = np.roll(loop[rows], -1, 0) - loop[rows]
    lengths, ahead = np.linalg.norm(edges, axis=1), unit(edges)
    turns = 1 - (ahead * np.roll(ahead, 1, 0)).sum(1)
    return int(rows[(np.sqrt(turns.clip(0)) * (lengths + np.roll(lengths, 1))).argmax()])


def _span_costs(nodes: np.ndarray, noise: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From each node to each of the W after it: the area between the polyline and a line (C, W),
    the same for an arc, and that arc's middle (C, W, D)."""
    count, width = len(nodes), min(TRACING.longest_span, len(nodes) - 1)
    places = curves.arc_lengths(nodes)
    padded = np.vstack([nodes, np.tile(nodes[-1], (width, 1))])
    ahead = sliding_window_view(padded, width + 1, axis=0).swapaxes(1, 2) - nodes[:, None]
    ends, lengths = ahead[:, 1:], np.linalg.norm(np.diff(ahead, axis=1), axis=2)
    # Two Gauss points on each edge, relative to the span's start.
    probes = np.hstack([ahead[:, :-1] * (1 - t) + ends * t for t in (0.2113, 0.7887)])
    weights = np.tile(np.tri(width) * lengths[:, None] / 2, 2)  # (C, W, 2W)
    halves = curves.interpolated(nodes, places, (places[:, None] + lengths.cumsum(1) / 2).ravel())
    halves = halves.reshape(ends.shape) - nodes[:, None]

    chords = np.linalg.norm(ends, axis=2).clip(1e-12)
    along = ends / chords[..., None]
    half_along = (halves * along).sum(2)
    outward = halves - half_along[..., None] * along
    rise = np.linalg.norm(outward, axis=2).clip(1e-12)
    outward /= rise[..., None]
    x, y = along @ probes.swapaxes(1, 2), outward @ probes.swapaxes(1, 2)
    aside = ((probes**2).sum(2)[:, None] - x**2).clip(0)  # squared distances from the chord's line
    beyond = np.maximum(-x, x - chords[..., None]).clip(0)
    depth = ((half_along * (chords - half_along) - rise**2) / (2 * rise))[..., None]  # the centre's
    radius = np.hypot(chords[..., None] / 2, depth)
    radial = np.hypot(x - chords[..., None] / 2, y + depth) - radius

    def area(squares: np.ndarray) -> np.ndarray:
        costs = ((np.sqrt(squares) - noise).clip(0) * weights).sum(2)
        return np.where(np.arange(count)[:, None] + np.arange(width) < count - 1, costs, np.inf)

    lines, arcs = area(aside + beyond**2), area(radial**2 + (aside - y**2).clip(0))
    turns = 2 * np.arctan2(chords / 2, depth[..., 0])
    arcs[(turns > TRACING.most_arc_turn) | (rise < 1e-9) | (chords < 1e-9)] = np.inf
    middles = nodes[:, None] + ends / 2 + (radius - depth) * outward
    return lines, arcs, middles


def _sharpened(controls: np.ndarray, closed: bool, price: float) -> np.ndarray:
    """A small chamfer or fillet between two lines gives way to the corner where they meet."""
    row = 0 if closed else 1
    while row < len(controls) and len(controls) > 4:
        steps = 1 + int(controls[(row + 1) % len(controls), 2])
        rows = (row + np.array([-1, 0, 1, steps, steps + 1])) % len(controls)
        straight = not controls[rows[[0, 1, 4]], 2].any()
        if straight and (closed or row + steps + 1 < len(controls)):
            corner, lost = _corner(*controls[rows, :2])
            if lost < steps * price:
                controls[row, :2] = corner
                controls = np.delete(controls, rows[2:4], 0)
        row += 1
    return controls


def _corner(*points: np.ndarray) -> tuple[np.ndarray, float]:
    """Where the lines into and out of an arc meet, and the area between the arc and that corner."""
    before, start, middle, end, after = points
    into, out, chord = unit(start - before), unit(after - end), end - start
    if abs(turn := curves.cross(into, out)) < 0.3:
        return start, np.inf
    reach = curves.cross(chord, out) / turn
    if reach <= 0 or curves.cross(into, chord) / turn <= 0:
        return start, np.inf
    lost = curves.cross(reach * into / 2 - (middle - start) * 2 / 3, chord)
    return start + reach * into, float(abs(lost))


def crosses_itself(controls: np.ndarray, closed: bool) -> bool:
    """For a plane curve."""
    points = curves.polyline(controls, closed, 1e-3 * np.ptp(controls[:, :2]))
    return bool(len(Chain(points, closed).crossings()))
