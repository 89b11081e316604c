"""Neighbour operations on batches of clouds. They return indices, and carry no gradient.

They use PyTorch3D's kernels where it is installed, and plain torch otherwise. This module must
run on Python 3.9 with torch 2.0, which PyTorch3D's ready-made builds need.
"""

from functools import cache
from importlib import import_module
from typing import Any

import torch
from torch import Tensor

CPU_TABLE, GPU_TABLE = 2**19, 2**27  # distances at a time


@cache
def kernels(device: torch.device) -> Any:
    """`pytorch3d.ops` if it is installed and was built for this device, or else None."""
    if device.type not in ("cpu", "cuda"):
        return None
    try:
        ops = import_module("pytorch3d.ops")
        ops.knn_points(*torch.zeros(2, 1, 1, 3, device=device))
    except (ImportError, RuntimeError):
        return None
    return ops


@torch.no_grad()
def squared_distances(a: Tensor, b: Tensor) -> Tensor:
    """(B, N, 3), (B, M, 3) -> (B, N, M), in one matrix product."""
    with torch.autocast(a.device.type, enabled=False):
        return torch.matmul(*_factors(a, b))


def _factors(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """(B, N, 5) and (B, 5, M), whose product is the squared distances."""
    left = torch.cat([a, (a * a).sum(-1, keepdim=True), torch.ones_like(a[..., :1])], -1)
    right = torch.cat([-2 * b, torch.ones_like(b[..., :1]), (b * b).sum(-1, keepdim=True)], -1)
    return left, right.mT.contiguous()


def argmin(distances: Tensor, dim: int, spoil: bool = False) -> Tensor:
    """Like `argmin` for float32 distances, but several times faster on a CPU.

    The index replaces each value's last bits, so a near tie may go either way. With `spoil`, that
    happens in place.
    """
    count = distances.shape[dim]
    mask = (1 << (count - 1).bit_length()) - 1
    index = torch.arange(count, dtype=torch.int32, device=distances.device)
    index = index.view(-1, *[1] * (distances.dim() - 1 - dim % distances.dim()))
    bits = distances.view(torch.int32)
    bits = bits.bitwise_and_(~mask) if spoil else bits & ~mask
    return (bits.bitwise_or_(index).amin(dim) & mask).long()


def nearest(queries: Tensor, points: Tensor, count: int) -> Tensor:
    """(B, Q, 3), (B, N, 3) -> (B, Q, count), nearest first."""
    if ops := kernels(points.device):
        return ops.knn_points(queries.detach(), points.detach(), K=count).idx
    return squared_distances(queries, points).topk(count, largest=False).indices


@torch.no_grad()
def nearest_pairs(points: Tensor, groups: Tensor) -> tuple[Tensor, Tensor]:
    """Between clouds (B, N, 3) and groups of samples (B, M, I, 3).

    Each point's nearest sample in each group (B, M, N), and each sample's nearest point (B, M, I).
    """
    batch, parts, count, _ = groups.shape
    samples = groups.flatten(1, 2)
    if kernels(points.device):
        in_group = nearest(points.repeat_interleave(parts, 0), groups.flatten(0, 1), 1)
        return in_group.view(batch, parts, -1), nearest(samples, points, 1).view(batch, parts, -1)
    left, right = _factors(samples, points)
    # On a CPU, a few groups' table of distances at a time stays in the cache.
    size = CPU_TABLE if points.device.type == "cpu" else GPU_TABLE
    groups_at_once = max(size // (count * points.shape[1]), 1)
    shapes = max(groups_at_once // parts, 1)
    table = points.new_empty(0)
    nearest_sample, nearest_point = [], []
    for first in range(0, batch, shapes):
        some = slice(first, first + shapes)
        for rows in left[some].split(groups_at_once * count, 1):
            torch.bmm(rows, right[some], out=table.resize_(0))
            by_group = table.view(-1, count, points.shape[1])
            nearest_sample.append(argmin(by_group, 1, spoil=True))
            nearest_point.append(argmin(by_group, 2, spoil=True))
    return (
        torch.cat(nearest_sample).view(batch, parts, -1),
        torch.cat(nearest_point).view(batch, parts, -1),
    )


def ball(queries: Tensor, points: Tensor, radius: float, count: int) -> Tensor:
    """The first `count` points within `radius` of each query: (B, Q, count).

    Too few are padded with the first. Each query must have at least one.
    """
    if ops := kernels(points.device):
        index = ops.ball_query(queries, points, K=count, radius=radius, return_nn=False).idx
        return torch.where(index >= 0, index, index[..., :1])
    found = (squared_distances(queries, points) < radius**2).cumsum(-1, dtype=torch.int32)
    ranks = torch.arange(1, count + 1, dtype=torch.int32, device=points.device)
    index = torch.searchsorted(found, ranks.expand(*found.shape[:2], -1).contiguous())
    return torch.where(index < points.shape[1], index, index[..., :1])


@torch.no_grad()
def farthest(points: Tensor, count: int) -> Tensor:
    """Farthest-point sampling from the first point: (B, N, 3) -> (B, count)."""
    if ops := kernels(points.device):
        return ops.sample_farthest_points(points, K=count)[1]
    points = points.mT.contiguous()  # (B, 3, N)
    gap = torch.full_like(points[:, :1], torch.inf)
    chosen = [torch.zeros_like(gap[..., :1], dtype=torch.long)]
    for _ in range(count - 1):
        last = points.gather(2, chosen[-1].expand(-1, 3, 1))
        gap = torch.minimum(gap, (points - last).square().sum(1, keepdim=True))
        chosen.append(gap.argmax(2, keepdim=True))
    return torch.cat(chosen, 2)[:, 0]


def take(values: Tensor, index: Tensor) -> Tensor:
    """Each cloud's own rows: (B, N, C), (B, ...) -> (B, ..., C). Differentiable in `values`."""
    batch, count, channels = values.shape
    offset = torch.arange(batch, device=values.device)[:, None] * count
    rows = (index.reshape(batch, -1) + offset).flatten()
    return values.reshape(-1, channels).index_select(0, rows).view(*index.shape, channels)
