"""Which part type each of the solver's superquadrics stands for."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from ...meshes.poses import pose
from ..kernels import KERNELS
from ..kernels.superquadric import OptimisedKernel
from ..optimise.parts import SHAPE, Parts, dense, leaders
from ..optimise.solver import within_limits
from .twins import Twins

# `Parts.types` counts these. The superquadric itself is the first.
OPTIMISED = {type: k for type, k in KERNELS.items() if isinstance(k, OptimisedKernel)}
_HELD = [[kernel.held.get(i, np.nan) for i in range(SHAPE.stop)] for kernel in OPTIMISED.values()]


def type_numbers(types: Collection[str]) -> list[int]:
    """Of those among the named types that the solver fits."""
    return [number for number, type in enumerate(OPTIMISED) if type in types]


def conformed(parts: Parts, types: Tensor | None = None) -> Parts:
    """With the numbers that each part's type holds set, and no longer free. `types` is (P,)."""
    types = parts.types if types is None else types
    values = parts.shapes.new_tensor(_HELD)[types]
    free = parts.free.clone()
    free[:, SHAPE] &= values.isnan()
    return replace(parts, shapes=parts.shapes.where(values.isnan(), values), free=free, types=types)


def as_parts(kinds: list[Twins], device: torch.device) -> Parts:
    """The parts of one kind after another, which must all be of optimised types."""
    ids = np.repeat(np.arange(len(kinds)), [len(twins) for twins in kinds]).astype(int)
    shapes = np.reshape([OPTIMISED[t.kind.type].shape(t.kind) for t in kinds], (-1, SHAPE.stop))
    matrices = np.reshape([matrix for twins in kinds for matrix in twins.matrices], (-1, 4, 4))
    tensor = partial(torch.tensor, dtype=torch.float32, device=device)
    axes, centres = tensor(matrices[:, :3, :3]), tensor(matrices[:, :3, 3])
    parts = Parts.untied(within_limits(tensor(shapes[ids])), axes, centres)
    types = parts.kinds.new_tensor([[*OPTIMISED].index(kinds[i].kind.type) for i in ids])
    return conformed(replace(parts, kinds=parts.kinds.new_tensor(ids)), types)


def as_twins(parts: Parts) -> list[Twins]:
    """In the order of the kinds' ids."""
    if not len(parts):
        return []
    kernels, heads = [*OPTIMISED.values()], parts[leaders(parts.kinds)]
    matrices = pose(parts.axes.cpu().numpy(), parts.centres.cpu().numpy())
    ids = dense(parts.kinds).cpu().numpy()
    kinds = zip(heads.types.tolist(), heads.shapes.cpu().numpy(), strict=True)
    return [
        Twins(kernels[type].kind(shape), matrices[ids == i])
        for i, (type, shape) in enumerate(kinds)
    ]
