"""PointMLP for segmentation (Ma et al. 2022): the other two encoders of Table VIII."""

import torch
from torch import Tensor, nn

from ...ops import neighbours
from ...ops.neighbours import take
from .layers import SharedMLP
from .pointnet import interpolate


class Residual(nn.Module):
    """Two layers over the last axis, added to their input."""

    def __init__(self, channels: int, squeeze: int) -> None:
        super().__init__()
        self.mlp = SharedMLP(channels, max(channels // squeeze, 1), channels)
        del self.mlp[-1]  # the last ReLU comes after the sum

    def forward(self, features: Tensor) -> Tensor:
        return (features + self.mlp(features)).relu()


def residuals(channels: int, blocks: int, squeeze: int) -> list[nn.Module]:
    return [Residual(channels, squeeze) for _ in range(blocks)]


class Down(nn.Module):
    """Keep a quarter of the points, with residual blocks before and after pooling neighbours."""

    def __init__(self, before: int, after: int, group: int, blocks: int, squeeze: int) -> None:
        super().__init__()
        self.group = group
        self.scale = nn.Parameter(torch.ones(before + 3))  # the geometric affine module
        self.shift = nn.Parameter(torch.zeros(before + 3))
        self.pre = nn.Sequential(
            SharedMLP(2 * before + 3, after), *residuals(after, blocks, squeeze)
        )
        self.post = nn.Sequential(*residuals(after, blocks, squeeze))

    def forward(self, points: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """(B, N, 3), (B, N, before) -> centres (B, N / 4, 3) and their features."""
        count = points.shape[1]
        chosen = neighbours.farthest(points, max(count // 4, 3))  # interpolation needs three
        centres = take(points, chosen)
        index = neighbours.nearest(centres, points, min(self.group, count))
        both = torch.cat([features, points], -1)
        offsets = take(both, index) - take(both, chosen)[:, :, None]
        offsets = offsets / (offsets.std((1, 2, 3), keepdim=True) + 1e-5) * self.scale + self.shift
        anchors = take(features, chosen)[:, :, None].expand(*index.shape, -1)
        return centres, self.post(self.pre(torch.cat([offsets, anchors], -1)).max(2).values)


class PointMLP(nn.Module):
    """`width` 64 with `group` 32 gives the original's layers. Elite is narrower and shallower."""

    def __init__(self, features: int, width: int, group: int, elite: bool = False) -> None:
        super().__init__()
        w = width
        if elite:
            down, squeeze = [w // 2, w, 2 * w, 4 * w, 4 * w], 4
            down_blocks = up_blocks = (1, 1, 2, 1)
        else:
            down, squeeze = [w, 2 * w, 4 * w, 8 * w, 16 * w], 1
            down_blocks, up_blocks = (2, 2, 2, 2), (4, 4, 4, 4)
        up = [down[-1], 8 * w, 4 * w, 2 * w, 2 * w]

        self.embed = SharedMLP(3, down[0])
        self.downs = nn.ModuleList(
            Down(down[i], down[i + 1], group, blocks, squeeze)
            for i, blocks in enumerate(down_blocks)
        )
        self.ups = nn.ModuleList(
            nn.Sequential(
                SharedMLP(up[i] + down[-2 - i], up[i + 1]), *residuals(up[i + 1], blocks, squeeze)
            )
            for i, blocks in enumerate(up_blocks)
        )
        self.summaries = nn.ModuleList(SharedMLP(channels, w) for channels in down)
        self.whole = SharedMLP(len(down) * w, w)
        self.out = nn.Sequential(SharedMLP(up[-1] + w, 2 * w), nn.Linear(2 * w, features))

    def forward(self, points: Tensor) -> Tensor:
        """(B, N, 3) -> (B, N, features)"""
        levels = [(points, self.embed(points))]
        for down in self.downs:
            levels.append(down(*levels[-1]))
        pooled = [
            summary(level).max(1, keepdim=True).values
            for summary, (_, level) in zip(self.summaries, levels, strict=True)
        ]
        whole = self.whole(torch.cat(pooled, -1)).expand(-1, points.shape[1], -1)

        coarse, features = levels.pop()
        for up, (fine, skip) in zip(self.ups, reversed(levels), strict=True):
            coarse, features = fine, up(torch.cat([skip, interpolate(fine, coarse, features)], -1))
        return self.out(torch.cat([features, whole], -1))
