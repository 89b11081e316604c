"""Snap parts that a user has moved, added or deleted back onto the source."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch

from ..abstraction import Abstraction
from ..device import one_thread
from ..draft import Draft
from ..errors import AissrError
from ..geometry import Superquadric
from ..source import Source
from ..superquadric import SIZE
from ..surface import Surface
from . import orbits
from .assembly import Assembly
from .boxes import boxes_around
from .evidence import draw
from .method import finished, polished
from .parts import SHAPE, Parts
from .scene import Scene
from .solver import fit, within_limits
from .symmetry import find_symmetry
from .tariff import Tariff

PLACES = 8  # tried for each part, besides its own
ADVANTAGE = 3e-5  # that another place must have over the one the user chose


@one_thread()
@torch.inference_mode()
def refit_parts(
    source: Source,
    surface: Surface,
    start: Abstraction,
    device: torch.device,
    progress: Callable[[float], None],
) -> Draft:
    """The same parts in the same order, with their links."""
    if not start.parts:
        raise AissrError("there are no parts to refit")
    scene = Scene.of(surface, device)
    target = scene.target(Tariff())
    symmetry = find_symmetry(scene.surface, target)

    def symmetric(parts: Parts) -> Assembly:
        valid = orbits.symmetric_shares(parts, symmetry, target) > orbits.ROUGHLY
        return Assembly.of(orbits.regrouped(parts, symmetry, valid), target)

    assembly = symmetric(_in_scene(start, source, scene))
    ids = assembly.parts.orbits
    # A part that still mirrors a twin has not been moved by itself.
    for row in (ids.bincount()[ids] == 1).nonzero()[:, 0].tolist():
        assembly = _seated(assembly, row)
        progress(0.5 * row / len(start.parts))
    assembly = symmetric(assembly.parts)
    assembly = assembly.settled((0.01, 0.008, 0.006, 0.004, 0.003))
    assembly = polished(assembly, scene)
    parts = finished(assembly, scene, len(start.parts), False, lambda d: progress(0.6 + 0.4 * d))
    return scene.draft(parts, np.array([part.semantic for part in start.parts]), source.sites())


def _in_scene(start: Abstraction, source: Source, scene: Scene) -> Parts:
    shapes = []
    for part in start.parts:
        if not isinstance(kind := start.kinds[part.kind], Superquadric):
            raise AissrError(f"only superquadrics can be refitted, not a {kind.type}")
        shapes.append(kind.shape)
    unit = source.scale * scene.scale
    matrices, scaled = np.array([part.matrix for part in start.parts]), np.array(shapes)
    scaled[:, SIZE] /= unit
    arrays = (
        scaled,
        scene.frame.T @ matrices[:, :3, :3],
        (matrices[:, :3, 3] - source.centre) @ scene.frame / unit,
    )
    tensors = [
        torch.tensor(array, dtype=torch.float32, device=scene.field.device) for array in arrays
    ]
    parts = Parts.untied(within_limits(tensors[0]), tensors[1], tensors[2])
    return replace(parts, kinds=parts.kinds.new_tensor([part.kind for part in start.parts]))


def _seated(assembly: Assembly, row: int) -> Assembly:
    """Move one part, as it is, to where it does most good: near its place, or at a bare spot."""
    parts, target = assembly.parts, assembly.target
    rivals = assembly.rivals()[row]
    bare = rivals[: target.on_surface]
    points = target.points[:, : target.on_surface].T
    spots = points[draw(bare[None] ** 2 + 1e-12, PLACES)[0]]
    near = torch.cdist(spots, points) < parts.sizes[row].norm()
    places = boxes_around(near & (bare > 0.3 * bare.max()), target).centres

    tries = parts[parts.kinds.new_full((PLACES + 1,), row)].alone()
    tries.free[:, SHAPE] = False
    tries.centres[1:] = places
    others = rivals.expand(len(tries), -1)
    tried = Assembly.of(fit(tries, target, others, (0.02, 0.01, 0.005, 0.003), 192), target)
    totals = tried.by_group(tries.kinds, others)
    totals[0] -= ADVANTAGE
    best, rows = totals.argmin()[None], parts.kinds.new_tensor([row])
    seated = replace(parts[rows], axes=tried.parts.axes[best], centres=tried.parts.centres[best])
    paid, own = (
        assembly.paid.index_copy(0, rows, tried.paid[best]),
        assembly.own.index_copy(0, rows, tried.own[best]),
    )
    return Assembly(parts.put(rows, seated), target, paid, own)
