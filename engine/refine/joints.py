"""Where parts meet: no part runs on through another, and those that touch in the source touch."""

from dataclasses import replace

import numpy as np
import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree
from torch import Tensor

from ..rotations import rotation
from ..superquadric import BEND, EXPONENTS, SIZE, TAPER, deform
from ..surface import Surface
from .assembly import Assembly
from .distance import Probe, signed_distances
from .evidence import Pins
from .parts import SHIFT, Parts, membership
from .solver import fit

OVERLAP = 0.001  # how far parts reach into each other at a joint
SEAM_HARM, BRIDGE_HARM = 3e-4, 4e-3  # what one pull may add to the mean distance where it acts
STRENGTHS = (0.3, 1, 3, 10, 30, 100)
FLUSH = 0.0015  # a face this near another part's surface is hidden by it
CRISP = 0.3  # an exponent
CUTS = 24  # tried along each half of a part
SMALL_GAP = 0.012  # a larger one is closed only where the result would otherwise fall apart
LARGEST_GAP = 0.1


def trimmed(parts: Parts) -> Parts:
    """Cut off flat ends that lie inside other parts. Their faces would flicker through."""
    for members in membership(parts.kinds):
        rows = members.nonzero()[:, 0]
        for axis in _flat_axes(parts.shapes[rows[0]]):
            parts = parts.put(rows, _cut(parts[rows], axis, *_hidden_ends(parts, rows, axis)))
    return parts


def _flat_axes(shape: Tensor) -> list[int]:
    """The axes along which a cut leaves the rest of the shape as it is."""
    profile, section = shape[EXPONENTS].tolist()
    if profile > CRISP:
        return []
    return [2] if section > CRISP or shape[TAPER].any() or shape[BEND].any() else [0, 1, 2]


def _hidden_ends(parts: Parts, rows: Tensor, axis: int) -> Tensor:
    """(2,) how much of the half-size can go at the high and the low end of a kind's twins."""
    twins = parts[rows]
    shares = torch.linspace(1, 0, CUTS + 1, device=twins.shapes.device)[:-1]
    spots = shares.new_tensor([(0, 1, 1, -1, -1), (0, 1, -1, 1, -1)]) * 0.7
    depths = torch.stack([shares, -shares])[None, ..., None].expand(-1, -1, -1, 5)
    unit = torch.cat([depths, spots[:, None, None].expand(-1, 2, CUTS, -1)]).roll(axis, 0)
    local = torch.stack(deform(torch, twins.shapes, *unit.flatten(1)[:, None]), 1)
    points = twins.to_world(local).transpose(0, 1).flatten(1)
    outside = signed_distances(parts, points).view(len(parts), len(twins), 2, CUTS, 5)

    def removable() -> Tensor:
        hidden = (outside.amin(0).amax((0, 3)) < FLUSH).cumprod(1).sum(1)
        cuts = ((hidden - 1) / CUTS - 2 * FLUSH / twins.sizes[0, axis]).clamp(min=0)
        return cuts * (hidden < CUTS).all()

    outside[rows, torch.arange(len(rows))] = torch.inf
    shared = removable() / 2  # where twins overlap, each gives way by half
    outside[rows] = torch.inf
    cuts = removable().maximum(shared)
    return cuts if twins.free[:, SHIFT][:, axis].all() else cuts.min().expand(2)


def _cut(parts: Parts, axis: int, high: Tensor, low: Tensor) -> Parts:
    """Shorter at each end of an axis, by these shares of the half-size."""
    middle, left = (low - high) / 2, 1 - (low + high) / 2
    unit = middle * torch.eye(3, device=middle.device)[axis, :, None, None]
    centres = parts.to_world(torch.stack(deform(torch, parts.shapes, *unit), 1))[..., 0]
    shapes, axes = parts.shapes.clone(), parts.axes
    shapes[:, axis] *= left
    if axis == 2:
        x, y = shapes[:, BEND].unbind(1)
        axes = axes @ rotation(torch.stack([-y, x, 0 * x], 1) * middle / 2)
        widening = 1 + shapes[:, TAPER] * middle
        shapes[:, :2] *= widening
        shapes[:, TAPER] *= left / widening
        shapes[:, BEND] *= left
    return replace(parts, shapes=shapes, axes=axes, centres=centres)


def joined(assembly: Assembly, surface: Surface) -> Parts:
    """Close the gaps between parts that meet on the source's surface."""
    pairs, points = _meetings(assembly.parts, surface)
    if not len(pairs):
        return assembly.parts
    points, gaps = _middles(assembly.parts, pairs, points)
    small = gaps < SMALL_GAP
    assembly = _closed(assembly, pairs[small], points[small], SEAM_HARM)

    # Whatever it costs, the result is in no more pieces than the source.
    points, gaps = _middles(assembly.parts, pairs, points)
    ends = tuple(pairs.T.cpu().numpy())
    lengths = coo_array((gaps.cpu().numpy().clip(0) + 1e-6, ends), (len(assembly.parts),) * 2)
    needed = pairs.new_tensor(minimum_spanning_tree(lengths).toarray()[ends] > 0).bool()
    needed &= gaps < LARGEST_GAP
    pairs, points = pairs[needed], points[needed]
    return _swollen(_closed(assembly, pairs, points, BRIDGE_HARM).parts, pairs, points)


def _swollen(parts: Parts, pairs: Tensor, points: Tensor) -> Parts:
    """Close the hairline gaps that a fit leaves, by letting both kinds grow toward the joint."""
    for _ in range(3 if len(pairs) else 0):
        points, gaps = _middles(parts, pairs, points)
        both = parts[pairs.flatten()]
        probe = Probe(both, points.repeat_interleave(2, 0)[..., None])
        rates = probe.velocity(probe.normals(), torch.ones_like(probe.distance))[:, SIZE, 0].relu()
        wanted = (probe.distance + _depths(both)[:, None]).relu()
        wanted *= ((gaps > 0) & (gaps < SMALL_GAP)).repeat_interleave(2)[:, None]
        growth = wanted * rates / rates.square().sum(1, keepdim=True).clamp(min=0.25)
        shapes = parts.shapes.clone()
        shapes[:, SIZE] += ((parts.kinds[:, None] == both.kinds)[..., None] * growth).amax(1)
        parts = replace(parts, shapes=shapes)
    return parts


def _closed(assembly: Assembly, pairs: Tensor, points: Tensor, harm: float) -> Assembly:
    """Pin both parts of each pair to a point between them, harder and harder."""
    rows = torch.arange(len(assembly.parts), device=pairs.device)
    holds = (pairs == rows[:, None, None]).any(2)  # (P, J)
    for strength in STRENGTHS if len(pairs) else ():
        parts = assembly.parts
        points, gaps = _middles(parts, pairs, points)
        loose = torch.isin(parts.kinds, parts.kinds[holds[:, gaps > 0].any(1)])
        if not loose.any():
            break
        pins = Pins(points.T, strength * holds, _depths(parts))
        trial = fit(parts, assembly.target, assembly.rivals(), [0.002], 384, pins=pins)
        allowance = harm * (assembly.shares() + 0.03)
        assembly = assembly.attempt(trial.where(loose, parts), allowance)[0]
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


def _middles(parts: Parts, pairs: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """Move each point (J, 3) into both of its parts, or else midway. Also returns the gaps."""
    both = parts[pairs.flatten()]
    for _ in range(12):
        probe = Probe(both, points.repeat_interleave(2, 0)[..., None])
        steps = (both.axes @ probe.normals())[..., 0] * (
            probe.distance + _depths(both)[:, None]
        ).relu()
        points = points - 0.7 * steps.view(-1, 2, 3).sum(1)
    return points, 2 * probe.distance.view(-1, 2).amax(1)
