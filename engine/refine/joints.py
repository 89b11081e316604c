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
from .distance import Probe, signed_distances
from .evidence import Pins
from .parts import Parts

OVERLAP = 0.001  # how far parts reach into each other at a joint
SEAM_HARM, BRIDGE_HARM = 3e-4, 4e-3  # what one pull may add to the mean distance where it acts
STRENGTHS = (0.5, 3, 15, 100)
SMALL_GAP = 0.012  # a larger one is closed only where the result would otherwise fall apart
LARGEST_GAP = 0.1
MIDDLE_STEPS = 8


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
        velocity = probe.velocity(probe.normals(), torch.ones_like(probe.distance))
        rates = torch.cat(velocity, 1)[:, SIZE, 0].relu()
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
        if not len(loose := assembly.kinds_of(holds[:, gaps > 0].any(1))):
            break
        pins = Pins(points.T, strength * holds[loose], _depths(parts)[loose])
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


def _middles(parts: Parts, pairs: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """Move each point (J, 3) into both of its parts, or else midway. Also returns the gaps."""
    both = parts[pairs.flatten()]
    depths = _depths(both)[:, None]
    for _ in range(MIDDLE_STEPS):
        probe = Probe(both, points.repeat_interleave(2, 0)[..., None])
        steps = both.axes.bmm(probe.normals())[..., 0] * (probe.distance + depths).relu()
        points = points - 0.7 * steps.view(-1, 2, 3).sum(1)
    return points, 2 * probe.distance.view(-1, 2).amax(1)
