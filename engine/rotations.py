"""Rotation matrices from quaternions and from rotation vectors."""

import torch
from torch import Tensor
from torch.nn import functional


def rotation_matrix(quaternion: Tensor) -> Tensor:
    """(..., 4) as w, x, y, z, of any length -> (..., 3, 3)"""
    w, x, y, z = functional.normalize(quaternion, dim=-1).unbind(-1)
    zero = torch.zeros_like(w)
    cross = torch.stack([zero, -z, y, z, zero, -x, -y, x, zero], -1).unflatten(-1, (3, 3))
    return torch.eye(3, device=w.device) + 2 * (w[..., None, None] * cross + cross @ cross)


def rotation(turns: Tensor) -> Tensor:
    """Rotation vectors (..., 3) -> (..., 3, 3)"""
    half = turns.norm(dim=-1, keepdim=True) / 2
    return rotation_matrix(torch.cat([half.cos(), turns / 2 * torch.sinc(half / torch.pi)], -1))
