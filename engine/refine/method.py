"""The refined method from end to end. docs/method.md explains each stage."""

from collections.abc import Callable
from functools import partial

import torch

from ..device import one_thread
from ..draft import Draft
from ..network.predict import predict
from ..settings import Settings
from ..source import Source
from .assembly import Assembly
from .classes import semantic_classes
from .joints import joined
from .links import linked
from .parts import Parts
from .plain import lengthwise, plain
from .scene import Scene
from .search import Problem, pruned, search
from .segments import Proposer, loose_pieces, network_segments
from .symmetry import find_symmetry
from .tariff import Tariff
from .trimming import trimmed

FINE_POINTS = 6000
POLISH = (0.003, 0.002, 0.0015)  # blurs


@one_thread()
@torch.inference_mode()
def refine(
    source: Source,
    scene: Scene,
    settings: Settings,
    progress: Callable[[float], None],
    proposer: Proposer = predict,
    boxes: bool = False,
) -> Draft:
    """With `boxes`, every part is a crisp box with no taper or bend."""
    target = scene.target(Tariff.for_detail(settings.detail))
    tensor = partial(torch.tensor, device=scene.field.device)
    problem = Problem(
        symmetry=find_symmetry(scene.surface, target),
        pieces=tensor(loose_pieces(source, scene.upright, target.samples)),
        guesses=tensor(network_segments(proposer, scene, target.samples, settings)),
        most_parts=settings.max_parts,
        boxes=boxes,
    )
    progress(0.1)
    assembly = search(target, problem, lambda done: progress(0.1 + 0.6 * done))
    assembly = linked(pruned(polished(assembly, scene)))
    parts = finished(assembly, scene, settings.max_parts, boxes, lambda d: progress(0.8 + 0.2 * d))
    parts = lengthwise(parts)
    return scene.draft(parts, semantic_classes(parts), source.sites())


def polished(assembly: Assembly, scene: Scene) -> Assembly:
    """The same parts, fitted closely to more points."""
    target = scene.target(assembly.target.tariff.exact(), FINE_POINTS)
    assembly = Assembly.of(assembly.parts, target)
    if scene.surface.triangles is None:  # a sparse cloud's mirror planes were found only roughly
        for _ in range(4):
            assembly = assembly.realigned().settled([0.003])
    return assembly.settled(POLISH)


def finished(
    assembly: Assembly,
    scene: Scene,
    most_parts: int,
    boxes: bool,
    progress: Callable[[float], None],
) -> Parts:
    """Plain shapes, and clean joints."""
    parts = trimmed(plain(assembly, boxes, progress).parts)
    return joined(
        Assembly.of(parts, assembly.target), scene.surface, most_parts - len(parts), boxes
    )
