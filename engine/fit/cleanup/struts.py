"""Short rods across gaps where the source has a neck or a bracket that the search left out."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..config import CLEANUP, SEARCH
from ..mixed.typed import conformed
from ..optimise.assembly import Assembly
from ..optimise.parts import SHAPE, Parts
from ..optimise.solver import fit


def strutted(assembly: Assembly, pairs: Tensor, ends: Tensor, room: int) -> Parts:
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
            outside = assembly.target.field.query(rods.centres[..., None]).protrusion[:, 0]
            made.append(rods[outside < outside.min() + CLEANUP.strut_radius])
            room -= len(made[-1])
    if not made:
        return parts
    rods = conformed(Parts.join(*made))
    cost_without = assembly.least_costs().expand(len(rods), -1)
    rods = fit(rods, assembly.target, cost_without, CLEANUP.trial_scales, SEARCH.close_samples)
    rods.shapes[:, :2].clamp_(min=CLEANUP.least_strut_radius)
    return Parts.join(parts, rods)


def _rods(carrier: Parts, twins: Parts, start: Tensor, end: Tensor) -> Parts:
    """A rod from `start` to `end` beside one part, and its like beside each of the twins."""
    start, end = carrier.to_local(torch.stack([start, end], 1))[0].T
    z = normalize(end - start, dim=0)
    y = normalize(torch.linalg.cross(z, torch.eye(3, device=z.device)[z.abs().argmin()]), dim=0)
    length = float((end - start).norm()) / 2 + CLEANUP.strut_inset
    free = torch.ones_like(twins.free)
    free[:, 2 : SHAPE.stop] = False  # all of the shape but its girth
    return replace(
        twins,
        shapes=z.new_tensor(
            [CLEANUP.strut_radius, CLEANUP.strut_radius, length, 0.01, 1, 0, 0, 0, 0]
        ).repeat(len(twins), 1),
        axes=twins.axes @ torch.stack([torch.linalg.cross(y, z), y, z], 1),
        centres=twins.to_world(((start + end) / 2).expand(len(twins), 3)[..., None])[..., 0],
        free=free,
    )
