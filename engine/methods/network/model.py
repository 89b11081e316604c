"""The AISSR network (section III). Clouds are centred, Z-up, and have a box diagonal of 2."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from entmax import sparsemax
from torch import Tensor, nn
from torch.nn import functional

from ...errors import AissrError
from ..sizes import check_sizes
from .anchored import AnchoredHeads
from .decoders import GeometryDecoder, PoseDecoder, Stage
from .layers import SharedMLP
from .pointmlp import PointMLP
from .pointnet import PointNet2
from .prediction import Prediction
from .transformer import Transformer

DIAGONAL = 2.0
ENCODERS: dict[str, Callable[[int, int, int], nn.Module]] = {
    "pointnet++": PointNet2,
    "pointmlp": PointMLP,
    "pointmlp-elite": partial(PointMLP, elite=True),
    "transformer": Transformer,
}


@dataclass(frozen=True)
class Config:
    """The defaults are the paper's."""

    points: int = 2048  # N
    parts: int = 16  # M
    semantics: int = 6  # S
    features: int = 192  # D
    width: int = 64  # of the encoder's first layer
    group: int = 32  # points in each of the encoder's first groups
    encoder: str = "pointnet++"
    sparsemax: bool = True  # or softmax: case (x) of Table VII
    adaptive_temperature: bool = True  # or 1: case (ix)
    anchored: bool = False  # our heads in place of the paper's; they have no use for S

    def __post_init__(self) -> None:
        if self.encoder not in ENCODERS:
            raise AissrError(f"encoder must be one of {', '.join(ENCODERS)}, not {self.encoder!r}")
        check_sizes(self)


class MembershipPursuit(nn.Module):
    """Sparse latent membership pursuit, equation 4."""

    def __init__(self, features: int, members: int, sparse: bool = True) -> None:
        super().__init__()
        self.sparse = sparse
        self.hidden = SharedMLP(features, features, features // 2)
        self.out = nn.Linear(features // 2, members)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """(B, N, D) -> weights, sparse over points, and assignments. Both are (B, members, N)."""
        membership = self.out(self.hidden(features)).float().mT.contiguous()
        finite = membership.nan_to_num(0, 0, 0)  # sparsemax would crash; the assignments still tell
        weights = sparsemax(finite, dim=2, k=64) if self.sparse else membership.softmax(2)
        return weights, membership.softmax(1)


def align(instances: Tensor, classes: Tensor, adaptive: bool = True) -> Tensor:
    """Attention with the adaptive temperature, equations 7 and 8.

    (B, M, D), (B, S, D) -> (B, M, S)
    """
    unit = functional.normalize(classes, dim=-1)
    identity = torch.eye(classes.shape[1], device=classes.device)
    temperature = (unit @ unit.mT - identity).square().mean((1, 2), keepdim=True).clamp(min=1e-4)
    scale = (temperature if adaptive else 1) * math.sqrt(classes.shape[2])
    return (instances @ classes.mT / scale).softmax(-1)


class Network(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        branches = 1 if config.anchored else 2
        self.encoder = ENCODERS[config.encoder](
            branches * config.features, config.width, config.group
        )
        if config.anchored:
            self.heads = AnchoredHeads(config.features, config.parts)
            return
        self.instance_pursuit = MembershipPursuit(config.features, config.parts, config.sparsemax)
        self.semantic_pursuit = MembershipPursuit(
            config.features, config.semantics, config.sparsemax
        )
        self.geometry = GeometryDecoder(config.features)
        self.pose = PoseDecoder(config.features)

    def forward(self, points: Tensor, stage: Stage = Stage.DEFORMABLE) -> Prediction:
        """points: (B, N, 3)"""
        if self.config.anchored:
            return self.heads(points, self.encoder(points))
        instance_features, semantic_features = self.encoder(points).chunk(2, -1)  # (B, N, D)
        instance_weights, instance = self.instance_pursuit(instance_features)
        semantic_weights, semantic = self.semantic_pursuit(semantic_features)

        with torch.autocast(points.device.type, enabled=False):  # geometry needs full precision
            semantic_features = semantic_features.float()
            geo_i = instance_weights @ semantic_features
            geo_s = semantic_weights @ semantic_features
            attention = align(geo_i, geo_s, self.config.adaptive_temperature)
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
