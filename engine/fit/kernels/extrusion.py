"""Find a direction and a depth, slice the patch across it, and keep what runs the whole way."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ...meshes import curves
from ...meshes.poses import pose, to_local, to_world
from ...prepare.patch import Patch
from ...prepare.rays import unit
from ...primitives.deformation import Deformation
from ...primitives.extrusion import Extrusion
from ...primitives.sliders import MAX_BEND, MAX_TAPER
from ..tracing.axes import frame_along
from ..tracing.chains import Chain, borders, encloses, joined, outlines, sliced
from ..tracing.config import TRACING
from ..tracing.figures import Figure, supported, variants
from .base import Placed
from .drawn import DrawnKernel, figure_distances


class Slab(NamedTuple):
    matrix: np.ndarray  # (4, 4) the pose of its middle plane, with the depth along z
    depth: float

    def along(self, outline: np.ndarray) -> np.ndarray:
        """(N, 2) -> (N, K, 3) places from face to face, on the patch."""
        depths = np.linspace(-0.33, 0.33, TRACING.support_rings // 3) * self.depth
        return to_world(
            self.matrix, np.insert(outline[:, None].repeat(len(depths), 1), 2, depths, 2)
        )


class ExtrusionKernel(DrawnKernel[Extrusion]):
    def drawn_distances(self, kind: Extrusion, points: np.ndarray) -> np.ndarray:
        points, bevel = kind.turned(points, back=True), min(kind.bevel, kind.half_depth)
        along = abs(points[:, 2]) - kind.half_depth
        return _rounded(figure_distances(kind, points[:, :2]), along, bevel)

    def price(self, kind: Extrusion) -> float:
        return super().price(kind) + TRACING.slider_price * bool(kind.bevel)

    def propose(self, patch: Patch, price: float) -> Iterator[Placed]:
        for frame in _frames(patch):
            for slab in _slabs(patch, frame):
                for figure in _figures(patch, slab):
                    if found := _extrusion(figure, slab, price, patch.noise):
                        yield found
                        yield from _bevelled(*found, patch)
                        yield from _tapered(*found, patch)
        yield from _bent_plate(patch, price)


def _bevelled(kind: Extrusion, matrix: np.ndarray, patch: Patch) -> Iterator[Placed]:
    """With the bevel that fits best, if one does."""
    points = kind.in_drawing(to_local(matrix, patch.samples.points[:1000]))
    points = kind.turned(points, back=True)
    across, along = figure_distances(kind, points[:, :2]), abs(points[:, 2]) - kind.half_depth
    bevels = kind.half_depth * np.append(0, np.geomspace(0.05, 1, 14))
    bevels = bevels[bevels <= max(-0.7 * across.min(), 0)]
    misses = abs(_rounded(across, along, bevels[:, None])).clip(max=0.02 * patch.scale).mean(1)
    if misses.min() < 0.9 * misses[0] and not kind.wall:
        yield replace(kind, bevel=float(bevels[misses.argmin()])), matrix


def _tapered(kind: Extrusion, matrix: np.ndarray, patch: Patch) -> Iterator[Placed]:
    """A beam with the taper that its sides' normals show."""
    normals = patch.samples.normals @ matrix[:3, :3]
    if not kind.plate and (sides := abs(normals[:, 2]) < 0.7).sum() > 30:
        points = to_local(matrix, patch.samples.points[sides])
        rows = normals[sides, :2] * points[:, :2] / kind.size[2]
        taper = np.linalg.lstsq(rows, -normals[sides, 2], rcond=None)[0]
        if abs(taper).max() > 0.02:
            yield replace(kind, taper=tuple(taper.clip(-MAX_TAPER, MAX_TAPER))), matrix


def _rounded(across: np.ndarray, along: np.ndarray, bevel: np.ndarray | float) -> np.ndarray:
    """Signed distances, from those to the outline and to the nearer face."""
    across, along = across + bevel, along + bevel
    return np.hypot(across.clip(0), along.clip(0)) + np.maximum(across, along).clip(max=0) - bevel


def _extrusion(
    figure: Figure, slab: Slab, price: float, noise: float
) -> tuple[Extrusion, np.ndarray] | None:
    if not (drawn := figure.controls(price, noise)) or len(drawn[0]) + bool(figure.wall) < 3:
        return None
    plate = bool(slab.depth < 0.5 * np.ptp(drawn[0][:, :2], axis=0).min()) and not figure.wall
    kind, middle = Extrusion.of(drawn, slab.depth, plate=plate, **figure.fields())
    return kind, slab.matrix @ pose(kind.turned(np.eye(3)), np.zeros(3)) @ pose(np.eye(3), middle)


def _frames(patch: Patch) -> list[np.ndarray]:
    """Rotations (3, 3) whose z most normals are across or along, with the outline's length on x."""
    normals = patch.samples.normals[:1000].astype(float)
    directions = np.vstack([patch.frame.T, np.linalg.eigh(normals.T @ normals)[1].T])
    for scale in (0.1, 0.03, 0.01):
        cosines = directions @ normals.T
        sides, caps = (
            np.exp(-np.square(c / scale)) for c in (cosines, np.sqrt(abs(1 - cosines**2)))
        )
        pull = (normals.T * (sides - caps)[:, None]) @ normals
        found = np.linalg.eigh(pull - 1e-2 * directions[:, :, None] * directions[:, None])[1][
            ..., 0
        ]
        directions = np.where(
            abs((found * directions).sum(1, keepdims=True)) > 0.98, found, directions
        )
    cosines = abs(directions @ normals.T)
    shares = (np.exp(-np.square(cosines / 0.1)) + (cosines > 0.99)).mean(1)
    shares += 0.3 * (cosines > 0.99).mean(1)  # a plate's rim may be rounded
    order = np.argsort(-shares, kind="stable")
    order = order[~np.tril(abs(directions[order] @ directions[order].T) > 0.98, -1).any(1)]
    frames = []
    for z in directions[order[shares[order] > max(0.35, 0.7 * shares.max())]]:
        x = patch.frame[:, np.flatnonzero(abs(z @ patch.frame) < 0.71)[-1]]
        x = unit(x - (x @ z) * z)
        frames.append(np.column_stack([x, np.cross(z, x), z]))
    return frames


def _slabs(patch: Patch, frame: np.ndarray) -> Iterator[Slab]:
    """From end to end, and between the largest pair of faces that look away from each other."""
    heights, facing = patch.samples.points @ frame[:, 2], patch.samples.normals @ frame[:, 2]
    reach, levels = 0.004 * patch.scale + 2 * patch.noise, patch.vertices @ frame[:, 2]
    spans, ends = [(levels.min(), levels.max())], []
    for side in (-1, 1):
        flat = np.sort(heights[side * facing > 0.98])
        if len(flat) > 0.03 * len(heights):
            ends.append(_commonest(flat, reach))
        else:
            ends.append(spans[0][side > 0])
    if ends[1] > ends[0]:
        near = abs(np.subtract(ends, spans[0])).max() < reach
        spans = [(ends[0], ends[1]), *([] if near else spans)]
    if patch.samples.sheet and len(flat := np.sort(heights[abs(facing) > 0.98])) > 0.2 * len(
        heights
    ):
        spans.insert(0, (_commonest(flat, reach),) * 2)
    least, z = TRACING.sheet_wall * patch.scale, frame[:, 2]
    slabs = [Slab(pose(frame, z * (low + high) / 2), max(high - low, least)) for low, high in spans]
    yield from slabs
    yield from _shortened(patch, slabs[0])
    for side, level in zip((-1, 1), ends, strict=True):  # a wall, with the nearest face behind it
        depths = np.sort(side * (level - heights[side * facing < -0.98]))
        depths = depths[(depths > 0) & (depths < 0.25 * (ends[1] - ends[0]))]
        if len(depths) > 0.03 * len(heights):
            depth = _commonest(depths, reach)
            yield Slab(pose(frame, z * (level - side * depth / 2)), depth)


def _commonest(levels: np.ndarray, reach: float) -> float:
    """Of rising levels (N,)."""
    counts = np.searchsorted(levels, levels + 2 * reach) - np.arange(len(levels))
    return float(np.median(levels[counts.argmax() :][: counts.max()]))


def _figures(patch: Patch, slab: Slab) -> Iterator[Figure]:
    local = to_local(slab.matrix, patch.vertices)
    flat = slab.depth < (2 * patch.spacing if patch.noise else 2 * TRACING.sheet_wall * patch.scale)
    if patch.triangles is None or flat:
        within = abs(local[:, 2]) < slab.depth / 2 + 3 * patch.noise + 0.004 * patch.scale
        if figure := _figure(_silhouette(patch, local, within), patch):
            yield figure
        return
    chains = sliced(local, patch.triangles, 0.0137 * slab.depth)
    if not chains or len(chains) > 4 * TRACING.most_holes:
        return
    thin = slab.depth < 2 * TRACING.support_distance * patch.scale
    kept = chains if thin else supported(chains, patch, slab.along)
    share = sum(chain.length for chain in kept) / sum(chain.length for chain in chains)
    for some in [kept] * bool(kept) + [chains] * (0.25 < share < 0.97):
        reach = TRACING.longest_bridge * np.ptp(np.vstack([c.points for c in some]), axis=0).max()
        figure = _figure(joined(some, reach), patch)
        if figure and _area(figure, slab.depth) > TRACING.least_cover * patch.area:
            yield from [figure] if figure.wall else variants(figure, patch)


def _shortened(patch: Patch, slab: Slab) -> list[Slab]:
    """The stretch round the middle for which the slice there holds, if that ends early."""
    if patch.triangles is None or slab.depth < 0.05 * patch.scale:
        return []
    chains = sliced(to_local(slab.matrix, patch.vertices), patch.triangles, 0.0137 * slab.depth)
    if not chains:
        return []
    step, depths = (
        sum(chain.length for chain in chains) / 50,
        np.linspace(-0.5, 0.5, 25) * slab.depth,
    )
    stations = np.vstack([chain.divided(step).edges()[0] for chain in chains])
    stations = stations[np.linspace(0, len(stations) - 1, 60).astype(int)]
    places = np.insert(stations[:, None].repeat(len(depths), 1), 2, depths, 2).reshape(-1, 3)
    near = patch.distances(to_world(slab.matrix, places)) < TRACING.support_distance * patch.scale
    breaks = np.flatnonzero(near.reshape(len(stations), -1).mean(0) < 0.85)
    low, high = breaks[breaks < 12].max(initial=-1) + 1, breaks[breaks > 12].min(initial=25) - 1
    if not 8 < high - low < 22:
        return []
    middle = np.array([0, 0, depths[[low, high]].mean()])
    return [Slab(slab.matrix @ pose(np.eye(3), middle), depths[high] - depths[low])]


def _silhouette(patch: Patch, local: np.ndarray, within: np.ndarray) -> list[Chain]:
    """Seen along z. `local` (V, 3) are the vertices, of which those `within` (V,) count."""
    if patch.triangles is None:
        spacing = np.sqrt(patch.area / len(local))
        return outlines(local[within, :2], 4 * spacing)
    triangles = patch.triangles[within[patch.triangles].all(1)]
    return borders(local[:, :2], triangles)


def _figure(chains: list[Chain], patch: Patch) -> Figure | None:
    """The largest outline with its holes, unless it is a lattice: that is made of bars."""
    if not chains:
        return None
    if patch.samples.sheet and patch.triangles is not None and not any(c.closed for c in chains):
        return Figure(
            [max(chains, key=lambda chain: chain.length)], TRACING.sheet_wall * patch.scale
        )
    areas = np.array([curves.signed_area(chain.points) for chain in chains])
    outline = chains[areas.argmax()]._replace(closed=True)
    least = (3 * patch.spacing) ** 2 if patch.noise else (0.004 * patch.scale) ** 2
    rows = [
        row
        for row in np.flatnonzero(areas < -least)
        if chains[row].closed and encloses(outline.points, chains[row].points[0])
    ]
    figure = Figure([outline, *(chains[row] for row in rows)])
    return (
        None
        if len(rows) > TRACING.most_holes or areas.max() <= 0 or _is_lattice(figure)
        else figure
    )


def _is_lattice(figure: Figure) -> bool:
    """Whether it is a row of bars, as a ladder is. A gear and a flight of steps are solid."""
    points, box = figure.chains[0].points, np.ptp(figure.chains[0].points, axis=0)
    if _area(figure, 0) / 2 > TRACING.lattice_solidity * box.prod():
        return False
    starts = np.vstack([chain.points for chain in figure.chains])
    ends = np.vstack([chain.path[1:] for chain in figure.chains])
    for axis, share in product((0, 1), (0.21, 0.49, 0.78)):
        first, last = (
            side[:, axis] - points[:, axis].min() - share * box[axis] for side in (starts, ends)
        )
        rows = (first > 0) != (last > 0)
        along = (starts[rows, 1 - axis] * last[rows] - ends[rows, 1 - axis] * first[rows]) / (
            last - first
        )[rows]
        pitches = np.diff(np.sort(along)[::2])
        if (
            len(pitches)
            and (abs(pitches / np.median(pitches) - 1) < 0.1).sum() >= TRACING.least_bars - 1
        ):
            return True
    return False


def _area(figure: Figure, depth: float) -> float:
    return sum(c.length * depth + 2 * curves.signed_area(c.points) for c in figure.chains)


def _bent_plate(patch: Patch, price: float) -> Iterator[Placed]:
    """Fit a cylinder to a thin patch, unroll it, and take its silhouette."""
    points, normals = patch.samples[:2]
    centre, spreads, _ = patch.moments
    up = np.linalg.eigh(normals.T @ normals)[1][:, 2]
    broad = abs(normals @ up) > 0.5
    if broad.mean() < 0.6 or spreads[0] > 0.6 * spreads[1]:
        return
    frame = frame_along(up)
    x, y, z = ((points[broad] - centre) @ frame).T
    side = np.sign(normals[broad] @ up) * (not patch.samples.sheet)
    rows = np.column_stack([x * x / 2, x * y, y * y / 2, x, y, x**0, side])
    xx, xy, yy, *slope, height, _ = np.linalg.lstsq(rows, z, rcond=None)[0]
    curvatures, turns = np.linalg.eigh([[xx, xy], [xy, yy]])
    curvature, (a, b) = curvatures[abs(curvatures).argmax()], turns[:, abs(curvatures).argmax()]
    if abs(curvature) * spreads[2] < 0.04:
        return
    normal = unit(frame @ (*np.negative(slope), 1))
    ahead = unit(frame @ (a, b, np.dot(slope, (a, b))))
    matrix = pose(np.column_stack([np.cross(normal, ahead), normal, ahead]), centre + height * up)
    for _ in range(4):  # from the parabola to the circle
        bend = Deformation(np.full(3, 0.5), np.zeros(2), np.array([0, curvature]))
        x, y, z = bend.straightened(to_local(matrix, points[broad])).T
        change, height, half = np.linalg.lstsq(
            np.column_stack([z * z / 2, z**0, side]), y, rcond=None
        )[0]
        curvature, matrix = (
            curvature + 0.8 * change,
            matrix @ pose(np.eye(3), np.array([0, height, 0])),
        )
    if np.median(abs(y - half * side)) > 0.012 * patch.scale:
        return
    bend = Deformation(np.full(3, 0.5), np.zeros(2), np.array([0, curvature]))
    flat = np.roll(bend.straightened(to_local(matrix, patch.vertices)), 1, 1)
    within = abs(flat[:, 2]) < 3 * abs(half) + 0.03 * patch.scale
    if not (figure := _figure(_silhouette(patch, flat, within), patch)):
        return
    if figure.wall or not (drawn := figure.controls(price, patch.noise)):
        return
    kind, middle = Extrusion.of(drawn, max(2 * half, TRACING.sheet_wall * patch.scale), plate=True)
    if abs(turn := 2 * kind.size[2] * curvature) < MAX_BEND:
        origin, onward = bend.bent(np.array([middle, middle + 1e-5 * np.eye(3)[2]]))
        ahead = unit(onward - origin)
        axes = np.column_stack([(1, 0, 0), np.cross(ahead, (1, 0, 0)), ahead])
        kind = replace(kind, bend=(0, turn))
        yield kind, matrix @ pose(axes, origin)
        yield from _bevelled(kind, matrix @ pose(axes, origin), patch)


KERNEL = ExtrusionKernel()
