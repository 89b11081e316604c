"""Point clouds to train on."""

from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from ..engine.errors import AissrError
from ..engine.network.model import DIAGONAL


def read_clouds(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """An npz file's Z-up clouds (S, N, 3), and the category of each."""
    try:
        with np.load(path) as file:
            points = file["points"].astype(np.float32)
            if "half_extent" in file:  # quantised to signed bytes
                points *= file["half_extent"][:, None] / 127
            categories = file.get("category", np.zeros(len(points)))
    except (OSError, BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
        raise AissrError(f"cannot read {path} as an npz file of point clouds: {error}") from error
    if points.ndim != 3 or points.shape[2] != 3 or not points.size:
        raise AissrError(f"{path}: `points` must be (shapes, points, 3), not {points.shape}")
    if not (np.isfinite(points).all() and np.ptp(points, axis=1).any(1).all()):
        raise AissrError(f"{path}: a cloud has non-finite points, or no extent")
    return points, categories


class Clouds(Dataset[Tensor]):
    """Each read is a new subset of a cloud's points, turned, mirrored and stretched at random."""

    def __init__(self, clouds: np.ndarray, categories: np.ndarray, points: int) -> None:
        if clouds.shape[1] < points:
            raise AissrError(f"the network needs {points} points a cloud, not {clouds.shape[1]}")
        self.clouds, self.points = torch.from_numpy(clouds), points
        _, category, sizes = np.unique(categories, return_inverse=True, return_counts=True)
        self.weights = 1 / sizes[category]  # each category is drawn equally often

    def __len__(self) -> int:
        return len(self.clouds)

    def __getitem__(self, index: int) -> Tensor:
        cloud = self.clouds[index, torch.randperm(self.clouds.shape[1])[: self.points]]
        cloud = cloud[:, [*torch.randperm(2).tolist(), 2]] * (1 + 0.3 * (torch.rand(3) - 0.5))
        cloud[:, :2] *= 2 * torch.randint(2, (2,)) - 1
        low, high = cloud.aminmax(dim=0)
        return (cloud - (low + high) / 2) * (DIAGONAL / (high - low).norm())
