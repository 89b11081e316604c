"""Seconds a shape for sampling, the losses and their backward pass, at the paper's sizes.

    python benchmarks/losses.py ours|pytorch3d

`pytorch3d` is the same work written plainly with that library. It runs on Python 3.9, in the
environment of docs/evaluation.md. Both use one CPU thread, as PyTorch3D's kernels do.
"""

import sys
import time
from types import SimpleNamespace

import torch

from aissr.engine.meshes.cube import cube_grid
from aissr.engine.meshes.triangles import triangulate
from aissr.engine.primitives import superquadric

B, N, M, S, SAMPLES = 8, 2048, 16, 6, 256


def example():
    """Clouds, and a prediction whose every tensor wants a gradient."""
    torch.manual_seed(0)
    low = torch.tensor([0.02, 0.02, 0.02, 0.2, 0.2, -0.5, -0.5, -0.3, -0.3])
    shapes = low + torch.rand(2, B, M, 9) * torch.tensor([0.3] * 3 + [0.8] * 2 + [0.6] * 4)
    tensors = {
        "instance": torch.randn(B, M, N).softmax(1),
        "semantic": torch.randn(B, S, N).softmax(1),
        "instance_shapes": shapes[0],
        "semantic_shapes": shapes[1],
        "axes": torch.linalg.qr(torch.randn(B, M, 3, 3))[0],
        "translations": torch.rand(B, M, 3) - 0.5,
    }
    tensors = {name: tensor.requires_grad_() for name, tensor in tensors.items()}
    return torch.rand(B, N, 3) - 0.5, SimpleNamespace(classes=torch.randint(S, (B, M)), **tensors)


def ours(points, out):
    from aissr.training.methods.network import loss_terms
    from aissr.training.recipes import RECIPES

    terms = loss_terms(points, out, RECIPES["paper"], SAMPLES)
    return sum(term.mean() for name, term in terms.items() if name != "revival")


def pytorch3d(points, out):
    from pytorch3d.ops import knn_points, sample_points_from_meshes
    from pytorch3d.structures import Meshes

    cube, quads = cube_grid(4)
    faces = torch.tensor(triangulate(quads)).expand(B * M, -1, -1)
    total = 0
    for shapes in (out.instance_shapes, out.semantic_shapes):
        local = superquadric.surface(torch, shapes, shapes.new_tensor(cube))
        vertices = local @ out.axes.mT + out.translations[:, :, None]
        samples = sample_points_from_meshes(Meshes(vertices.flatten(0, 1), faces), SAMPLES)
        to_parts = knn_points(points.repeat_interleave(M, 0), samples).dists.sqrt().view(B, M, N)
        to_cloud = knn_points(samples.view(B, -1, 3), points).dists.sqrt()
        nearest = to_parts.amin(1)
        total += (nearest.mean() + to_cloud.mean()) / 4
        total += nearest.amax(1).maximum(to_parts.amin(2).amax(1)).mean() / 2
        total += (out.instance * to_parts * (to_parts > 0.05)).sum(1).mean() / 2
    total += (out.instance.mean(2) + 0.01).sqrt().mean(1).square().mean()
    labels = torch.nn.functional.one_hot(out.classes, S).float().mT @ out.instance
    return total + (out.semantic - labels).square().mean()


def main():
    losses = {"ours": ours, "pytorch3d": pytorch3d}[sys.argv[1]]
    torch.set_num_threads(1)
    points, out = example()
    times = []
    for _ in range(8):
        start = time.perf_counter()
        loss = losses(points, out)
        loss.backward()
        times.append(time.perf_counter() - start)
    print(f"The loss is {loss.item():.3f}. Seconds a shape:\n{sorted(times)[4] / B:.5f}")


if __name__ == "__main__":
    main()
