"""The Neural Parts network. Clouds are centred, Z-up, and have a box diagonal of 2."""

import math
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from ...errors import AissrError
from ...ops.rotations import rotation_matrix
from ..sizes import check_sizes
from .encoders import ImageEncoder, PointEncoder
from .warp import Warps

PART_ENCODERS = ("pointnet", "resnet18")
FIRST_SPREAD = 0.2  # of the untrained spheres' centres


@dataclass(frozen=True)
class NeuralPartsConfig:
    """The defaults are the paper's, with the report's number of parts."""

    points: int = 2000
    parts: int = 5
    features: int = 256  # of the shape, and of each part's embedding
    width: int = 128  # of a coupling layer's perceptron
    layers: int = 4  # coupling layers
    encoder: str = PART_ENCODERS[0]
    image: int = 224  # the side of a render in pixels, for resnet18

    def __post_init__(self) -> None:
        if self.encoder not in PART_ENCODERS:
            choices = ", ".join(PART_ENCODERS)
            raise AissrError(f"encoder must be one of {choices}, not {self.encoder!r}")
        check_sizes(self)


class NeuralPartsNetwork(nn.Module):
    def __init__(self, config: NeuralPartsConfig) -> None:
        super().__init__()
        self.config = config
        features, code = config.features, 2 * config.features
        self.encoder = (
            ImageEncoder(features, config.image)
            if config.encoder == "resnet18"
            else PointEncoder(features)
        )
        self.embeddings = nn.Parameter(torch.randn(config.parts, features))
        self.mix = nn.Sequential(nn.Linear(code, code), nn.SiLU(), nn.Linear(code, code), nn.SiLU())
        widths = (2, config.width, config.width, 2)
        self.weights = nn.ParameterList(
            torch.randn(config.layers, before, after) * math.sqrt(2 / before)
            for before, after in pairwise(widths)
        )
        self.biases = nn.ModuleList(nn.Linear(code, config.layers * width) for width in widths[1:])
        self.pose = nn.Linear(code, 10)
        self.centres = nn.Parameter(FIRST_SPREAD * torch.randn(config.parts, 3))
        nn.init.normal_(self.biases[0].get_parameter("bias"))  # spreads the kinks over the sphere
        for parameter in (self.weights[-1], *self.biases[-1].parameters(), *self.pose.parameters()):
            nn.init.zeros_(parameter)  # untrained, each part is the sphere

    def forward(self, points: Tensor, normals: Tensor) -> Warps:
        """(B, N, 3), (B, N, 3) -> warps for (B, M) parts."""
        shapes = self.encoder(points, normals)
        with torch.autocast(points.device.type, enabled=False):  # geometry needs full precision
            pair = torch.broadcast_tensors(shapes.float()[:, None], self.embeddings)
            codes = self.mix(torch.cat(pair, -1))  # (B, M, 2 D)
            log_scales, quaternions, shifts = self.pose(codes).split((3, 4, 3), -1)
            return Warps(
                weights=[weight.clone() for weight in self.weights],  # DDP must not see a leaf here
                biases=[
                    bias(codes).unflatten(-1, (self.config.layers, 1, -1)).movedim(2, 0)
                    for bias in self.biases
                ],
                log_scales=log_scales,
                axes=rotation_matrix(quaternions + quaternions.new_tensor([1, 0, 0, 0])),
                centres=self.centres + shifts,
            )
