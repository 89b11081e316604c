"""Find a direction and a depth, slice the patch across it, and keep what runs the whole way."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...meshes.poses import pose, to_local
from ...prepare.patch import Patch
from ...prepare.rays import unit
from ...primitives.deformation import Deformation
from ...primitives.extrusion import Extrusion
from ...primitives.sliders import MAX_BEND, MAX_TAPER
from ..tracing.axes import frame_along
from ..tracing.config import TRACING
from ..tracing.figures import Figure
from ..tracing.slabs import Slab, directions_of, largest_figure, outlines_of, silhouette, slabs_of
from .base import Placed
from .drawn import DrawnKernel, figure_distances


class ExtrusionKernel(DrawnKernel[Extrusion]):
    def drawn_distances(self, kind: Extrusion, points: np.ndarray) -> np.ndarray:
        points, bevel = kind.turned(points, back=True), kind.rim
        along = abs(points[:, 2]) - kind.half_depth
        return _rounded(figure_distances(kind, points[:, :2]), along, bevel)

    def price(self, kind: Extrusion) -> float:
        return super().price(kind) + TRACING.slider_price * bool(kind.bevel)

    def propose(self, patch: Patch, price: float) -> Iterator[Placed]:
        for frame in directions_of(patch):
            for slab in slabs_of(patch, frame):
                for figure in outlines_of(patch, slab):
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
        left = np.square(rows @ taper + normals[sides, 2]).sum()
        if abs(taper).max() > 0.02 and left < 0.5 * np.square(normals[sides, 2]).sum():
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
    if not (figure := largest_figure(silhouette(patch, flat, within), patch)):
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
