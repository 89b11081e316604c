"""Neighbour operations on batches of clouds. They return indices, and carry no gradient."""

import torch
from torch import Tensor


@torch.no_grad()
def squared_distances(a: Tensor, b: Tensor) -> Tensor:
    """(B, N, 3), (B, M, 3) -> (B, N, M), in one matrix product."""
    with torch.autocast(a.device.type, enabled=False):
        left = torch.cat([a, a.square().sum(-1, keepdim=True), torch.ones_like(a[..., :1])], -1)
        right = torch.cat([-2 * b, torch.ones_like(b[..., :1]), b.square().sum(-1, True)], -1)
        return left @ right.mT


def argmin(distances: Tensor, dim: int) -> Tensor:
    """Like `argmin` for float32 distances, but several times faster on a CPU.

    The index replaces each value's last bits, so a near tie may go either way.
    """
    count = distances.shape[dim]
    mask = (1 << (count - 1).bit_length()) - 1
    index = torch.arange(count, dtype=torch.int32, device=distances.device)
    index = index.view(-1, *[1] * (distances.dim() - 1 - dim % distances.dim()))
    return ((distances.view(torch.int32) & ~mask).bitwise_or_(index).amin(dim) & mask).long()


def nearest(queries: Tensor, points: Tensor, count: int) -> Tensor:
    """(B, Q, 3), (B, N, 3) -> (B, Q, count), nearest first."""
    return squared_distances(queries, points).topk(count, largest=False).indices


def ball(queries: Tensor, points: Tensor, radius: float, count: int) -> Tensor:
    """The first `count` points within `radius` of each query: (B, Q, count).

    Too few are padded with the first. Each query must have at least one.
    """
    found = (squared_distances(queries, points) < radius**2).cumsum(-1, dtype=torch.int32)
    ranks = torch.arange(1, count + 1, dtype=torch.int32, device=points.device)
    index = torch.searchsorted(found, ranks.expand(*found.shape[:2], -1).contiguous())
    return torch.where(index < points.shape[1], index, index[..., :1])


@torch.no_grad()
def farthest(points: Tensor, count: int) -> Tensor:
    """Farthest-point sampling from the first point: (B, N, 3) -> (B, count)."""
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
