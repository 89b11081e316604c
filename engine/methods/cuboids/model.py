"""The cuboid network. Clouds are centred, Z-up, and have a box diagonal of 2."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ...ops.neighbours import nearest, take
from ...ops.rotations import rotation_matrix
from ..network.decoders import RangedLinear
from ..network.layers import SharedMLP
from ..sizes import check_sizes

LEAST_SHARE = 24 / 4096  # of the points, that a cuboid must exceed to exist
SIZE = (0.002, 1.0)  # half-sizes
FIRST_LOG_VARIANCE = -4.0  # so that noise does not drown the code of an untrained encoder


@dataclass(frozen=True)
class CuboidConfig:
    """The defaults are the paper's."""

    points: int = 4096
    parts: int = 16
    features: int = 512  # the length of the latent code
    width: int = 64  # of the edge convolutions, the slots' embeddings and the attention
    group: int = 20  # each point's neighbours
    hidden: int = 256  # the width of the decoder's first layer

    def __post_init__(self) -> None:
        check_sizes(self)


@dataclass
class Cuboids:
    """What a code alone gives."""

    sizes: Tensor  # (B, M, 3) half-sizes
    axes: Tensor  # (B, M, 3, 3) rotations
    centres: Tensor  # (B, M, 3)
    existence: Tensor  # (B, M) logits
    queries: Tensor  # (B, M, W) for the attention


@dataclass
class CuboidPrediction:
    cuboids: Cuboids
    assignment: Tensor  # (B, M, N) each point's probability of each cuboid
    centres: Tensor  # (B, M, 3) the weighted means of the cuboids' points
    mean: Tensor  # (B, D) of the code
    log_variance: Tensor  # (B, D)


class EdgeConv(nn.Module):
    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.mlp = SharedMLP(2 * channels, width, width)

    def forward(self, features: Tensor, neighbours: Tensor) -> Tensor:
        """(B, N, C), and indices (B, N, K) -> (B, N, width)"""
        own = features[:, :, None].expand(*neighbours.shape, -1)
        return self.mlp(torch.cat([take(features, neighbours) - own, own], -1)).max(2).values


class CuboidNetwork(nn.Module):
    def __init__(self, config: CuboidConfig) -> None:
        super().__init__()
        self.config = config
        width, hidden, slot = config.width, config.hidden, config.hidden // 2
        self.first, self.second = EdgeConv(3, width), EdgeConv(width, width)
        self.lift = SharedMLP(2 * width, 16 * width)
        self.posterior = nn.Linear(16 * width, 2 * config.features)
        self.embeddings = nn.Parameter(torch.randn(config.parts, width))
        self.decoder = nn.Sequential(
            nn.Linear(config.features + width, hidden),
            nn.LeakyReLU(0.2),
            nn.Linear(hidden, slot),
            nn.LeakyReLU(0.2),
        )
        self.size = RangedLinear(slot, 3, SIZE, 0.1)
        self.quaternion = nn.Linear(slot, 4)
        nn.init.zeros_(self.quaternion.weight)
        self.quaternion.bias.data = torch.tensor([1.0, 0, 0, 0])
        self.existence = nn.Linear(slot, 1)
        self.centre = RangedLinear(slot, 3, (-1, 1), 0.5)  # a sampled code has no points to average
        self.query, self.key = nn.Linear(slot, width), nn.Linear(2 * width, width)

    def forward(self, points: Tensor) -> CuboidPrediction:
        """points: (B, N, 3). The code is drawn at random only in training."""
        neighbours = nearest(points, points, min(self.config.group, points.shape[1]))
        first = self.first(points, neighbours)
        features = torch.cat([first, self.second(first, neighbours)], -1)  # (B, N, 2 W)
        whole = self.lift(features).max(1).values

        with torch.autocast(points.device.type, enabled=False):  # geometry needs full precision
            mean, log_variance = self.posterior(whole.float()).chunk(2, -1)
            log_variance = log_variance + FIRST_LOG_VARIANCE
            noise = torch.randn_like(mean) * (log_variance / 2).exp() if self.training else 0
            cuboids = self.decode(mean + noise)
            scores = cuboids.queries @ self.key(features.float()).mT / math.sqrt(self.config.width)
            assignment = scores.softmax(1)
            centres = assignment @ points / (assignment.sum(2, keepdim=True) + 1e-6)
        return CuboidPrediction(cuboids, assignment, centres, mean, log_variance)

    def decode(self, codes: Tensor) -> Cuboids:
        """codes: (B, D)"""
        embeddings = self.embeddings.expand(len(codes), -1, -1)
        codes = codes[:, None].expand(-1, self.config.parts, -1)
        slots = self.decoder(torch.cat([codes, embeddings], -1))
        return Cuboids(
            sizes=self.size(slots),
            axes=rotation_matrix(self.quaternion(slots)),
            centres=self.centre(slots),
            existence=self.existence(slots)[..., 0],
            queries=self.query(slots),
        )
