"""Comparisons as floats, 0 or 1. On a CPU, torch's bool tensors are five times slower."""

from torch import Tensor


def above(values: Tensor, limit: Tensor | float) -> Tensor:
    return (values - limit).gt_(0)


def below(values: Tensor, limit: Tensor | float) -> Tensor:
    return (values - limit).lt_(0)
