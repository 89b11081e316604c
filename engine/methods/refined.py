"""The default method: parts fitted straight to the shape's pieces, and a search for the rest."""

from dataclasses import replace
from itertools import count

import numpy as np
import torch

from ..device import choose_device, one_thread
from ..fit.cleanup.close_gaps import joints_of
from ..fit.config import SEARCH
from ..fit.direct.explaining import Explanation
from ..fit.direct.judging import Brief
from ..fit.direct.pieces import explained
from ..fit.mixed.layout import Layout
from ..fit.mixed.typed import as_parts
from ..fit.prepared import PreparedShape
from ..fit.refine import Constraints, Progress, refine
from ..fit.results import abstraction_of, result_of
from ..prepare.interior import with_interior
from ..prepare.patch import MeshPatch
from ..prepare.source import Source
from ..prepare.surface import Surface, mesh_surface
from ..result.abstraction import Abstraction
from ..settings import Settings
from .network.method import predict
from .touching import touching
from .weights import network_of

DIRECT_SHARE = 0.2  # of the time, roughly


@one_thread()
@torch.inference_mode()
def abstract(
    source: Source, surface: Surface, settings: Settings, progress: Progress
) -> Abstraction:
    if settings.weights:  # a wrong file is refused even where no search needs it
        network_of(settings)
    if source.triangles is None:  # each part needs some points to stand on
        supported = max(len(source.vertices) // SEARCH.points_per_part, 1)
        settings = replace(settings, max_parts=min(settings.max_parts, supported))
    lined = with_interior(source, surface, settings.interior)
    return touching(_fitted(source, lined, settings, progress), source, surface)


def _fitted(
    source: Source, surface: Surface, settings: Settings, progress: Progress
) -> Abstraction:
    fits = count(1)
    brief = Brief(surface, settings.shapes, 10 ** (0.5 - settings.detail))
    found = explained(
        source, brief, settings.max_parts, lambda: progress(DIRECT_SHARE * (1 - 0.9 ** next(fits)))
    )
    if not (rest := _left(found, source, surface)):
        layout = Layout(as_parts([], torch.device("cpu")), tuple(found.parts))
        return result_of(layout, joints_of(layout, surface), source, np.eye(3), 1.0)

    device, locked = choose_device(settings.device), abstraction_of(found.parts)
    prepared = PreparedShape.of(source, rest, device, None if rest is surface else surface)
    constraints = Constraints(locked, range(len(found)), offers=abstraction_of(found.offers))

    def searching(done: float) -> None:
        progress(DIRECT_SHARE + (1 - DIRECT_SHARE) * done)

    result = refine(prepared, settings, searching, predict, settings.shapes, constraints)
    if Settings.max_parts <= settings.max_parts < len(found.left):  # a low cap is the user's wish
        note = f"its {len(found.left):,} pieces are over the cap on parts, so many were merged"
        return replace(result, notes=(note,))
    return result


def _left(found: Explanation, source: Source, surface: Surface) -> Surface | None:
    """Samples of what is left for the search, if that shows."""
    if not found.parts:
        return surface
    if not found.left or source.triangles is None or source.areas is None:
        return None
    rows = np.concatenate([patch.rows for patch in found.left if isinstance(patch, MeshPatch)])
    areas = source.areas * np.isin(np.arange(len(source.areas)), rows)
    rest = mesh_surface(
        source.vertices, source.triangles, len(surface.points), areas, surface.occluder
    )
    rest = replace(rest, modelled=surface.modelled)
    return rest if len(rest.points) > 200 and rest.area > 1e-3 * surface.area else None
