"""Fit one superquadric to points that all lie on it, with no other parts to reckon with."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ...primitives.superquadric import BEND, EXPONENT_RANGE, EXPONENTS, SIZE, TAPER
from ..config import SOLVER
from .distance import DistanceQuery
from .parts import SHAPE, Parts
from .solver import Ties, stepped

CRISP = EXPONENT_RANGE[0]


def fitted_alone(
    size: np.ndarray, cloud: np.ndarray, noise: float, price: float
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Shapes (9,), axes and centres, the plainest first, for points (N, 3) in a box of this size
    round the origin. Its diagonal must be about 1, and z its longest axis."""
    points = torch.tensor(cloud.T.copy(), dtype=torch.float32)
    boxes = Parts.untied(torch.zeros(6, 9), torch.eye(3).repeat(6, 1, 1), torch.zeros(6, 3))
    boxes.shapes[:, SIZE] = points.new_tensor(size)
    starts = boxes.rolled(torch.arange(6))
    starts.shapes[:, EXPONENTS] = points.new_tensor([(0.2, 0.2)] * 3 + [(0.2, 0.9)] * 3)
    parts = _fitted(starts, points, SOLVER.alone_scales)
    errors = _errors(parts, points) + 0.2 * price * (torch.arange(6) % 3 > 0)
    best = parts[errors.argmin()[None]]
    if errors.min() < SOLVER.alone_truncation / 2 + noise:
        best = _fitted(_plain(best), points, SOLVER.plain_scales)
        prices = SOLVER.plain_price * price * best.free[:, 3:9].sum(1)
        best = best[(_errors(best, points) + prices).argsort(stable=True)[:2]]
    yield from zip(best.shapes.numpy(), best.axes.numpy(), best.centres.numpy(), strict=True)


def _plain(part: Parts) -> Parts:
    """Versions of a part with each choice of its exponents snapped, and its taper and bend gone."""
    choices = torch.tensor(np.indices((2,) * 4).reshape(4, -1).T).bool()
    parts = part[torch.zeros(len(choices), dtype=torch.long)].alone()
    plain = torch.zeros_like(parts.shapes)
    plain[:, EXPONENTS] = torch.where(parts.shapes[:, EXPONENTS] > 0.6, 1, CRISP)
    free = parts.free.clone()
    free[:, EXPONENTS], free[:, TAPER], free[:, BEND] = choices.split((2, 1, 1), 1)
    return replace(parts, shapes=parts.shapes.where(free[:, SHAPE], plain), free=free)


def _errors(parts: Parts, points: Tensor) -> Tensor:
    return DistanceQuery(parts, points).distance.abs().clamp(max=SOLVER.alone_truncation).mean(1)


def _fitted(parts: Parts, points: Tensor, robust_scales: Sequence[float]) -> Parts:
    """One step at each robust scale, toward the points (3, N)."""
    ties = Ties(parts)
    for scale in robust_scales:
        query = DistanceQuery(parts, points)
        jacobian = query.jacobian(query.normals(), torch.ones_like(query.distance))
        rows = torch.cat([*jacobian, query.distance[:, None]], 1)  # (P, 16, N)
        weights = query.trust() / (1 + (query.distance / scale).square()).sqrt()
        parts = stepped(parts, ties, (rows * weights[:, None]) @ rows.mT, 0.85)
    return parts
