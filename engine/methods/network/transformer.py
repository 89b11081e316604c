"""A transformer over patches of points: an encoder that is quick on a CPU, and sees far."""

import torch
from torch import Tensor, nn

from ...ops import neighbours
from ...ops.neighbours import take

PATCHES = 96
BLOCKS = 5
OCTAVES = 4
WAVES = 3 + 6 * OCTAVES


def waves(points: Tensor) -> Tensor:
    """(..., 3) -> (..., WAVES) each coordinate, with its sines and cosines."""
    angles = torch.cat([points * 2 ** (octave + 1) for octave in range(OCTAVES)], -1)
    return torch.cat([points, angles.sin(), angles.cos()], -1)


def mlp(before: int, hidden: int, after: int) -> nn.Module:
    return nn.Sequential(nn.Linear(before, hidden), nn.ReLU(inplace=True), nn.Linear(hidden, after))


class Block(nn.Module):
    """Self-attention and a perceptron, each added to the tokens (B, T, C)."""

    def __init__(self, channels: int, heads: int = 4) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Sequential(nn.LayerNorm(channels), nn.Linear(channels, 3 * channels))
        self.out = nn.Linear(channels, channels)
        self.mlp = nn.Sequential(nn.LayerNorm(channels), mlp(channels, 2 * channels, channels))

    def forward(self, tokens: Tensor, bias: Tensor | None = None) -> Tensor:
        """`bias` (B, heads, T, T) is added to the attention's logits."""
        query, key, value = (
            self.project(tokens).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        )
        # On a CPU, this trains several times faster than torch's fused attention.
        logits = query * query.shape[3] ** -0.5 @ key.mT
        mixed = (logits if bias is None else logits + bias.to(logits.dtype)).softmax(3) @ value
        tokens = tokens + self.out(mixed.transpose(1, 2).flatten(2))
        return tokens + self.mlp(tokens)


class Transformer(nn.Module):
    """Its tokens have `4 * width` channels, and a patch has `group` of each 1024 points."""

    def __init__(self, features: int, width: int, group: int) -> None:
        super().__init__()
        self.group = group
        self.patch = nn.Sequential(nn.Linear(3, 2 * width), nn.ReLU(inplace=True))
        self.embed = mlp(2 * width + 9 + WAVES, 4 * width, 4 * width)
        self.blocks = nn.ModuleList(Block(4 * width) for _ in range(BLOCKS))
        self.narrow = nn.Sequential(nn.LayerNorm(4 * width), nn.Linear(4 * width, features))
        self.place = nn.Linear(WAVES + 3, features)
        self.out = nn.Linear(features, features)

    def forward(self, points: Tensor) -> Tensor:
        """(B, N, 3) -> (B, N, features)"""
        centres = take(points, neighbours.farthest(points, min(PATCHES, points.shape[1])))
        group = max(self.group * points.shape[1] // 1024, 2)
        index = neighbours.nearest(centres, points, group)
        offsets = (take(points, index) - centres[:, :, None]) * 10  # (B, T, group, 3)
        spread = (offsets.mT @ offsets).flatten(2) / group
        patches = self.patch(offsets).sum(2) / group
        tokens = self.embed(torch.cat([patches, spread, waves(centres)], -1))

        # The first head looks near, the second a little farther, the third at mirror images too.
        near = neighbours.squared_distances(centres, centres)
        mirrored = torch.cat([centres[..., :2].abs(), centres[..., 2:]], -1)
        folded = neighbours.squared_distances(mirrored, mirrored)
        bias = torch.stack([-30 * near, -6 * near, -15 * folded, 0 * near], 1)
        for block in self.blocks:
            tokens = block(tokens, bias)

        shares = neighbours.squared_distances(points, centres).mul_(-200).softmax(2)  # (B, N, T)
        with torch.autocast(points.device.type, enabled=False):
            own = torch.cat([waves(points), (points - shares @ centres) * 10], -1)
        mixed = shares @ self.narrow(tokens)
        return mixed + self.out((mixed + self.place(own)).relu())
