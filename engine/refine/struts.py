"""Short rods across gaps where the source has a neck or a bracket that earned no part itself."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import normalize

from .assembly import Assembly
from .parts import SHAPE, Parts
from .solver import fit

GIRTH, LEAST_GIRTH = 0.01, 0.004  # half-sizes
INSET = 0.005  # how far each end reaches into its part


def strutted(assembly: Assembly, pairs: Tensor, ends: Tensor, room: int, boxes: bool) -> Assembly:
    """With at most `room` more parts, that join the pairs (J, 2) between their `ends` (J, 2, 3)."""
    parts, made, done = assembly.parts, [], set()
    for pair, (start, end) in zip(pairs, ends, strict=True):
        members = parts.orbits[pair, None] == parts.orbits  # (2, P)
        side = members.sum(1).argmax()
        twins, key = parts[members[side]], frozenset(parts.orbits[pair].tolist())
        if len(key) == 1:  # a strut between twins is its own image
            twins, key = parts[pair[side, None]], frozenset((-1 - pair).tolist())
        if key not in done and len(twins) <= room:
            done.add(key)
            rods = _rods(parts[pair[side, None]], twins, start, end)
            # Where the source is only roughly symmetric, an image may hang in the air.
            outside = assembly.target.field.see(rods.centres[..., None]).protrusion[:, 0]
            made.append(rods[outside < outside.min() + GIRTH])
            room -= len(made[-1])
    if not made:
        return assembly
    rods = Parts.join(*made).boxed() if boxes else Parts.join(*made)
    rivals = assembly.paid.amin(0).expand(len(rods), -1)
    rods = fit(rods, assembly.target, rivals, (0.004, 0.002), 192)
    rods.shapes[:, :2].clamp_(min=LEAST_GIRTH)
    return assembly + Assembly.of(rods, assembly.target)


def _rods(carrier: Parts, twins: Parts, start: Tensor, end: Tensor) -> Parts:
    """A rod from `start` to `end` beside one part, and its like beside each of the twins."""
    start, end = carrier.to_local(torch.stack([start, end], 1))[0].T
    z = normalize(end - start, dim=0)
    y = normalize(torch.linalg.cross(z, torch.eye(3, device=z.device)[z.abs().argmin()]), dim=0)
    length = float((end - start).norm()) / 2 + INSET
    free = torch.ones_like(twins.free)
    free[:, 2 : SHAPE.stop] = False  # all of the shape but its girth
    return replace(
        twins,
        shapes=z.new_tensor([GIRTH, GIRTH, length, 0.01, 1, 0, 0, 0, 0]).repeat(len(twins), 1),
        axes=twins.axes @ torch.stack([torch.linalg.cross(y, z), y, z], 1),
        centres=twins.to_world(((start + end) / 2).expand(len(twins), 3)[..., None])[..., 0],
        free=free,
    )
