"""Which parts meet on the source's surface, and how wide the gap between them is."""

import numpy as np
import torch
from torch import Tensor

from ...prepare.surface import Surface
from ..config import CLEANUP
from ..mixed.layout import Layout
from ..optimise.cost import sample_surfaces
from ..optimise.distance import signed_distances


def contacts(layout: Layout, surface: Surface) -> tuple[Tensor, Tensor]:
    """The pairs of parts (J, 2) that own neighbouring samples, and a sample on each border."""
    owners, distances = layout.nearest(surface.points, signed=True)
    a, b = surface.tree.query_pairs(1.5 * surface.spacing, output_type="ndarray").T
    offsets = surface.points[b] - surface.points[a]
    gap = np.minimum((offsets * surface.normals[a]).sum(1), -(offsets * surface.normals[b]).sum(1))
    facing = (surface.normals[a] * surface.normals[b]).sum(1) < -0.5
    border = (owners[a] != owners[b]) & ~(facing & (gap > CLEANUP.overlap))
    a, b = a[border], b[border]
    pairs = np.sort(np.stack([owners[a], owners[b]], 1), 1)
    apart = np.linalg.norm(surface.points[a] - surface.points[b], axis=1)
    nearest = np.argsort(np.maximum(distances[a], distances[b]) + apart, kind="stable")
    pairs, first = np.unique(pairs[nearest], axis=0, return_index=True)
    parts = layout.parts
    return parts.kinds.new_tensor(pairs), parts.shapes.new_tensor(surface.points[a[nearest[first]]])


def closest(layout: Layout, pairs: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """As `middles`, or from the first part's own surface where that comes nearer. Two round parts
    may touch far from the crease between them."""
    parts, starts = layout.parts, points.clone()
    if (own := (pairs < len(parts)).all(1)).any():
        samples = sample_surfaces(parts[pairs[own, 0]])[0]  # (J, 3, I)
        nearest = signed_distances(parts[pairs[own, 1]], samples).argmin(1)
        starts[own] = samples.gather(2, nearest[:, None, None].expand(-1, 3, 1))[..., 0]
    points, gaps = middles(layout, pairs.repeat(2, 1), torch.cat([points, starts]))
    (first, other), (gap, other_gap) = points.chunk(2), gaps.chunk(2)
    better = other_gap < gap - CLEANUP.overlap
    return other.where(better[:, None], first), other_gap.where(better, gap)


def middles(layout: Layout, pairs: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """Move each point (J, 3) into both of its parts, or else midway. Also returns the gaps."""
    points, distances = inside(layout, pairs, points, CLEANUP.projection_steps)
    return points, 2 * distances.amax(1)


def inside(layout: Layout, rows: Tensor, points: Tensor, steps: int) -> tuple[Tensor, Tensor]:
    """Step each point (J, 3) toward the inside of its one or two parts (J, K). Also returns how
    far it lay outside them (J, K) before the last step."""
    count, rows = rows.shape[1], rows.flatten()
    depths = joint_depths(layout.sizes())[rows]
    for _ in range(steps):
        distances, normals = layout.query(rows, points.repeat_interleave(count, 0))
        moves = normals * (distances + depths).relu()[:, None]
        points = points - moves.view(-1, count, 3).sum(1) / count**0.5
    return points, distances.view(-1, count)


def joint_depths(sizes: Tensor) -> Tensor:
    """(P,) how deep a joint lies in each part. A sheet is too thin for the usual overlap."""
    return (sizes.amin(1) / 4).clamp(max=CLEANUP.overlap)
