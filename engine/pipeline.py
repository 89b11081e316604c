"""The one path from arrays to an Abstraction, which the button, the command and the API share."""

from collections.abc import Callable

from numpy.typing import ArrayLike

from .abstraction import Abstraction
from .device import choose_device
from .draft import finish
from .network.predict import network_for, predict
from .refine.method import refine
from .refine.refit import refit_parts
from .settings import Settings
from .source import Source, clean
from .surface import Surface, outer_surface

Progress = Callable[[float], None]  # gets the share that is done; what it raises ends the run
SAMPLES = 24_000


def warm_up(settings: Settings) -> None:
    """Load what the first run would otherwise wait for."""
    network_for(settings)


def run(
    vertices: ArrayLike,
    faces: ArrayLike | None,
    settings: Settings,
    progress: Progress | None = None,
) -> Abstraction:
    report = progress or _ignore
    source, surface = _prepare(vertices, faces, report)
    if settings.method == "network":
        draft = predict(surface, source.sites(), settings)
    else:
        draft = refine(source, surface, settings, report)
    result = finish(draft, source, surface)
    return result if settings.link_repeats else result.unlinked()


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
