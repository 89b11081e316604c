"""Optimise a copy of the network's warp for each kind of part of one shape."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...fit.prepared import PreparedShape
from ...ops.neighbours import argmin
from ..config import WARP_FIT
from . import losses
from .predict import RESOLUTION, placed_triangles
from .start import Start
from .warp import RADIUS, Warps, sphere_mesh


class Fit:
    """All is in the prepared shape's own frame. Twins share a warp, and keep their poses."""

    def __init__(self, start: Start, prepared: PreparedShape, trained: Warps) -> None:
        """`trained` has a warp for each kind, of which the hidden layers are kept."""
        self.prepared, self.rng = prepared, np.random.default_rng(0)
        self.tensor = tensor = trained.centres.new_tensor
        self.kinds = tensor(start.kinds, dtype=torch.long)
        self.triangles = tensor(placed_triangles(len(start.kinds)), dtype=torch.long)  # (P, T, 3)
        self.axes = tensor(prepared.frame.T @ start.axes)
        self.handedness = tensor(np.linalg.det(start.axes))
        self.translations = tensor(start.translations @ prepared.frame / prepared.scale)
        self.moulds = tensor(start.vertices[start.leaders] / prepared.scale)  # (K, V, 3)
        self.warps = _ellipsoids(self.moulds, trained)
        self.sphere = tensor(sphere_mesh(RESOLUTION)[0]) @ self.warps.axes  # (K, V, 3)

        surface = prepared.surface
        self.points, self.normals = tensor(surface.points), tensor(surface.normals)
        self.owners = tensor(start.owners(prepared.upright.points), dtype=torch.long)
        near = surface.points[self.rng.integers(len(surface.points), size=WARP_FIT.pool)]
        spread = self.rng.choice((0.01, 0.04), (WARP_FIT.pool, 1))
        self.queries = tensor(near + spread * self.rng.standard_normal((WARP_FIT.pool, 3)))
        self.inside = prepared.field.query(self.queries.T[None]).outside[0] == 0

    def run(self, progress: Callable[[float], None]) -> np.ndarray:
        """Each kind's vertices in its own frame, in the source's unit: (K, V, 3)."""
        self._descend(
            self._moulding,
            WARP_FIT.moulding_steps,
            WARP_FIT.moulding_rate,
            lambda d: progress(0.2 * d),
        )
        self._descend(
            self._fitting,
            WARP_FIT.fitting_steps,
            WARP_FIT.fitting_rate,
            lambda d: progress(0.2 + 0.8 * d),
        )
        return self.warps.forward(self.sphere).detach().cpu().numpy() * self.prepared.scale

    def _descend(
        self, loss: Callable[[], Tensor], steps: int, rate: float, progress: Callable[[float], None]
    ) -> None:
        parameters = [p.requires_grad_() for p in (*self.warps.weights, *self.warps.biases)]
        optimiser = torch.optim.Adam(parameters, betas=(0.9, 0.95), eps=1e-10)
        for step in range(steps):
            share = (
                min((step + 1) / WARP_FIT.warm_up, 1) * (1 + math.cos(math.pi * step / steps)) / 2
            )
            optimiser.param_groups[0]["lr"] = share * rate
            optimiser.zero_grad()
            loss().backward()
            optimiser.step()
            if step % 10 == 0:
                progress(step / steps)

    def _moulding(self) -> Tensor:
        """Toward the start's meshes, vertex for vertex."""
        some = self._some(self.moulds.shape[1], WARP_FIT.moulded)
        misses = self.warps.forward(self.sphere[:, some]) - self.moulds[:, some]
        return (misses / self.moulds.std(1, keepdim=True)).square().mean()

    def _fitting(self) -> Tensor:
        local = self.warps.forward(self.sphere)
        vertices = local[self.kinds] @ self.axes.mT + self.translations[:, None]  # (P, V, 3)
        reconstruction, normal = self._surface_terms(vertices.flatten(0, 1))
        some = self._some(WARP_FIT.pool, WARP_FIT.queries // max(len(vertices), 4))
        levels, inside = self._placed().levels(self.queries[some]), self.inside[some]
        terms = [
            reconstruction,
            WARP_FIT.normal_weight * normal,
            WARP_FIT.occupancy_weight * losses.occupancy(levels, inside),
            WARP_FIT.overlap_weight * losses.overlap(levels),
            WARP_FIT.coverage_weight * losses.coverage(levels, inside),
            WARP_FIT.stretch_weight * self._stretch(local),
        ]
        return torch.stack(terms).sum()

    def _placed(self) -> Warps:
        """A warp for each part."""
        own, kinds = self.warps, self.kinds
        return Warps(
            weights=[weight.index_select(1, kinds) for weight in own.weights],
            biases=[bias.index_select(1, kinds) for bias in own.biases],
            log_scales=own.log_scales[kinds],
            axes=self.axes @ own.axes[kinds],
            centres=(self.axes @ own.centres[kinds, :, None])[..., 0] + self.translations,
        )

    def _stretch(self, local: Tensor) -> Tensor:
        """How far the edges are from the moulds'. Without it, parts grow fins over each other."""
        start, end = self.triangles[0, :, :2].T
        now, before = (
            v.index_select(1, end) - v.index_select(1, start) for v in (local, self.moulds)
        )
        return (
            (now - before).square().sum(2) / (before.square().sum(2) + WARP_FIT.shortest_edge**2)
        ).mean()

    def _surface_terms(self, vertices: Tensor) -> tuple[Tensor, Tensor]:
        """The reconstruction and normal losses, between surfaces and not between their samples.

        Samples inside the source cost nothing, so that parts may reach into each other.
        """
        samples, directions, parts = self._samples(vertices)
        seen = self.prepared.field.query(samples.detach().T[None])
        distances, away = seen.protrusion, seen.away()
        moved = distances[0] + ((samples - samples.detach()) * away[0].T.nan_to_num()).sum(1)
        to_source = (_softened(moved) * (distances[0] > 0)).mean()

        some = self._some(len(self.points), WARP_FIT.points)
        points, normals = self.points[some], self.normals[some]
        nearest = argmin(
            torch.cdist(
                self._described(points, normals, self.owners[some]),
                self._described(samples.detach(), directions.detach(), parts),
            ),
            1,
        )
        offsets = samples[nearest] - points
        heights = (offsets * normals).sum(1)
        gaps = offsets.norm(dim=1)
        holes = (gaps - math.sqrt(self.prepared.surface.area / WARP_FIT.samples)).relu()
        to_parts = (_softened(heights) + WARP_FIT.gap * gaps + WARP_FIT.hole * holes).mean()
        return to_source + to_parts, losses.normal(directions[nearest], normals)

    def _described(self, points: Tensor, normals: Tensor, parts: Tensor) -> Tensor:
        flags = functional.one_hot(parts, len(self.kinds)) * WARP_FIT.foreign / math.sqrt(2)
        return torch.cat([points, WARP_FIT.facing * normals, flags], 1)

    def _samples(self, vertices: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Area-uniform points (S, 3), their outward normals, and their parts (S,)."""
        triangles = self.triangles.flatten(0, 1)
        areas = _area_vectors(vertices.detach()[triangles]).norm(dim=1).cumsum(0)
        marks = self.tensor(
            (np.arange(WARP_FIT.samples) + self.rng.random(WARP_FIT.samples)) / WARP_FIT.samples
        )
        chosen = torch.searchsorted(areas, marks * areas[-1]).clamp(max=len(areas) - 1)
        corners, parts = vertices[triangles[chosen]], chosen // self.triangles.shape[1]
        samples = (
            corners * self.tensor(self.rng.dirichlet((1, 1, 1), WARP_FIT.samples))[..., None]
        ).sum(1)
        directions = functional.normalize(_area_vectors(corners), dim=1, eps=1e-7)
        return samples, self.handedness[parts, None] * directions, parts

    def _some(self, total: int, count: int) -> Tensor:
        return self.tensor(self.rng.integers(total, size=count), dtype=torch.long)


def _ellipsoids(moulds: Tensor, trained: Warps) -> Warps:
    """Warps that fill the boxes around these meshes (K, V, 3), each with its own weights."""
    low, high = moulds.aminmax(dim=1)
    # The thinnest axis is warped last, since no layer can read a coordinate that is so squeezed.
    sizes, order = ((high - low) / 2).sort(descending=True, stable=True)
    weights = [weight.detach()[:, None].repeat(1, len(moulds), 1, 1) for weight in trained.weights]
    biases = [bias.clone() for bias in trained.biases]
    weights[-1].zero_()
    biases[-1].zero_()
    axes = functional.one_hot(order, 3).mT.to(moulds.dtype)
    return Warps(weights, biases, (sizes / RADIUS).log(), axes, (low + high) / 2)


def _area_vectors(corners: Tensor) -> Tensor:
    """(T, 3, 3) -> (T, 3)"""
    a, b, c = corners.unbind(1)
    return torch.linalg.cross(b - a, c - a) / 2


def _softened(distances: Tensor) -> Tensor:
    return (distances.square() + WARP_FIT.smooth**2).sqrt()
