"""An extrusion's direction and depth, and the figures that a patch shows across that."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from ...meshes import curves
from ...meshes.poses import pose, to_local, to_world
from ...prepare.patch import Patch
from ...prepare.rays import unit
from .chains import Chain, borders, encloses, joined, outlines, sliced
from .config import TRACING
from .figures import Figure, supported, variants


class Slab(NamedTuple):
    matrix: np.ndarray  # (4, 4) the pose of its middle plane, with the depth along z
    depth: float
    relief: float = 0.0  # how far beyond its faces the patch still counts

    def along(self, outline: np.ndarray) -> np.ndarray:
        """(N, 2) -> (N, K, 3) places from face to face, on the patch."""
        depths = np.linspace(-0.33, 0.33, TRACING.support_rings // 3) * self.depth
        return to_world(
            self.matrix, np.insert(outline[:, None].repeat(len(depths), 1), 2, depths, 2)
        )


def directions_of(patch: Patch) -> list[np.ndarray]:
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


def slabs_of(patch: Patch, frame: np.ndarray) -> Iterator[Slab]:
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
    if patch.samples.sheet and np.ptp(levels) < 0.05 * patch.diagonal:  # a pressed one, as if flat
        yield Slab(pose(frame, z * np.median(heights)), least, np.ptp(levels))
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


def outlines_of(patch: Patch, slab: Slab) -> Iterator[Figure]:
    local = to_local(slab.matrix, patch.vertices)
    flat = slab.depth < (2 * patch.spacing if patch.noise else 2 * TRACING.sheet_wall * patch.scale)
    triangles = None if flat else patch.triangles
    chains = [] if triangles is None else sliced(local, triangles, 0.0137 * slab.depth)
    rimless = slab.depth < patch.diagonal / 4 and not all(chain.closed for chain in chains)
    if triangles is None or rimless:
        within = (
            abs(local[:, 2]) < slab.depth / 2 + slab.relief + 3 * patch.noise + 0.004 * patch.scale
        )
        if figure := largest_figure(silhouette(patch, local, within), patch):
            yield figure
    if not chains or len(chains) > 4 * TRACING.most_holes:
        return
    thin = slab.depth < 2 * TRACING.support_distance * patch.scale
    kept = chains if thin else supported(chains, patch, slab.along)
    share = sum(chain.length for chain in kept) / sum(chain.length for chain in chains)
    for some in [kept] * bool(kept) + [chains] * (0.25 < share < 0.97):
        reach = TRACING.longest_bridge * np.ptp(np.vstack([c.points for c in some]), axis=0).max()
        figure = largest_figure(joined(some, reach), patch)
        if figure and (figure.wall or _area(figure, slab.depth) > TRACING.least_cover * patch.area):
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


def silhouette(patch: Patch, local: np.ndarray, within: np.ndarray) -> list[Chain]:
    """Seen along z. `local` (V, 3) are the vertices, of which those `within` (V,) count."""
    if patch.triangles is None:
        spacing = np.sqrt(patch.area / len(local))
        return outlines(local[within, :2], 4 * spacing)
    triangles = patch.triangles[within[patch.triangles].all(1)]
    return borders(local, triangles)


def largest_figure(chains: list[Chain], patch: Patch) -> Figure | None:
    """The largest outline with its holes, unless it is a lattice: that is made of bars."""
    if not chains:
        return None
    if patch.samples.sheet and patch.triangles is not None and not any(c.closed for c in chains):
        return Figure(
            [max(chains, key=lambda chain: chain.length)], TRACING.sheet_wall * patch.scale
        )
    areas = np.array([curves.signed_area(chain.points) for chain in chains])
    if areas.max() <= 0 and chains[areas.argmin()].closed:  # the lining of something else
        return Figure([chains[areas.argmin()]], TRACING.sheet_wall * patch.scale)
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
        pitch = np.median(pitches) if len(pitches) else 0
        if np.sum(abs(pitches - pitch) < 0.1 * pitch) >= TRACING.least_bars - 1:
            return True
    return False


def _area(figure: Figure, depth: float) -> float:
    return sum(c.length * depth + 2 * curves.signed_area(c.points) for c in figure.chains)
