"""The line down the middle of a tube, from samples of its surface."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree

from ...meshes import curves
from ...prepare.patch import Patch
from ...prepare.rays import unit
from .config import TRACING


class Centreline(NamedTuple):
    points: np.ndarray  # (S + 1, 3) evenly spaced; a closed one repeats its start
    closed: bool
    members: np.ndarray  # (M,) the patch's samples that lie on the tube
    places: np.ndarray  # (M,) each one's place along it, from 0 to S
    offsets: np.ndarray  # (M, 3) and where it lies from there


class Start(NamedTuple):
    """A first guess of where samples lie along a tube."""

    members: np.ndarray  # (M,) among the patch's samples
    shares: np.ndarray  # (M,) from 0 to 1
    slenderness: float  # the tube's length, in halves of its girth
    closed: bool


def centrelines(patch: Patch) -> Iterator[Centreline]:
    """Of the longest tube in a patch, if it is slender enough."""
    most_area = TRACING.stoutest * patch.diagonal**2
    if patch.area > 2 * most_area or patch.area * (outer := _outer(patch)).mean() > most_area:
        return
    for guess in (_along_surface, _along_axis):
        start = guess(patch, outer)
        slender = start and start.slenderness > TRACING.least_slenderness * (1 + start.closed)
        if start and slender and (line := _refined(patch, outer, start)):
            yield line


def _along_surface(patch: Patch, outer: np.ndarray) -> Start | None:
    """By the nearest place on the longest way across the surface."""
    points, graph = patch.samples.points, _graph(patch, outer)
    labels = connected_components(graph, directed=False)[1]
    route, closed = _longest_route(graph, int((labels == np.bincount(labels).argmax()).argmax()))
    if len(route) < 6:
        return None
    gaps, _, sources = dijkstra(graph, False, route, return_predecessors=True, min_only=True)
    lengths = curves.arc_lengths(points[route])
    half_girth = 2 * np.median(gaps[np.isfinite(gaps)]) + patch.spacing / 2
    members = np.flatnonzero(gaps < 1.8 * half_girth + 2 * patch.spacing)
    along = np.zeros(len(points))
    along[route] = lengths / lengths[-1]
    return Start(members, along[sources[members]], lengths[-1] / half_girth, closed)


def _along_axis(patch: Patch, outer: np.ndarray) -> Start | None:
    """By the principal axis. On a stout tube, the longest way runs round its ends."""
    _, spreads, axes = patch.moments
    along = patch.samples.points[outer] @ axes[:, 2]
    slenderness = np.ptp(along) ** 2 / (patch.area * outer.mean() / 2)
    if spreads[2] < 1.5 * spreads[1] or slenderness > TRACING.stout:
        return None
    return Start(
        np.flatnonzero(outer), (along - along.min()) / np.ptp(along), 1.3 * slenderness, False
    )


def _refined(patch: Patch, outer: np.ndarray, start: Start) -> Centreline | None:
    members, shares, slenderness, closed = start
    points, normals = patch.samples.points[members], patch.samples.normals[members]
    # Rings of samples give centres, and the line through those gives better rings.
    most = int(np.clip(len(members) / TRACING.ring_points, 3, TRACING.most_rings))
    count = int(np.clip(slenderness, 3, most))
    line = smoothed(shares * count, points, count, closed, 0.05)
    radii = np.linalg.norm(
        points - curves.interpolated(line, np.arange(count + 1), shares * count), axis=1
    )
    ends = [
        np.median(radii[order[: 3 * TRACING.ring_points]])
        for order in (shares.argsort(), (-shares).argsort())
    ]
    for step in range(4):
        line = (
            line if closed else _straight_ended(line, np.multiply(ends, (1.5, 1.2, 1, 0.7)[step]))
        )
        count = int(np.clip(slenderness * (2, 4, 6, 6)[step], 3, most))
        line, places, offsets = _projected(line, closed, points, count)
        kept = _on_tube(places, offsets, patch.spacing)
        if step < 3:
            line = line + _centring(places[kept], offsets[kept], normals[kept], count, closed)
    if kept.sum() < 3 * TRACING.ring_points:
        return None
    if not outer.all():  # the bore's samples give the wall
        members = np.append(members[kept], np.flatnonzero(~outer))
        line, places, offsets = _projected(line, closed, patch.samples.points[members], count)
        kept = _on_tube(places, offsets, patch.spacing)
    return Centreline(line, closed, members[kept], places[kept], offsets[kept])


def _outer(patch: Patch) -> np.ndarray:
    """(N,) whether each sample is on the outside, and not in a pipe's bore."""
    points, normals = patch.samples[:2]
    starts, rng = points + patch.clearance * normals, np.random.default_rng(0)
    depths = patch.occluder.cast(starts, normals).distance
    near = (depths > patch.spacing) & (depths < TRACING.widest_bore * patch.diagonal)
    hits = starts[near] + normals[near] * depths[near, None]
    near[near] = abs(patch.heights(hits, -normals[near])) < patch.spacing / 4
    outside = patch.occluder.lined(None, None)
    near[near] = outside.openness(starts[near], 5, rng, normals[near]) < 0.3
    return ~near if 0.15 < near.mean() < 0.6 else np.ones_like(near)


def _graph(patch: Patch, outer: np.ndarray) -> csr_array:
    """Neighbouring samples, other than across a gap or a crease, or where it touches itself."""
    points, normals = patch.samples[:2]
    gaps, others = patch.tree.query(points, min(13, len(points)))
    gaps, others = gaps[:, 1:], others[:, 1:]
    steps = unit(points[others] - points[:, None])
    hollow = np.einsum("nki,nki->nk", steps, normals[:, None] - normals[others]) > TRACING.crease
    rows = np.broadcast_to(np.arange(len(points))[:, None], others.shape)
    along = patch.geodesics()
    kept = ~hollow & (gaps < 4 * patch.spacing) & outer[:, None] & outer[others]
    kept &= abs(along[others] - along[:, None]) < 0.1 * patch.diagonal + 4 * patch.spacing
    return csr_array((gaps[kept] + 1e-9, (rows[kept], others[kept])), shape=(len(points),) * 2)


def _longest_route(graph: csr_array, start: int) -> tuple[np.ndarray, bool]:
    """The shortest way between the two samples that are farthest apart, and back another way if
    the surface is a ring. Also returns whether it is."""

    def way(graph: csr_array, first: int, last: int | None = None) -> list[int]:
        gaps, before = dijkstra(graph, False, first, return_predecessors=True)
        nodes = [int(np.where(np.isfinite(gaps), gaps, -1).argmax()) if last is None else last]
        while before[nodes[-1]] >= 0:
            nodes.append(before[nodes[-1]])
        return nodes[::-1]

    route = way(graph, way(graph, start)[-1])
    reach = dijkstra(graph, False, [route[0], route[len(route) // 2]])
    left = reach[1] > 0.3 * reach[0, route[-1]]
    edges = graph.tocoo()
    kept = left[edges.row] & left[edges.col]
    rest = csr_array((edges.data[kept], (edges.row[kept], edges.col[kept])), shape=graph.shape)
    back = way(rest, route[-1], route[0])
    aside = dijkstra(graph, False, route, min_only=True)[back].max()
    if len(back) > 1 and aside > 0.25 * reach[0, route[-1]]:
        return np.array(route + back[1:]), True
    return np.array(route), False


def hats(places: np.ndarray, count: int, closed: bool) -> np.ndarray:
    """(M, S + 1) the weights that interpolate values at a line's points to places along it."""
    weights = (1 - abs(places.clip(0, count)[:, None] - np.arange(count + 1))).clip(0)
    if closed:
        weights[:, 0] += weights[:, -1]
    return weights[:, :-1] if closed else weights


def stiffness(count: int, closed: bool, order: int) -> np.ndarray:
    """The quadratic form that sums a line's squared differences of this order."""
    rows = np.eye(count + (not closed))
    for _ in range(order):
        rows = rows - np.roll(rows, 1, 0) if closed else np.diff(rows, axis=0)
    return rows.T @ rows


def smoothed(
    places: np.ndarray, values: np.ndarray, count: int, closed: bool, stiff: float
) -> np.ndarray:
    """(S + 1, D) at the line's points, by least squares from values (M, D) along it."""
    weights = hats(places, count, closed)
    system = weights.T @ weights + stiff * len(places) / count * stiffness(count, closed, 2)
    found = np.linalg.solve(system + 1e-6 * np.eye(len(system)), weights.T @ values)
    return np.vstack([found, found[:1]]) if closed else found


def _straight_ended(line: np.ndarray, reaches: np.ndarray) -> np.ndarray:
    """Within these distances (2,) of its ends, a line would curl toward a corner of the rim."""
    lengths = curves.arc_lengths(line)
    first, last = reaches.clip(max=lengths[-1] / 4)
    line = curves.interpolated(line, lengths, np.linspace(first, lengths[-1] - last, len(line)))
    tips = line[[0, -1]] + 2 * np.array([[first], [last]]) * unit(line[[0, -1]] - line[[1, -2]])
    return np.vstack([tips[0], line, tips[1]])


def _projected(
    line: np.ndarray, closed: bool, points: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The line in `count` even steps from the first point (M, 3) to the last, each point's place
    along it, and its offset from there."""
    lengths = curves.arc_lengths(line)
    fine = np.linspace(0, lengths[-1], 600)
    dense = curves.interpolated(line, lengths, fine)
    nearest = KDTree(dense).query(points)[1]
    ahead = unit(np.gradient(dense, axis=0))[nearest]
    along = np.einsum("ni,ni->n", points - dense[nearest], ahead)
    places, offsets = fine[nearest] + along, points - dense[nearest] - along[:, None] * ahead
    low, high = 0.0, lengths[-1]
    if not closed:
        radii = np.linalg.norm(offsets, axis=1)
        near = places[radii < 2.5 * np.median(radii)]
        low, high = max(near.min(), low), min(near.max(), high)
    line = curves.interpolated(line, lengths, np.linspace(low, high, count + 1))
    return line, (places - low) / (high - low) * count, offsets


def _on_tube(places: np.ndarray, offsets: np.ndarray, spacing: float) -> np.ndarray:
    """(M,) whether each sample is about as far from the line as those near it are."""
    radii, order = np.linalg.norm(offsets, axis=1), places.argsort()
    usual = np.empty_like(radii)
    for rows in np.array_split(order, max(len(order) // 80, 1)):
        usual[rows] = np.median(radii[rows])
    return radii < 2.2 * usual + spacing / 2


def _centring(
    places: np.ndarray, offsets: np.ndarray, normals: np.ndarray, count: int, closed: bool
) -> np.ndarray:
    """(S + 1, 3) moves for the line. A tube's radius along its normals is taken off first, so
    that the side with more samples does not draw the line."""
    depths = np.einsum("ni,ni->n", offsets, normals)
    across = (offsets * normals).sum(1) ** 2 > 0.02 * (offsets**2).sum(1)
    radii = (
        smoothed(places[across], abs(depths[across, None]), count, closed, 2.0)
        if across.sum() > 9
        else None
    )
    if radii is not None:
        radius = np.interp(places, np.arange(count + 1), radii[:, 0])
        offsets = offsets - normals * (np.sign(depths) * radius * across)[:, None]
    spread = np.square(offsets).sum(1).mean() / max(np.square(depths).mean(), 1e-18)
    return smoothed(places, offsets, count, closed, 0.02 + min(spread, 3))
