"""A shape's feature, from its points or from a render of them."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..network.layers import SharedMLP

AZIMUTH, ELEVATION = math.radians(35), math.radians(25)
JITTER = math.radians(15)  # of both, in training
SPLAT = 1.2  # a point's radius in a render, times the root of the number of points
LIGHT = (0.35, 0.6, 0.72)  # right, up and toward the viewer


class PointEncoder(nn.Module):
    """PointNet."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.mlp = SharedMLP(3, features // 2, features // 2, 2 * features)
        self.out = nn.Sequential(nn.Linear(2 * features, features), nn.LayerNorm(features))

    def forward(self, points: Tensor, normals: Tensor) -> Tensor:
        """(B, N, 3), (B, N, 3) -> (B, features)"""
        return self.out(self.mlp(points).max(1).values)


class ImageEncoder(nn.Module):
    """ResNet-18 (He et al. 2016) on one render from a three-quarter view."""

    def __init__(self, features: int, image: int) -> None:
        super().__init__()
        self.image = image
        widths = (64, 64, 64, 128, 128, 256, 256, 512, 512)
        self.resnet = nn.Sequential(
            _convolution(3, 64, 7, 2),
            nn.ReLU(),
            nn.MaxPool2d(3, 2, 1),
            *map(Block, widths[:-1], widths[1:]),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
        )
        self.out = nn.Sequential(nn.Linear(widths[-1], features), nn.LayerNorm(features))

    def forward(self, points: Tensor, normals: Tensor) -> Tensor:
        """(B, N, 3), (B, N, 3) -> (B, features)"""
        views = points.new_tensor([AZIMUTH, ELEVATION]).expand(len(points), 2)
        if self.training:
            views = views + JITTER * (2 * torch.rand_like(views) - 1)
        with torch.autocast(points.device.type, enabled=False):
            images = render(points, normals, views, self.image)
        return self.out(self.resnet(images))


class Block(nn.Module):
    """Two convolutions, added to their input. One that widens also halves the image."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        stride = after // before
        self.main = nn.Sequential(
            _convolution(before, after, 3, stride), nn.ReLU(), _convolution(after, after, 3, 1)
        )
        self.skip = _convolution(before, after, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, images: Tensor) -> Tensor:
        return (self.main(images) + self.skip(images)).relu()


def _convolution(before: int, after: int, kernel: int, stride: int) -> nn.Module:
    convolution = nn.Conv2d(before, after, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after))


@torch.no_grad()
def render(points: Tensor, normals: Tensor, views: Tensor, size: int) -> Tensor:
    """Grey, shaded, orthographic images (B, 3, size, size) on black, with each point as a square.

    The clouds (B, N, 3) have a diagonal of 2. A view (B, 2) is an azimuth and an elevation, and at
    (0, 0) it looks along +y.
    """
    (cos_a, cos_e), (sin_a, sin_e) = views.cos().T, views.sin().T
    right = torch.stack([cos_a, sin_a, torch.zeros_like(cos_a)], 1)
    back = torch.stack([sin_a * cos_e, -cos_a * cos_e, sin_e], 1)
    camera = torch.stack([right, torch.linalg.cross(back, right), back], 2)  # (B, 3, 3)
    x, y, nearness = (points @ camera).unbind(-1)
    shades = 0.2 + 0.79 * (normals @ camera @ points.new_tensor(LIGHT)).abs().clamp(max=1)
    rows, columns = (((t + 1) * size / 2).long().clamp(0, size - 1) for t in (-y, x))

    # The whole number is the depth and the fraction is the shade, so the nearest is the greatest.
    keys = ((nearness + 2) * 128).floor() + shades
    canvas = points.new_zeros(len(points), size * size)
    canvas = canvas.scatter_reduce(1, rows * size + columns, keys, "amax").view(-1, 1, size, size)
    radius = round(SPLAT / math.sqrt(points.shape[1]) * size / 2)
    return functional.max_pool2d(canvas, 2 * radius + 1, 1, radius).frac().expand(-1, 3, -1, -1)
