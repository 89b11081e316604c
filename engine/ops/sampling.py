"""Differentiable, area-uniform samples of superquadrics."""

from functools import cache

import torch
from torch import Tensor

from ..meshes.cube import cube_grid
from ..meshes.triangles import triangulate
from ..primitives import superquadric
from .neighbours import take


@cache
@torch.inference_mode(False)  # so that the same tensors can serve in training
def _mesh(resolution: int, dtype: torch.dtype, device: torch.device) -> tuple[Tensor, Tensor]:
    """The cube's points (V, 3) and triangles (T, 3), sent to the device once."""
    cube, quads = cube_grid(resolution)
    return torch.tensor(cube, dtype=dtype, device=device), torch.tensor(
        triangulate(quads), device=device
    )


def sample_surface(
    shapes: Tensor, count: int, resolution: int = 6, generator: torch.Generator | None = None
) -> Tensor:
    """Points on each shape's mesh, in its own frame: (B, 9) -> (B, count, 3)."""
    cube, triangles = _mesh(resolution, shapes.dtype, shapes.device)
    vertices = superquadric.surface(torch, shapes, cube)  # (B, V, 3)

    a, b, c = vertices.detach()[:, triangles].unbind(2)
    area = torch.linalg.cross(b - a, c - a).norm(dim=-1).cumsum(1)  # (B, T)
    jitter, u, v = torch.rand(3, len(shapes), count, generator=generator, device=shapes.device)
    strata = (torch.arange(count, device=shapes.device) + jitter) / count
    chosen = torch.searchsorted(area, strata * area[:, -1:]).clamp(max=len(triangles) - 1)

    root = u.sqrt()
    weights = torch.stack([1 - root, root * (1 - v), root * v], -1)  # (B, count, 3)
    return (take(vertices, triangles[chosen]) * weights[..., None]).sum(2)
