"""PointNet++ for segmentation: a feature for each point (section III-C)."""

import torch
from torch import Tensor, nn

from ...ops import neighbours
from ...ops.neighbours import take
from .layers import SharedMLP


class SetAbstraction(nn.Module):
    """Keep a quarter of the points, and pool each one's ball into a feature."""

    def __init__(self, radius: float, group: int, channels: int, *widths: int) -> None:
        super().__init__()
        self.radius, self.group = radius, group
        self.mlp = SharedMLP(3 + channels, *widths)

    def forward(self, points: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """(B, N, 3), (B, N, C) -> centres (B, N / 4, 3) and their features."""
        centres = take(points, neighbours.farthest(points, points.shape[1] // 4))
        index = neighbours.ball(centres, points, self.radius, self.group)
        offsets = (take(points, index) - centres[:, :, None]) / self.radius
        grouped = torch.cat([offsets.to(features.dtype), take(features, index)], -1)
        return centres, self.mlp(grouped).max(2).values


def interpolate(points: Tensor, centres: Tensor, features: Tensor) -> Tensor:
    """The centres' features (B, S, C) at the points (B, N, 3), from the three nearest."""
    index = neighbours.nearest(points, centres, 3)
    weights = 1 / ((take(centres, index) - points[:, :, None]).square().sum(-1) + 1e-8)
    weights = (weights / weights.sum(-1, keepdim=True)).to(features.dtype)
    return (take(features, index) * weights[..., None]).sum(2)


class PointNet2(nn.Module):
    """`width` 64 with `group` 32 gives the original's layers."""

    def __init__(self, features: int, width: int, group: int) -> None:
        super().__init__()
        w = width
        self.down1 = SetAbstraction(0.15, group, 3, w, w, 2 * w)
        self.down2 = SetAbstraction(0.35, 2 * group, 2 * w, 2 * w, 2 * w, 4 * w)
        self.whole = SharedMLP(3 + 4 * w, 4 * w, 8 * w, 16 * w)
        self.up2 = SharedMLP(20 * w, 4 * w, 4 * w)
        self.up1 = SharedMLP(6 * w, 4 * w, 2 * w)
        self.up0 = SharedMLP(3 + 2 * w, 2 * w, 2 * w)
        self.out = nn.Linear(2 * w, features)

    def forward(self, points: Tensor) -> Tensor:
        """(B, N, 3) -> (B, N, features)"""
        points1, features1 = self.down1(points, points)
        points2, features2 = self.down2(points1, features1)
        whole = self.whole(torch.cat([points2, features2], -1)).max(1, keepdim=True).values
        features2 = self.up2(torch.cat([features2, whole.expand(-1, points2.shape[1], -1)], -1))
        features1 = self.up1(torch.cat([features1, interpolate(points1, points2, features2)], -1))
        features0 = interpolate(points, points1, features1)
        return self.out(self.up0(torch.cat([points.to(features0.dtype), features0], -1)))
