"""Neural Parts from end to end. docs/methods.md explains each stage."""

from dataclasses import replace

import torch

from ...device import choose_device, one_thread
from ...fit.prepared import PreparedShape
from ...fit.refine import Progress, refine
from ...prepare.source import Source
from ...prepare.surface import Surface
from ...result.abstraction import Abstraction
from ...settings import Settings
from ..config import WARP_START
from ..network.model import DIAGONAL
from ..weights import network_of
from .fit import Fit
from .predict import free_forms, predict, run_network
from .start import Start, start_from, true_twins
from .warp import Warps


def abstract(
    source: Source, surface: Surface, settings: Settings, progress: Progress
) -> Abstraction:
    if not settings.refine:
        return predict(surface, source.sites(), settings)
    coarser = replace(settings, detail=settings.detail**WARP_START.detail_power)
    return _refined(source, surface, coarser, progress)


@one_thread()
@torch.inference_mode(False)
def _refined(
    source: Source, surface: Surface, settings: Settings, progress: Progress
) -> Abstraction:
    count = min(settings.parts, settings.max_parts)
    search = replace(settings, parts=0)
    if count:
        search = replace(search, max_parts=count, detail=1.0)
    prepared = PreparedShape.of(source, surface, choose_device(settings.device))
    share = WARP_START.search_time
    draft = refine(prepared, search, lambda done: progress(share * done), predict, ["superquadric"])
    start = true_twins(start_from(draft, count), prepared.upright)
    fit = Fit(start, prepared, _trained(start, surface, settings))
    vertices = fit.run(lambda done: progress(share + (1 - share) * done))
    poses = start.axes, start.translations
    return free_forms(vertices, start.kinds, *poses, start.classes, source.sites())


@torch.no_grad()
def _trained(start: Start, surface: Surface, settings: Settings) -> Warps:
    """For each kind, the warp of the network's part that lies most where that kind does."""
    warps = run_network(network_of(settings), surface)
    places = warps.centres.new_tensor(start.placed[start.leaders] * DIAGONAL)  # (K, V, 3)
    slots = warps.levels(places).mean(2).argmin(1)
    poses = (pose[0, slots] for pose in (warps.log_scales, warps.axes, warps.centres))
    return Warps(warps.weights, [bias[:, 0, slots] for bias in warps.biases], *poses)
