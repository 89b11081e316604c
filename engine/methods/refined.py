"""The default method: the refiner, with the AISSR network's segments among its proposals."""

from ..device import choose_device
from ..fit.prepared import PreparedShape
from ..fit.refine import Constraints, Progress, refine
from ..prepare.source import Source
from ..prepare.surface import Surface
from ..result.abstraction import Abstraction
from ..settings import Settings
from .network.method import predict


def abstract(
    source: Source,
    surface: Surface,
    settings: Settings,
    progress: Progress,
    constraints: Constraints | None = None,
) -> Abstraction:
    prepared = PreparedShape.of(source, surface, choose_device(settings.device))
    return refine(prepared, settings, progress, predict, ("superquadric",), constraints)
