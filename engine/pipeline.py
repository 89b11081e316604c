"""The one path from arrays to an Abstraction, which the button, the command and the API share."""

from collections.abc import Callable

from numpy.typing import ArrayLike

from .abstraction import Abstraction
from .draft import finish
from .network.predict import network_for, predict
from .settings import Settings
from .source import clean
from .surface import outer_surface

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
    report = progress or (lambda done: None)
    source = clean(vertices, faces)
    report(0.0)
    surface = outer_surface(source, SAMPLES)
    report(0.05)
    draft = predict(surface, source.sites(), settings)
    result = finish(draft, source, surface)
    report(1.0)
    return result if settings.link_repeats else result.unlinked()
