"""The clouds that a run sees, in order. Each depends on the seed and its place alone."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import cast

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor
from torch.utils.data import Dataset

from ...engine.meshes.cube import cube_grid
from ...engine.methods.network.model import DIAGONAL
from ...engine.prepare.rays import unit
from ...engine.primitives import superquadric
from ...engine.primitives.superquadric import Superquadric
from .cloud import Cloud
from .procedural import ENDLESS, Generated
from .solids import Solid, solid_of

STRETCH = 0.15
KEPT_SOLIDS = 10_000  # in the memory of each process
QUERY_POOL = 8  # times as many as are drawn, up to MOST_QUERIES
MOST_QUERIES = 10_000
OUTLINE = 3  # the resolution of the grid on a known part
# "points" (N, 3), and with known parts their "labels" (N,), "kinds" (M,) and "outlines" (M, V, 3).
# A solid has "normals" (N, 3), and perhaps "queries" (Q, 3) with whether each is "inside" (Q,).
Example = dict[str, Tensor]


@dataclass
class Stream(Dataset[Example]):
    """The sources take turns."""

    sources: list[Sequence[Cloud]]
    points: int
    seed: int
    balance: bool  # draw a source's categories equally often, and not in shuffled epochs
    augment: bool  # turn, mirror and stretch each cloud at random
    tumble: float = 0.0  # the share of augmented clouds that do not stay upright and square
    parts: int = 0  # how many of a cloud's known parts to give with it
    normals: bool = False  # give each cloud as a solid
    queries: int = 0  # with so many points that are labelled inside or outside

    def __post_init__(self) -> None:
        self.groups = [_categories(source) if self.balance else [] for source in self.sources]
        self.solids: dict[tuple[int, int], Solid] = {}

    def __getitem__(self, place: int) -> Example:
        """In the network's unit."""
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
        cloud = self._solid(which, int(index)) if self.normals else source[int(index)]
        drawn = np.resize(rng.permutation(len(cloud.points)), self.points)  # a small one repeats
        linear = _augmentation(rng, self.tumble) if self.augment else np.eye(3)
        points = cloud.points[drawn] @ linear
        low, high = points.min(0), points.max(0)

        def placed(points: np.ndarray) -> Tensor:
            return torch.tensor(
                (points - (low + high) / 2) * DIAGONAL / np.linalg.norm(high - low)
            ).float()

        example = {"points": placed(points)}
        if isinstance(cloud, Solid):
            normals = unit(cloud.normals[drawn] @ np.linalg.inv(linear).T)
            example["normals"] = torch.tensor(normals).float()
            if self.queries:
                asked = rng.integers(len(cloud.queries), size=self.queries)
                example["queries"] = placed(cloud.queries[asked] @ linear)
                example["inside"] = torch.tensor(cloud.inside[asked])
        elif self.parts:
            labels, kinds, outlines = _targets(cloud, self.parts)
            example["labels"], example["kinds"] = torch.tensor(labels[drawn]), torch.tensor(kinds)
            example["outlines"] = placed(outlines @ linear)
        return example

    def _solid(self, which: int, index: int) -> Solid:
        if solid := self.solids.get((which, index)):
            return solid
        source = self.sources[which]
        solid = solid_of(source[index], min(QUERY_POOL * self.queries, MOST_QUERIES))
        if len(source) != ENDLESS and len(self.solids) < KEPT_SOLIDS:
            self.solids[which, index] = solid
        return solid


def _augmentation(rng: np.random.Generator, tumble: float) -> np.ndarray:
    """(3, 3) to multiply rows by. The share `tumble` is laid on a side, or turned by any angle."""
    scales = (1 + rng.uniform(-STRETCH, STRETCH, 3)) * (*rng.choice((-1, 1), 2), 1)
    linear = np.eye(3)[:, [*rng.permutation(2), 2]] * scales
    if rng.random() >= tumble:
        return linear
    on_side = np.eye(3)[rng.permutation(3)] * rng.choice((-1, 1), 3)
    headed = Rotation.from_rotvec((0, 0, rng.uniform(0, 2 * np.pi))).as_matrix()
    any_way = Rotation.from_quat(rng.normal(size=4)).as_matrix()
    return linear @ (on_side, headed, any_way)[rng.integers(3)]


def _targets(cloud: Cloud, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of the cloud's `count` largest parts: each point's (N,) or -1, their kinds (count,), and
    their grids (count, V, 3). Places that are left over hold a part with no points."""
    known = cloud.parts
    assert known is not None
    order = np.argsort(-np.bincount(known.instance_labels, minlength=count), kind="stable")
    labels = np.argsort(order)[known.instance_labels]
    parts = [known.parts[i % len(known.parts)] for i in order[:count]]
    shapes = np.array([cast(Superquadric, known.kinds[part.kind]).shape for part in parts])
    poses = np.array([part.matrix for part in parts])
    local = superquadric.surface(np, shapes, cube_grid(OUTLINE)[0])
    outlines = local @ poses[:, :3, :3].swapaxes(1, 2) + poses[:, None, :3, 3]
    return np.where(labels < count, labels, -1), np.array([p.kind for p in parts]), outlines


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
