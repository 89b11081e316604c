"""The refined method from end to end. docs/method.md explains each stage."""

from collections.abc import Callable

import torch

from ..device import choose_device
from ..draft import Draft
from ..settings import Settings
from ..source import Source
from ..surface import Surface
from .assembly import Assembly
from .joints import joined, trimmed
from .links import linked
from .parts import Parts, dense
from .plain import lengthwise, plain
from .scene import Scene
from .search import Problem, search
from .segments import segments
from .symmetry import find_symmetry

PRICE = 5e-5  # of a part at the middle detail, as a mean distance in shares of the diagonal
PRICE_RANGE = 100  # from the least detail to the most


@torch.inference_mode()
def refine(
    source: Source, surface: Surface, settings: Settings, progress: Callable[[float], None]
) -> Draft:
    scene = Scene.of(surface, choose_device(settings.device))
    target = scene.rough()
    price = PRICE * PRICE_RANGE ** (0.5 - settings.detail)
    problem = Problem(target, find_symmetry(scene.surface, target), price, settings.max_parts)
    sets = torch.tensor(
        segments(source, scene.upright, target.samples, settings), device=scene.device
    )
    assembly = search(problem, sets, lambda done: progress(0.1 + 0.6 * done))
    assembly = Assembly.of(assembly.parts, scene.fine()).settled((0.003, 0.002))
    assembly = linked(assembly, price)
    parts = lengthwise(finished(assembly, scene, lambda done: progress(0.8 + 0.2 * done)))
    return scene.draft(parts, dense(parts.kinds).cpu().numpy(), source.sites())


def finished(assembly: Assembly, scene: Scene, progress: Callable[[float], None]) -> Parts:
    """Plain shapes, and clean joints."""
    parts = trimmed(plain(assembly, progress).parts)
    return joined(Assembly.of(parts, assembly.target), scene.surface)
