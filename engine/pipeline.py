"""The one path from arrays to an Abstraction, which the button, the command and the API share."""

from collections.abc import Iterable
from functools import partial
from importlib import import_module
from itertools import islice

import torch
from numpy.typing import ArrayLike

from .auto_device import on_quicker_device
from .device import choose_device, one_thread
from .errors import AissrError
from .fit import refit as refitting
from .fit.prepared import PreparedShape
from .fit.refine import Progress
from .methods.finish import finish, normalised
from .methods.weights import network_of
from .ops.batching import run_batched
from .prepare.coarsening import coarsened
from .prepare.interior import with_interior
from .prepare.source import Source, clean
from .prepare.surface import Surface, outer_surface
from .registry import METHODS
from .result.abstraction import Abstraction
from .settings import Settings

SAMPLES = 24_000
BATCH = 32  # shapes at a time on a GPU
TRIAL_BATCH = 8  # shapes with which "auto" times a GPU for that


def warm_up(settings: Settings) -> None:
    """Load what the first run would otherwise wait for."""
    if METHODS[settings.method].network:
        on_quicker_device(network_of, settings)


def run(
    vertices: ArrayLike,
    faces: ArrayLike | None,
    settings: Settings,
    progress: Progress | None = None,
) -> Abstraction:
    report = progress or _ignore
    job = partial(_run, *_prepare(vertices, faces, settings, report), report)
    return on_quicker_device(job, settings, partial(report, 0.0))


def _run(source: Source, surface: Surface, report: Progress, settings: Settings) -> Abstraction:
    method = import_module(f".methods.{METHODS[settings.method].module}", __package__)
    draft = method.abstract(source, surface, settings, report)
    result = finish(draft, source, surface, settings.interior != "fill")
    return result if settings.link_repeats else result.unlinked()


def run_many(
    shapes: Iterable[tuple[ArrayLike, ArrayLike | None]], settings: Settings
) -> list[Abstraction]:
    """On a GPU, the shapes' fits are batched with each other. A CPU takes one after another."""
    numbered, results = enumerate(shapes), []
    at_a_time = TRIAL_BATCH if METHODS[settings.method].batched else 1
    while batch := [*islice(numbered, BATCH)]:
        results += on_quicker_device(partial(_run_batch, batch), settings, shapes=at_a_time)
    return results


def _run_batch(
    batch: list[tuple[int, tuple[ArrayLike, ArrayLike | None]]], settings: Settings
) -> list[Abstraction]:
    def solve(index: int, shape: tuple[ArrayLike, ArrayLike | None]) -> Abstraction:
        try:
            return run(*shape, settings)
        except AissrError as error:
            raise AissrError(f"shape {index}: {error}") from error

    jobs = [partial(solve, *item) for item in batch]
    if settings.device == "cpu" or not METHODS[settings.method].batched:
        return [job() for job in jobs]
    with one_thread(), torch.inference_mode():
        return run_batched(jobs)


def refit(
    vertices: ArrayLike,
    faces: ArrayLike | None,
    start: Abstraction,
    settings: Settings,
    progress: Progress | None = None,
) -> Abstraction:
    """`start`'s parts, in their order and with their links, fitted to the source again."""
    report = progress or _ignore
    source, surface = _prepare(vertices, faces, settings, report)

    def job(settings: Settings) -> Abstraction:
        own = "interior" in METHODS[settings.method].settings
        lined = with_interior(source, surface, settings.interior) if own else surface
        prepared = PreparedShape.of(source, lined, choose_device(settings.device))
        draft = refitting.refit(prepared, normalised(start, source), report)
        return finish(draft, source, surface, settings.interior != "fill")

    return on_quicker_device(job, settings, partial(report, 0.0))


def _prepare(
    vertices: ArrayLike, faces: ArrayLike | None, settings: Settings, report: Progress
) -> tuple[Source, Surface]:
    source = coarsened(clean(vertices, faces))
    source = source.sorted() if METHODS[settings.method].sorted else source
    report(0.0)
    surface = outer_surface(source, SAMPLES)
    report(0.0)
    return source, surface


def _ignore(done: float) -> None:
    pass
