"""Parts that touch in the source are made to touch."""

from dataclasses import replace

import numpy as np
import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree
from torch import Tensor

from ..superquadric import SIZE
from ..surface import Surface
from .assembly import Assembly
from .cost import skin
from .distance import Probe, signed_distances
from .evidence import Pins
from .parts import Parts
from .struts import strutted

OVERLAP = 0.001  # how far parts reach into each other at a joint
SEAM_HARM, BRIDGE_HARM = 3e-4, 4e-3  # what one pull may add to the mean distance where it acts
STRENGTHS = (0.5, 3, 15, 100)
SMALL_GAP = 0.012  # a larger one is closed only where the result would otherwise fall apart
LARGEST_GAP = 0.1
OPEN = 0.2  # the cost of a gap that stays, for its width
MIDDLE_STEPS = 8


def joined(assembly: Assembly, surface: Surface, room: int, boxes: bool) -> Parts:
    """Close the gaps between parts that meet on the source's surface.

    The lesser of two parts reaches for the greater, so that a small one does not distort a body.
    A wide gap that must close gets a strut, while there is `room` for more parts. Without it,
    both ways of reaching are tried.
    """
    pairs, borders = _meetings(assembly.parts, surface)
    if not len(pairs):
        return assembly.parts
    pairs = pairs.gather(1, assembly.shares()[pairs].argsort(dim=1, stable=True))
    points, gaps = _closest(assembly.parts, pairs, borders)
    small = gaps < SMALL_GAP
    assembly = _closed(assembly, pairs[small], points[small], SEAM_HARM)

    # More may be spent on the gaps at which the result would fall apart.
    points, gaps = _middles(assembly.parts, pairs, points)
    ends = tuple(np.sort(pairs.cpu().numpy()).T)
    lengths = coo_array((gaps.cpu().numpy().clip(0) + 1e-6, ends), (len(assembly.parts),) * 2)
    needed = pairs.new_tensor(minimum_spanning_tree(lengths).toarray()[ends] > 0).bool()
    needed &= gaps < LARGEST_GAP
    if not (gaps[needed] > 0).any():
        return assembly.parts
    if room and (wide := needed & (gaps > SMALL_GAP)).any():
        sides = pairs[wide].split(1, 1)
        feet = torch.stack([_inside(assembly.parts, s, borders[wide], 3)[0] for s in sides], 1)
        return joined(strutted(assembly, pairs[wide], feet, room, boxes), surface, 0, boxes)
    pairs, points = pairs[needed], points[needed]
    ways = [_closed(assembly, way, points, BRIDGE_HARM) for way in (pairs, pairs.flip(1))]
    assembly = min(ways, key=lambda way: way.total() + OPEN * _widest(way.parts, pairs, points))
    return _swollen(assembly.parts, pairs, points)


def _widest(parts: Parts, pairs: Tensor, points: Tensor) -> float:
    return float(_middles(parts, pairs, points)[1].relu().max())


def _swollen(parts: Parts, pairs: Tensor, points: Tensor) -> Parts:
    """Close the hairline gaps that a fit leaves, by letting the lesser kind grow."""
    for _ in range(3):
        points, gaps = _middles(parts, pairs, points)
        if not (hairline := (gaps > 0) & (gaps < SMALL_GAP)).any():
            break
        lesser = parts[pairs[:, 0]]
        probe = Probe(lesser, _inside(parts, pairs[:, 1:], points, 2)[0][..., None])
        velocity = probe.velocity(probe.normals(), torch.ones_like(probe.distance))
        rates = torch.cat(velocity, 1)[:, SIZE, 0].relu()
        wanted = (probe.distance + _depths(lesser)[:, None]).relu() * hairline[:, None]
        growth = wanted * rates / rates.square().sum(1, keepdim=True).clamp(min=0.25)
        shapes = parts.shapes.clone()
        shapes[:, SIZE] += ((parts.kinds[:, None] == lesser.kinds)[..., None] * growth).amax(1)
        parts = replace(parts, shapes=shapes)
    return parts


def _closed(assembly: Assembly, pairs: Tensor, points: Tensor, harm: float) -> Assembly:
    """Pin the first part of each pair to a point within the second, harder and harder."""
    holds = pairs[:, 0] == torch.arange(len(assembly.parts), device=pairs.device)[:, None]  # (P, J)
    for strength in STRENGTHS if len(pairs) else ():
        parts = assembly.parts
        points, gaps = _middles(parts, pairs, points)
        if not len(loose := assembly.kinds_of(holds[:, gaps > 0].any(1))):
            break
        anchors = _inside(parts, pairs[:, 1:], points, 2)[0]
        pins = Pins(anchors.T, strength * holds[loose], _depths(parts)[loose])
        trial = assembly.fitted(loose, parts[loose], [0.002], pins=pins)
        assembly = assembly.attempt(loose, trial, harm * (assembly.shares()[loose] + 0.03))[0]
    return assembly


def _depths(parts: Parts) -> Tensor:
    """(P,) how deep a joint lies in each part. A sheet is too thin for the usual overlap."""
    return (parts.sizes.amin(1) / 4).clamp(max=OVERLAP)


def _meetings(parts: Parts, surface: Surface) -> tuple[Tensor, Tensor]:
    """The pairs of parts (J, 2) that own neighbouring samples, and a sample on each border."""
    distances = signed_distances(parts, parts.shapes.new_tensor(surface.points.T.copy()))
    owners = distances.argmin(0).cpu().numpy()
    a, b = surface.tree.query_pairs(1.5 * surface.spacing, output_type="ndarray").T
    offsets = surface.points[b] - surface.points[a]
    gap = np.minimum((offsets * surface.normals[a]).sum(1), -(offsets * surface.normals[b]).sum(1))
    facing = (surface.normals[a] * surface.normals[b]).sum(1) < -0.5
    border = (owners[a] != owners[b]) & ~(facing & (gap > OVERLAP))
    a, b = a[border], b[border]
    pairs = np.sort(np.stack([owners[a], owners[b]], 1), 1)
    nearest = np.argsort(distances.cpu().numpy()[pairs, a[:, None]].max(1), kind="stable")
    pairs, first = np.unique(pairs[nearest], axis=0, return_index=True)
    return parts.kinds.new_tensor(pairs), parts.shapes.new_tensor(surface.points[a[nearest[first]]])


def _closest(parts: Parts, pairs: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """As `_middles`, or from the first part's skin where that comes nearer. Two round parts may
    touch far from the crease between them."""
    samples = skin(parts[pairs[:, 0]])[0]  # (J, 3, I)
    nearest = signed_distances(parts[pairs[:, 1]], samples).argmin(1)
    starts = samples.gather(2, nearest[:, None, None].expand(-1, 3, 1))[..., 0]
    points, gaps = _middles(parts, pairs.repeat(2, 1), torch.cat([points, starts]))
    (own, other), (gap, other_gap) = points.chunk(2), gaps.chunk(2)
    better = other_gap < gap - OVERLAP
    return other.where(better[:, None], own), other_gap.where(better, gap)


def _middles(parts: Parts, pairs: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """Move each point (J, 3) into both of its parts, or else midway. Also returns the gaps."""
    points, distances = _inside(parts, pairs, points, MIDDLE_STEPS)
    return points, 2 * distances.amax(1)


def _inside(parts: Parts, rows: Tensor, points: Tensor, steps: int) -> tuple[Tensor, Tensor]:
    """Step each point (J, 3) toward the inside of its one or two parts (J, K). Also returns how
    far it lay outside them (J, K) before the last step."""
    owners, count = parts[rows.flatten()], rows.shape[1]
    depths = _depths(owners)[:, None]
    for _ in range(steps):
        probe = Probe(owners, points.repeat_interleave(count, 0)[..., None])
        moves = owners.axes.bmm(probe.normals())[..., 0] * (probe.distance + depths).relu()
        points = points - moves.view(-1, count, 3).sum(1) / count**0.5
    return points, probe.distance.view(-1, count)
