"""Thin parts are widened until no hole is left between them, where the source is an open sheet."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from ...meshes.poses import pose, to_world
from ...prepare.openings import Openings
from ...prepare.rays import Occluder
from ...prepare.surface import Surface
from ...prepare.topology import components, groups
from ...primitives.superquadric import EXPONENT_RANGE, Superquadric
from ..config import CLEANUP
from ..mixed.layout import Layout
from ..mixed.twins import Twins
from ..mixed.typed import as_parts, as_twins
from ..optimise.distance import Straightened, signed_distances
from ..optimise.parts import SHIFT, Parts
from ..optimise.solver import within_limits
from .trimming import cut


def covering(layout: Layout, surface: Surface, openings: Openings, room: int) -> Layout:
    """Seams close as the parts widen. Wider holes get plates, while there is `room`."""
    wanted = surface.two_sided
    if len(slots := openings.points[openings.margins > 0]):  # their rims are left alone
        wanted = wanted & (KDTree(slots).query(surface.points)[0] > CLEANUP.covering_reach)

    def bare() -> np.ndarray:
        return np.flatnonzero(wanted & _bare(layout, surface.points, surface.normals))

    if len(rows := bare()) < CLEANUP.least_hole:
        return layout
    if len(layout.parts):
        seams = layout.parts.shapes.new_tensor(surface.points[rows].T.copy())
        layout = layout.with_parts(_widened(layout.parts, seams))
        rows = bare()
    points = surface.points[rows]
    pairs = KDTree(points).query_pairs(3 * surface.spacing, output_type="ndarray")
    holes = sorted(groups(components(len(rows), *pairs.T)), key=len, reverse=True)
    plates = [
        plate
        for hole in holes
        if len(hole) >= CLEANUP.least_hole
        for plate in _plates(points[hole], surface.normals[rows[hole]], 1.5 * surface.spacing)
    ]
    added = as_parts(plates[:room], layout.parts.shapes.device)
    return layout.with_parts(Parts.join(layout.parts, added))


def _plates(points: np.ndarray, normals: np.ndarray, margin: float) -> Iterator[Twins]:
    """Flat boxes that hold the points (N, 3)."""
    up, offsets = np.linalg.eigh(normals.T @ normals)[1][:, 2], points - points.mean(0)
    flat = offsets - np.outer(offsets @ up, up)
    along = np.linalg.eigh(flat.T @ flat - np.outer(up, up))[1][:, 2]
    axes = np.column_stack([up, np.cross(along, up), along])
    low, high = (points @ axes).min(0), (points @ axes).max(0)
    half, beyond = (high - low) / 2, offsets @ along > 0
    if half[0] > 2 * CLEANUP.plug_thickness and half[2] > CLEANUP.least_plug:
        for side in (beyond, ~beyond):
            yield from _plates(points[side], normals[side], margin)
        return
    size = np.maximum(half + np.array([0, margin, margin]), CLEANUP.plug_thickness)
    kind = Superquadric(tuple(size.tolist()), (EXPONENT_RANGE[0],) * 2)
    yield Twins(kind, pose(axes, axes @ (low + high) / 2)[None])


def _bare(layout: Layout, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """(N,) whether a line along each normal passes between the parts."""
    corners = np.concatenate(
        [
            to_world(matrix, twins.corners)
            for twins in (*as_twins(layout.parts), *layout.fixed)
            for matrix in twins.matrices
        ]
    )
    parts = Occluder(corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3))
    reach = CLEANUP.covering_reach
    return parts.cast(points + reach * normals, -normals).distance > 2 * reach


def _widened(parts: Parts, points: Tensor) -> Parts:
    """Each kind's rims move out over the points (3, N) that are nearest to its parts."""
    distances, owners = signed_distances(parts, points).min(0)
    if not (near := distances < CLEANUP.widest_seam).any():
        return parts
    own = parts[owners[near]]
    local = Straightened(own, points.T[near, :, None])
    places = torch.cat([local.xy, local.z], 1)[..., 0]
    beyond = torch.cat([local.sides, local.ends], 1)[..., 0]
    beyond.scatter_(1, own.sizes.argmin(1, keepdim=True), -torch.inf)  # the thickness stays
    # Within a round corner of the box, a point lies beyond neither side.
    axes, needs = beyond.argmax(1), beyond.amax(1).relu() + CLEANUP.covering_overlap
    signs = places.gather(1, axes[:, None])[:, 0].sign()
    for kind in own.kinds.unique():
        rows = (parts.kinds == kind).nonzero()[:, 0]
        for axis in range(3):
            twins, mine = parts[rows], (own.kinds == kind) & (axes == axis)
            ends = torch.stack([(needs * (mine & (signs == side))).max() for side in (1, -1)])
            if ends.any():
                ends = ends if twins.free[:, SHIFT][:, axis].all() else ends.max().expand(2)
                shares = (ends / twins.sizes[0, axis]).clamp(max=0.2)
                parts = parts.put(rows, cut(twins, axis, *-shares))
    return replace(parts, shapes=within_limits(parts.shapes))
