"""The one path from arrays to an Abstraction, which the button, the command and the API share."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import islice

import torch
from numpy.typing import ArrayLike

from .abstraction import Abstraction
from .cuboids import predict as cuboids
from .device import choose_device, one_thread
from .draft import Draft, finish
from .errors import AissrError
from .network.predict import predict
from .network.weights import network_of
from .neural_parts import predict as warps
from .neural_parts.method import neural_parts
from .refine.method import refine
from .refine.refit import refit_parts
from .refine.scene import Scene
from .refine.together import together
from .settings import Settings
from .source import Source, clean
from .surface import Surface, outer_surface

Progress = Callable[[float], None]  # gets the share that is done; what it raises ends the run
SAMPLES = 24_000
BATCH = 32  # shapes at a time on a GPU
# Powers of the detail: a blockout wants few boxes, and a warp does several superquadrics' work.
COARSER = {"cuboids": 3, "neural-parts": 2}


def warm_up(settings: Settings) -> None:
    """Load what the first run would otherwise wait for."""
    network_of(settings)


def run(
    vertices: ArrayLike,
    faces: ArrayLike | None,
    settings: Settings,
    progress: Progress | None = None,
) -> Abstraction:
    report = progress or _ignore
    source, surface = _prepare(vertices, faces, report)
    result = finish(_draft(source, surface, settings, report), source, surface)
    return result if settings.link_repeats else result.unlinked()


def run_many(
    shapes: Iterable[tuple[ArrayLike, ArrayLike | None]], settings: Settings
) -> list[Abstraction]:
    """On a GPU, the shapes' fits are batched with each other. A CPU takes one after another."""

    def solve(index: int, shape: tuple[ArrayLike, ArrayLike | None]) -> Abstraction:
        try:
            return run(*shape, settings)
        except AissrError as error:
            raise AissrError(f"shape {index}: {error}") from error

    jobs = (partial(solve, *item) for item in enumerate(shapes))
    # Neural parts are fitted with gradients, and torch's mode would leak between the searches.
    if choose_device(settings.device).type == "cpu" or settings.method == "neural-parts":
        return [job() for job in jobs]
    results = []
    with one_thread(), torch.inference_mode():
        while batch := [*islice(jobs, BATCH)]:
            results += together(batch)
    return results


def refit(
    vertices: ArrayLike,
    faces: ArrayLike | None,
    start: Abstraction,
    settings: Settings,
    progress: Progress | None = None,
) -> Abstraction:
    """`start`'s parts, in their order and with their links, fitted to the source again."""
    report = progress or _ignore
    source, surface = _prepare(vertices, faces, report)
    draft = refit_parts(source, surface, start, choose_device(settings.device), report)
    return finish(draft, source, surface)


def _draft(source: Source, surface: Surface, settings: Settings, report: Progress) -> Draft:
    coarser = replace(settings, detail=settings.detail ** COARSER.get(settings.method, 1))
    match settings.method, bool(settings.refine):
        case "network", _:
            return predict(surface, source.sites(), settings)
        case "cuboids", False:
            return cuboids.predict(surface, source.sites(), settings)
        case "neural-parts", False:
            return warps.predict(surface, source.sites(), settings)
        case "neural-parts", _:
            return neural_parts(source, surface, coarser, report)
    scene = Scene.of(surface, choose_device(settings.device))
    if settings.method == "cuboids":
        return cuboids.as_boxes(refine(source, scene, coarser, report, cuboids.predict, boxes=True))
    return refine(source, scene, settings, report)


def _prepare(
    vertices: ArrayLike, faces: ArrayLike | None, report: Progress
) -> tuple[Source, Surface]:
    source = clean(vertices, faces)
    report(0.0)
    surface = outer_surface(source, SAMPLES)
    report(0.0)
    return source, surface


def _ignore(done: float) -> None:
    pass
