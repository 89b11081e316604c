"""Parts that touch in the source are made to touch."""

from dataclasses import replace

import numpy as np
import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree
from torch import Tensor

from ...prepare.surface import Surface
from ...primitives.superquadric import SIZE
from ...result.relations import Joint
from ..config import CLEANUP, SEARCH
from ..mixed.layout import Layout
from ..optimise.assembly import Assembly
from ..optimise.distance import DistanceQuery
from ..optimise.normal_equations import PointConstraints
from ..optimise.target import Target
from .contacts import closest, contacts, inside, joint_depths, middles
from .struts import strutted


def close_gaps(
    layout: Layout, target: Target, surface: Surface, room: int
) -> tuple[Layout, list[Joint]]:
    """Also returns the joints that hold in the end. Only superquadrics change.

    The smaller of two parts is extended to touch the larger, so that it does not distort a body.
    A wide gap that must close gets a strut, while there is `room` for more parts. Without it,
    extending either part is tried.
    """
    pairs, borders = contacts(layout, surface) if len(layout) > 1 else (torch.empty(0),) * 2
    if not len(pairs):
        return layout, []
    assembly, count = Assembly.of(layout.parts, target), len(layout.parts)
    shares = torch.nn.functional.pad(assembly.shares(), (0, len(layout) - count), value=torch.inf)
    pairs = pairs.gather(1, shares[pairs].argsort(dim=1, stable=True))
    points, gaps = closest(layout, pairs, borders)
    small = gaps < CLEANUP.small_gap
    assembly = _pulled(layout, assembly, pairs[small], points[small], CLEANUP.seam_harm)
    layout = layout.with_parts(assembly.parts)

    # More may be spent on the gaps at which the result would fall apart.
    points, gaps = middles(layout, pairs, points)
    needed = _spanning(pairs, gaps, len(layout)) & (gaps < CLEANUP.largest_gap)
    needed &= pairs[:, 0] < count
    if room and (wide := needed & (gaps > CLEANUP.small_gap) & (pairs[:, 1] < count)).any():
        feet = [inside(layout, side, borders[wide], 3)[0] for side in pairs[wide].split(1, 1)]
        parts = strutted(assembly, pairs[wide], torch.stack(feet, 1), room)
        return close_gaps(layout.with_parts(parts), target, surface, 0)
    if (gaps[needed] > 0).any():
        layout = _bridged(layout, assembly, pairs[needed], points[needed])
        points, gaps = middles(layout, pairs, points)
    return layout, _joints(pairs, points, gaps)


def joints_of(layout: Layout, surface: Surface) -> list[Joint]:
    """Of parts that stay as they are."""
    pairs, borders = contacts(layout, surface) if len(layout) > 1 else (torch.empty(0),) * 2
    return _joints(pairs, *middles(layout, pairs, borders)) if len(pairs) else []


def _joints(pairs: Tensor, points: Tensor, gaps: Tensor) -> list[Joint]:
    held = gaps < CLEANUP.touching
    rows = zip(pairs[held].tolist(), points[held].tolist(), strict=True)
    return [Joint(tuple(pair), tuple(point)) for pair, point in rows]


def _spanning(pairs: Tensor, gaps: Tensor, count: int) -> Tensor:
    """(J,) the pairs that hold all the parts together across the narrowest gaps."""
    ends = tuple(np.sort(pairs.cpu().numpy()).T)
    lengths = coo_array((gaps.cpu().numpy().clip(0) + 1e-6, ends), (count, count))
    return pairs.new_tensor(minimum_spanning_tree(lengths).toarray()[ends] > 0).bool()


def _bridged(layout: Layout, assembly: Assembly, pairs: Tensor, points: Tensor) -> Layout:
    def cost(way: Assembly) -> float:
        gaps = middles(layout.with_parts(way.parts), pairs, points)[1]
        return way.total() + CLEANUP.open_cost * float(gaps.relu().max())

    orders = pairs, pairs.flip(1)
    ways = [_pulled(layout, assembly, order, points, CLEANUP.bridge_harm) for order in orders]
    return _swollen(layout.with_parts(min(ways, key=cost).parts), pairs, points)


def _swollen(layout: Layout, pairs: Tensor, points: Tensor) -> Layout:
    """Close the hairline gaps that a fit leaves, by letting the smaller kind grow."""
    for _ in range(3):
        points, gaps = middles(layout, pairs, points)
        if not (hairline := (gaps > 0) & (gaps < CLEANUP.small_gap)).any():
            break
        parts, smaller = layout.parts, layout.parts[pairs[:, 0]]
        query = DistanceQuery(smaller, inside(layout, pairs[:, 1:], points, 2)[0][..., None])
        jacobian = query.jacobian(query.normals(), torch.ones_like(query.distance))
        rates = torch.cat(jacobian, 1)[:, SIZE, 0].relu()
        wanted = (query.distance + joint_depths(smaller.sizes)[:, None]).relu() * hairline[:, None]
        growth = wanted * rates / rates.square().sum(1, keepdim=True).clamp(min=0.25)
        shapes = parts.shapes.clone()
        shapes[:, SIZE] += ((parts.kinds[:, None] == smaller.kinds)[..., None] * growth).amax(1)
        layout = layout.with_parts(replace(parts, shapes=shapes))
    return layout


def _pulled(
    layout: Layout, assembly: Assembly, pairs: Tensor, points: Tensor, harm: float
) -> Assembly:
    """Pin the first part of each pair to a point within the second, harder and harder."""
    holds = pairs[:, 0] == torch.arange(len(assembly.parts), device=pairs.device)[:, None]  # (P, J)
    for strength in CLEANUP.pull_strengths if holds.any() else ():
        parts, layout = assembly.parts, layout.with_parts(assembly.parts)
        points, gaps = middles(layout, pairs, points)
        if not len(loose := assembly.kinds_of(holds[:, gaps > 0].any(1))):
            break
        anchors = inside(layout, pairs[:, 1:], points, 2)[0]
        depths = joint_depths(parts.sizes)[loose]
        pins = PointConstraints(anchors.T, strength * holds[loose], depths)
        trial = assembly.fitted(loose, parts[loose], SEARCH.close_scales, pins=pins)
        assembly = assembly.attempt(loose, trial, harm * (assembly.shares()[loose] + 0.03))[0]
    return assembly
