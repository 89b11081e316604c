"""The refiner from end to end. docs/method.md explains each stage."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from ..device import one_thread
from ..errors import AissrError
from ..result.abstraction import Abstraction
from ..result.relations import Joint
from ..settings import Settings
from .cleanup.carving import with_carved
from .cleanup.close_gaps import close_gaps, joints_of
from .cleanup.covering import covering
from .cleanup.links import linked
from .cleanup.simplify import lengthwise, simplify
from .cleanup.trimming import trimmed
from .config import SEARCH, SOLVER, CostWeights
from .mixed.layout import Layout, Region
from .mixed.typed import OPTIMISED, as_parts
from .optimise.assembly import Assembly
from .prepared import PreparedShape
from .results import result_of, twins_of
from .search.choice import pruned
from .search.connectors import connectors
from .search.problem import Problem
from .search.rounds import Found, search
from .search.segments import Proposer, loose_pieces, network_segments
from .search.symmetry import find_symmetry

Progress = Callable[[float], None]  # gets the share that is done; what it raises ends the run


@dataclass(frozen=True)
class Constraints:
    """In the source's normalised frame."""

    start: Abstraction = Abstraction([], [])  # noqa: RUF009 - parts that the search goes on from
    locked: Collection[int] = ()  # those of them that stay as they are
    region: Region | None = None  # parts are sought only for the points in it
    offers: Abstraction = Abstraction([], [])  # noqa: RUF009 - kinds that it may take, with all their parts


@one_thread()
@torch.inference_mode()
def refine(
    prepared: PreparedShape,
    settings: Settings,
    progress: Progress,
    proposer: Proposer,
    types: Collection[str],
    constraints: Constraints | None = None,
) -> Abstraction:
    """Parts of the named types, in the source's normalised frame. Locked ones come last."""
    weights = CostWeights.for_detail(settings.detail).for_share(prepared.share)
    target = prepared.target(weights.for_sheet() if prepared.is_sheet else weights)
    constraints = constraints or Constraints()
    start, locked = _start(prepared, constraints)
    offers = prepared.to_own(constraints.offers)
    tensor = partial(torch.tensor, device=prepared.field.device)
    pieces = loose_pieces(prepared.source, prepared.upright, target.samples)
    guesses = network_segments(proposer, prepared, target.samples, settings)
    problem = Problem(
        symmetry=find_symmetry(prepared.surface, target),
        pieces=tensor(pieces),
        guesses=tensor(guesses),
        max_parts=settings.max_parts - len(locked),
        types=types,
        offers=twins_of(offers, range(len(offers.parts))),
    )
    progress(0.1)
    found = search(locked.left_of(target), problem, start, lambda done: progress(0.1 + 0.6 * done))
    # Where the cap left the result in pieces, what would join them weighs more in another search.
    points = target.points[:, : target.on_surface].T.cpu().numpy()
    for weight in SEARCH.connector_weights:
        if not found.is_capped(problem.max_parts):
            break
        sets = tensor(connectors(_beside(locked, found), prepared.whole, points))
        if not len(sets := sets[: max(problem.max_parts // 2, 1)]):
            break
        target = target.stressed(sets, weight)
        problem = replace(problem, guesses=torch.cat([problem.guesses, sets]))
        found = search(locked.left_of(target), problem, start, lambda done: progress(0.7))
    layout = _beside(locked, found)
    assembly = linked(pruned(polished(layout, prepared, found.cost_weights)))
    if not len(layout.with_parts(assembly.parts)):
        raise AissrError("no part of these types fits there")
    layout, joints = cleaned_up(
        layout,
        assembly,
        prepared,
        settings.max_parts,
        lambda done: progress(0.8 + 0.2 * done),
        len(found.fixed),
    )
    layout = layout.with_parts(lengthwise(layout.parts))
    return result_of(layout, joints, prepared.source, prepared.frame, prepared.scale)


def _beside(locked: Layout, found: Found) -> Layout:
    return replace(locked, parts=found.parts, fixed=(*found.fixed, *locked.fixed))


def _start(prepared: PreparedShape, constraints: Constraints) -> tuple[Layout, Layout]:
    """In the own frame: the parts that may change, and the locked ones with the region."""

    def region(points: np.ndarray) -> np.ndarray:
        assert constraints.region
        return constraints.region(points @ prepared.frame.T * prepared.scale)

    start, device = prepared.to_own(constraints.start), prepared.field.device
    free = twins_of(start, [i for i in range(len(start.parts)) if i not in constraints.locked])
    parts = as_parts([twins for twins in free if twins.kind.type in OPTIMISED], device)
    others = tuple(twins for twins in free if twins.kind.type not in OPTIMISED)
    locked = tuple(twins_of(start, constraints.locked))
    return Layout(parts, others), Layout(parts[:0], locked, constraints.region and region)


def polished(layout: Layout, prepared: PreparedShape, cost_weights: CostWeights) -> Assembly:
    """The layout's superquadrics, fitted closely to more points."""
    assembly = layout.assembly(prepared.target(cost_weights.exact(), SOLVER.fine_points))
    if prepared.surface.triangles is None:  # a sparse cloud's mirror planes were found only roughly
        for _ in range(4):
            assembly = assembly.realigned().settled([SOLVER.realign_scale])
    return assembly.settled(SOLVER.polish_scales)


def cleaned_up(
    layout: Layout,
    assembly: Assembly,
    prepared: PreparedShape,
    max_parts: int,
    progress: Progress,
    carving: int | None = None,
) -> tuple[Layout, list[Joint]]:
    """With the assembly's parts as its superquadrics, simplified, trimmed and made to touch.

    With `carving`, they are also carved around openings, and so are that many of the fixed kinds.
    """
    layout = layout.with_parts(trimmed(simplify(assembly, progress).parts))
    if carving is not None:
        room = max_parts - len(layout)
        layout = with_carved(layout, carving, prepared.openings, prepared.whole, room)
    layout, joints = close_gaps(layout, assembly.target, prepared.whole, max_parts - len(layout))
    if not prepared.is_sheet:
        return layout, joints
    layout = covering(layout, prepared.surface, prepared.openings, max_parts - len(layout))
    return layout, joints_of(layout, prepared.whole)
