"""The clouds that a run sees, in order. Each depends on the seed and its place alone."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from ...engine.network.model import DIAGONAL
from .cloud import Cloud, normalised
from .procedural import ENDLESS, Generated

STRETCH = 0.15


class Stream(Dataset[Tensor]):
    """The sources take turns.

    With `balance`, a source's categories are drawn equally often, and otherwise it is read in
    shuffled epochs. With `augment`, each cloud is turned, mirrored and stretched at random.
    """

    def __init__(
        self, sources: list[Sequence[Cloud]], points: int, seed: int, balance: bool, augment: bool
    ) -> None:
        self.sources, self.points, self.seed, self.augment = sources, points, seed, augment
        self.groups = [_categories(source) if balance else [] for source in sources]

    def __getitem__(self, place: int) -> Tensor:
        """(points, 3) in the network's unit."""
        rng = np.random.default_rng([self.seed, place])
        turn, which = divmod(place, len(self.sources))
        source, groups = self.sources[which], self.groups[which]
        if groups:
            index = rng.choice(groups[rng.integers(len(groups))])
        elif len(source) == ENDLESS:
            index = rng.integers(ENDLESS)
        else:
            epoch, rank = divmod(turn, len(source))
            index = _shuffled(len(source), self.seed, epoch)[rank]
        cloud = source[int(index)].points
        cloud = cloud[np.resize(rng.permutation(len(cloud)), self.points)]  # a small one repeats
        if self.augment:
            scales = (1 + rng.uniform(-STRETCH, STRETCH, 3)) * (*rng.choice((-1, 1), 2), 1)
            cloud = cloud[:, [*rng.permutation(2), 2]] * scales
        return torch.from_numpy(normalised(cloud) * DIAGONAL)


def fingerprint(sources: list[Sequence[Cloud]]) -> str:
    """It changes with the data, but not with where the files lie."""
    digest = hashlib.sha256()
    for source in sources:
        if isinstance(source, Generated):
            digest.update(repr(source).encode())
            continue
        for cloud in source:
            digest.update(ascii(cloud.category).encode() + cloud.points.tobytes())
    return digest.hexdigest()[:16]


def _categories(source: Sequence[Cloud]) -> list[np.ndarray]:
    """The indices of each category. The generator is balanced as it is."""
    if isinstance(source, Generated):
        return []
    names = np.array([cloud.category for cloud in source])
    return [np.flatnonzero(names == name) for name in np.unique(names)]


@lru_cache(maxsize=16)
def _shuffled(count: int, seed: int, epoch: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch, count]).permutation(count)
