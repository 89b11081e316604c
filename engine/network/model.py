"""The AISSR network (section III). Clouds are centred, Z-up, and have a box diagonal of 2."""

import math
from dataclasses import dataclass

import torch
from entmax import sparsemax
from torch import Tensor, nn
from torch.nn import functional

from .decoders import GeometryDecoder, PoseDecoder, Stage
from .layers import SharedMLP
from .pointnet import PointNet2

DIAGONAL = 2.0
LEAST_SHARE = 20 / 2048  # of the points, that a part must exceed to exist


@dataclass(frozen=True)
class Config:
    """The defaults are the paper's."""

    points: int = 2048  # N
    parts: int = 16  # M
    semantics: int = 6  # S
    features: int = 192  # D
    width: int = 64  # of the encoder's first layer
    group: int = 32  # points in each of the encoder's first balls


@dataclass
class Prediction:
    instance: Tensor  # (B, M, N) each point's probability of each part
    semantic: Tensor  # (B, S, N) and of each semantic class
    attention: Tensor  # (B, M, S) each part's share of each class
    instance_shapes: Tensor  # (B, M, 9) from Geo-i
    semantic_shapes: Tensor  # (B, M, 9) from Geo-is
    class_shapes: Tensor  # (B, S, 9) from Geo-s: the geometries that repeat
    axes: Tensor  # (B, M, 3, 3) rotations or reflections
    translations: Tensor  # (B, M, 3)

    @property
    def classes(self) -> Tensor:
        """(B, M) each part's semantic class."""
        return self.attention.argmax(-1)

    @property
    def counts(self) -> Tensor:
        """(B, M) how many points each part holds."""
        return functional.one_hot(self.instance.argmax(1), self.instance.shape[1]).sum(1)

    @property
    def exists(self) -> Tensor:
        """(B, M)"""
        return self.counts > LEAST_SHARE * self.instance.shape[2]


class MembershipPursuit(nn.Module):
    """Sparse latent membership pursuit, equation 4."""

    def __init__(self, features: int, members: int) -> None:
        super().__init__()
        self.hidden = SharedMLP(features, features, features // 2)
        self.out = nn.Linear(features // 2, members)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """(B, N, D) -> weights, sparse over points, and assignments. Both are (B, members, N)."""
        membership = self.out(self.hidden(features)).float().mT.contiguous()
        return sparsemax(membership, dim=2, k=64), membership.softmax(1)


def align(instances: Tensor, classes: Tensor) -> Tensor:
    """Attention with the adaptive temperature, equations 7 and 8.

    (B, M, D), (B, S, D) -> (B, M, S)
    """
    unit = functional.normalize(classes, dim=-1)
    identity = torch.eye(classes.shape[1], device=classes.device)
    temperature = (unit @ unit.mT - identity).square().mean((1, 2), keepdim=True).clamp(min=1e-4)
    return (instances @ classes.mT / (temperature * math.sqrt(classes.shape[2]))).softmax(-1)


class Network(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.encoder = PointNet2(2 * config.features, config.width, config.group)
        self.instance_pursuit = MembershipPursuit(config.features, config.parts)
        self.semantic_pursuit = MembershipPursuit(config.features, config.semantics)
        self.geometry = GeometryDecoder(config.features)
        self.pose = PoseDecoder(config.features)

    def forward(self, points: Tensor, stage: Stage = Stage.DEFORMABLE) -> Prediction:
        """points: (B, N, 3)"""
        instance_features, semantic_features = self.encoder(points).chunk(2, -1)  # (B, N, D)
        instance_weights, instance = self.instance_pursuit(instance_features)
        semantic_weights, semantic = self.semantic_pursuit(semantic_features)

        with torch.autocast(points.device.type, enabled=False):  # geometry needs full precision
            semantic_features = semantic_features.float()
            geo_i = instance_weights @ semantic_features
            geo_s = semantic_weights @ semantic_features
            attention = align(geo_i, geo_s)
            pose_features = instance_weights @ instance_features.float()
            axes, translations = self.pose(pose_features, instance_weights @ points)
            return Prediction(
                instance=instance,
                semantic=semantic,
                attention=attention,
                instance_shapes=self.geometry(geo_i, stage),
                semantic_shapes=self.geometry(attention @ geo_s, stage),
                class_shapes=self.geometry(geo_s, stage),
                axes=axes,
                translations=translations,
            )
