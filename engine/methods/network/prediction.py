"""What the network returns for a batch of clouds."""

from dataclasses import dataclass, field

from torch import Tensor
from torch.nn import functional

LEAST_SHARE = 20 / 2048  # of the points, that a part must exceed to exist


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
    earlier: list[Tensor] = field(default_factory=list)  # `instance` before each revision
    likeness: Tensor | None = None  # (B, M, M) the chance of twins, if not left to `attention`
    least_share: float = LEAST_SHARE

    @property
    def classes(self) -> Tensor:
        """(B, M) each part's semantic class."""
        return self.attention.argmax(-1)

    @property
    def twins(self) -> Tensor:
        """(B, M, M) the chance that two parts are of one class."""
        return self.attention @ self.attention.mT if self.likeness is None else self.likeness

    @property
    def counts(self) -> Tensor:
        """(B, M) how many points each part holds."""
        return functional.one_hot(self.instance.argmax(1), self.instance.shape[1]).sum(1)

    @property
    def exists(self) -> Tensor:
        """(B, M)"""
        return self.counts > self.least_share * self.instance.shape[2]
