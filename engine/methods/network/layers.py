"""The shared multilayer perceptron that the encoder and the membership heads are made of."""

from itertools import pairwise

from torch import Tensor, nn


class SharedMLP(nn.Sequential):
    """Linear, batch norm and ReLU layers over the last axis of (..., C)."""

    def __init__(self, *widths: int) -> None:
        super().__init__()
        for before, after in pairwise(widths):
            self.append(nn.Linear(before, after, bias=False))
            self.append(nn.BatchNorm1d(after))
            self.append(nn.ReLU(inplace=True))

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.flatten(0, -2)).unflatten(0, input.shape[:-1])
