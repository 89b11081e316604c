"""Where parts meet: no part runs on through another, and those that touch in the source touch."""

from dataclasses import replace

import numpy as np
import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree
from torch import Tensor

from ..superquadric import BEND, EXPONENTS, TAPER, deform
from ..surface import Surface
from . import cost
from .assembly import Assembly
from .distance import Probe, signed_distances
from .parts import SHIFT, Parts, membership
from .solver import Pins, fit

OVERLAP = 0.001  # how far parts reach into each other at a joint
HARM = 5e-4
CUTS = 24  # tried along each half of a part
SMALL_GAP = 0.012  # a larger one is closed only where the result would otherwise fall apart
LARGEST_GAP = 0.06


def trimmed(parts: Parts) -> Parts:
    """Cut off flat ends that lie inside other parts. Their faces would flicker through."""
    shares = torch.linspace(1, 0, CUTS + 1, device=parts.shapes.device)[:-1]
    spots = shares.new_tensor([(0, 1, 1, -1, -1), (0, 1, -1, 1, -1)]) * 0.7
    for members in membership(parts.kinds):
        rows = members.nonzero()[:, 0]
        if len(rows) == len(parts):
            break
        for axis in range(3):
            own = parts[rows]
            profile, section = own.shapes[0, EXPONENTS]
            bent_or_tapered = own.shapes[0, 5:].any()
            if (
                profile > 0.3
                or (axis == 2 and own.shapes[0, BEND].any())
                or (axis < 2 and (section > 0.3 or bent_or_tapered))
            ):
                continue
            depths = torch.stack([shares, -shares])[None, ..., None].expand(-1, -1, -1, 5)
            unit = torch.cat([depths, spots[:, None, None].expand(-1, 2, CUTS, -1)]).roll(axis, 0)
            points = own.to_world(
                torch.stack(deform(torch, own.shapes, *unit.flatten(1)[:, None]), 1)
            )
            inside = signed_distances(parts[~members], points.transpose(0, 1).flatten(1)).amin(0)
            hidden = (inside.view(len(own), 2, CUTS, 5).amax((0, 3)) < OVERLAP).cumprod(1).sum(1)
            size = own.sizes[0, axis]
            cuts = ((hidden - 1) / CUTS - 2 * OVERLAP / size).clamp(min=0) * (hidden < CUTS).all()
            if not own.free[:, SHIFT][:, axis].all():
                cuts = cuts.min().expand(2)
            parts = parts.put(rows, _cut(own, axis, *cuts))
    return parts


def _cut(parts: Parts, axis: int, high: Tensor, low: Tensor) -> Parts:
    """Shorter at each end of an axis, by these shares of the half-size."""
    middle, left = (low - high) / 2, 1 - (low + high) / 2
    shapes = parts.shapes.clone()
    shapes[:, axis] *= left
    if axis == 2:
        widening = 1 + shapes[:, TAPER] * middle
        shapes[:, :2] *= widening
        shapes[:, TAPER] *= left / widening
    centres = parts.centres + parts.axes[:, :, axis] * parts.sizes[:, axis, None] * middle
    return replace(parts, shapes=shapes, centres=centres)


def joined(assembly: Assembly, surface: Surface) -> Parts:
    """Close the gaps between parts that meet on the source's surface."""
    parts, target = assembly.parts, assembly.target
    pairs, points = _meetings(parts, surface)
    if not len(pairs):
        return parts
    points, gaps = _middles(parts, pairs, points)
    lengths = coo_array(
        (gaps.cpu().numpy().clip(0) + 1e-6, pairs.T.cpu().numpy()), (len(parts),) * 2
    )
    needed = minimum_spanning_tree(lengths).toarray()[tuple(pairs.T.cpu().numpy())] > 0
    kept = gaps < torch.where(torch.tensor(needed, device=gaps.device), LARGEST_GAP, SMALL_GAP)
    pairs, points, gaps = pairs[kept], points[kept], gaps[kept]

    for strength in (0.3, 1, 3, 10, 30):
        if not (gaps > 0).any():
            break
        holds = (pairs[None] == torch.arange(len(parts), device=pairs.device)[:, None, None]).any(2)
        pins = Pins(points.T.expand(len(parts), -1, -1), strength * holds, _depths(parts))
        loose = holds[:, gaps > 0].any(1)
        loose = torch.isin(parts.kinds, parts.kinds[loose])
        trial = fit(parts, target, cost.rivals(assembly.paid), [0.002], 384, pins=pins)
        assembly = assembly.attempt(trial.where(loose, parts), HARM * assembly.shares() + 2e-5)[0]
        parts = assembly.parts
        points, gaps = _middles(parts, pairs, points)
    return parts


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
