"""Rotation matrices from quaternions and from rotation vectors."""

import torch
from torch import Tensor
from torch.nn import functional


def rotation_matrix(quaternion: Tensor) -> Tensor:
    """(..., 4) as w, x, y, z, of any length -> (..., 3, 3)"""
    w, vector = functional.normalize(quaternion, dim=-1)[..., None, :].split((1, 3), -1)
    eye = torch.eye(3, dtype=w.dtype, device=w.device).expand(*w.shape[:-2], 3, 3)
    cross = torch.linalg.cross(eye, vector)
    return eye.add((cross @ cross).addcmul_(w, cross), alpha=2)


def rotation(turns: Tensor) -> Tensor:
    """Rotation vectors (..., 3) -> (..., 3, 3)"""
    half = turns.norm(dim=-1, keepdim=True) / 2
    return rotation_matrix(torch.cat([half.cos(), turns / 2 * torch.sinc(half / torch.pi)], -1))
