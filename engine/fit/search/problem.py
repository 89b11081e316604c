"""What a search is given, besides its target."""

from collections.abc import Collection
from dataclasses import dataclass

from torch import Tensor

from ..mixed.twins import Twins
from .symmetry import Symmetry


@dataclass(frozen=True)
class Problem:
    symmetry: Symmetry
    pieces: Tensor  # (K, S) the target's surface points in each of the source's loose pieces
    guesses: Tensor  # (K, S) other sets that may each be a part
    max_parts: int
    types: Collection[str]  # the part types that it may use
    offers: list[Twins]  # those that the types' kernels propose
