"""One pass of the Neural Parts network over a shape, and warped spheres as free-form parts."""

import numpy as np
import torch

from ...errors import AissrError
from ...meshes.triangles import triangulate
from ...prepare.surface import Surface, mesh_surface
from ...primitives.free_form import FreeForm
from ...result.abstraction import Abstraction
from ...result.part import parts_from
from ...settings import Settings
from ..config import WARP_START
from ..network.model import DIAGONAL
from ..weights import network_of
from .model import NeuralPartsNetwork
from .warp import Warps, sphere_mesh

RESOLUTION = 10  # quads along each edge of the cube that a part's mesh is mapped from


def run_network(network: NeuralPartsNetwork, surface: Surface) -> Warps:
    """The warps of (1, M) parts, in the network's unit."""
    size = network.config.points, 3
    arrays = surface.points * DIAGONAL, surface.normals
    return network(*(network.embeddings.new_tensor(np.resize(a, size))[None] for a in arrays))


@torch.inference_mode()
def predict(surface: Surface, sites: np.ndarray, settings: Settings) -> Abstraction:
    """Parts for a normalised, Z-up surface, with labels at `sites` (K, 3). A slot is a class."""
    network = network_of(settings)
    if (count := min(settings.parts, settings.max_parts)) > network.config.parts:
        raise AissrError(
            f"these weights give {network.config.parts} parts, not {count}: refine them, "
            f"or train with --parts {count}"
        )
    warps = run_network(network, surface)
    placed = warps.forward(warps.centres.new_tensor(sphere_mesh(RESOLUTION)[0]))
    local = (placed - warps.centres[:, :, None]) @ warps.axes
    levels = warps.levels(warps.centres.new_tensor(surface.points[None, :1000] * DIAGONAL))[0]
    held = levels.argmin(0).bincount(minlength=len(levels))
    slots = held.argsort(descending=True, stable=True)[: count or settings.max_parts]
    vertices, axes, centres = (
        each[0, slots].cpu().numpy() for each in (local, warps.axes, warps.centres)
    )
    kinds, classes = np.arange(len(slots)), slots.cpu().numpy()
    return free_forms(vertices / DIAGONAL, kinds, axes, centres / DIAGONAL, classes, sites)


def free_forms(
    vertices: np.ndarray,
    kinds: np.ndarray,
    axes: np.ndarray,
    translations: np.ndarray,
    classes: np.ndarray,
    sites: np.ndarray,
) -> Abstraction:
    """From each kind's warped `sphere_mesh` in its own frame (K, V, 3)."""
    quads = sphere_mesh(RESOLUTION)[1]
    labels = nearest_parts(vertices[kinds] @ axes.swapaxes(1, 2) + translations[:, None], sites)
    low, high = vertices.min(1).astype(float), vertices.max(1).astype(float)
    middles, sizes = (low + high) / 2, ((high - low) / 2).clip(1e-6)
    units = ((vertices - middles[:, None]) / sizes[:, None]).round(6)
    origins = translations + np.einsum("pij,pj->pi", axes, middles[kinds])
    return Abstraction(
        kinds=[
            FreeForm(tuple(size), _rows(unit), _rows(quads))
            for size, unit in zip(sizes.tolist(), units, strict=True)
        ],
        parts=parts_from(kinds, axes, origins, classes),
        instance_labels=labels,
        semantic_labels=classes[labels],
    )


def nearest_parts(placed: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(N,) the part (P, V, 3) whose visible surface is nearest to each of (N, 3)."""
    triangles = placed_triangles(len(placed))
    outer = mesh_surface(placed.reshape(-1, 3), triangles.reshape(-1, 3), WARP_START.label_samples)
    assert outer.triangles is not None
    nearest = outer.tree.query(points, workers=torch.get_num_threads())[1]
    return outer.triangles[nearest] // triangles.shape[1]


def placed_triangles(parts: int) -> np.ndarray:
    """(P, T, 3) into the vertices of so many parts' meshes, one after another."""
    sphere, quads = sphere_mesh(RESOLUTION)
    return triangulate(quads) + len(sphere) * np.arange(parts)[:, None, None]


def _rows(array: np.ndarray) -> tuple[tuple, ...]:
    return tuple(map(tuple, array.tolist()))
