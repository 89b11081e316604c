"""Snap parts that a user has moved, added or deleted back onto the source."""

from dataclasses import replace

import numpy as np
import torch

from ..device import one_thread
from ..errors import AissrError
from ..result.abstraction import Abstraction
from .config import SEARCH, SYMMETRY, CostWeights
from .mixed.align import aligned, mismatch
from .mixed.layout import Layout
from .mixed.typed import OPTIMISED, as_parts, conformed
from .optimise.assembly import Assembly
from .optimise.normal_equations import draw
from .optimise.parts import SHAPE, Parts
from .optimise.solver import fit
from .optimise.target import Target
from .prepared import PreparedShape
from .refine import Progress, cleaned_up, polished
from .results import result_of, twins_of
from .search import orbits
from .search.boxes import boxes_around
from .search.symmetry import find_symmetry


@one_thread()
@torch.inference_mode()
def refit(prepared: PreparedShape, start: Abstraction, progress: Progress) -> Abstraction:
    """The same parts in the same order, with their links, in the source's normalised frame.

    They stay as they are if they would fit no better.
    """
    if not start.parts:
        raise AissrError("there are no parts to refit")
    own, target = prepared.to_own(start), prepared.target(CostWeights())
    kinds = [part.kind for part in start.parts]
    fixed = [start.kinds[kind].type not in OPTIMISED for kind in kinds]
    rows = sorted(range(len(kinds)), key=lambda row: (fixed[row], kinds[row]))  # the layout's
    parts = as_parts(twins_of(own, rows[: fixed.count(False)]), prepared.field.device)
    layout = _with_fixed_aligned(Layout(parts, (*twins_of(own, rows[len(parts) :]),)), prepared)
    if len(parts):
        layout = layout.with_parts(_settled(parts, layout.left_of(target), prepared, progress))
    assembly = polished(layout, prepared, target.cost_weights)
    layout, joints = cleaned_up(
        layout, assembly, prepared, len(layout), lambda done: progress(0.6 + 0.4 * done)
    )
    result = _as_started(
        result_of(layout, joints, prepared.source, prepared.frame, prepared.scale), start, rows
    )
    samples = prepared.surface.spread(SEARCH.aligning_points)
    before, after = (
        mismatch(twins_of(each, rows), samples, prepared.surface)
        for each in (own, prepared.to_own(result))
    )
    return result if after < before else replace(result, kinds=start.kinds, parts=start.parts)


def _as_started(result: Abstraction, start: Abstraction, rows: list[int]) -> Abstraction:
    """In the order of `start`, and with its classes. `rows` is each part's place there."""
    kinds, parts = list(start.kinds), list(start.parts)
    for row, part in zip(rows, result.parts, strict=True):
        kinds[parts[row].kind] = result.kinds[part.kind]
        parts[row] = replace(parts[row], matrix=part.matrix)
    labels = np.array(rows)[result.instance_labels]
    return Abstraction(
        kinds,
        parts,
        instance_labels=labels,
        semantic_labels=np.array([part.semantic for part in parts])[labels],
        relations=[replace(j, parts=tuple(rows[i] for i in j.parts)) for j in result.joints()],
    )


def _with_fixed_aligned(layout: Layout, prepared: PreparedShape) -> Layout:
    """Each kind is fitted to the points that no other part explains better."""
    surface, first = prepared.surface, len(layout.parts)
    samples = surface.spread(SEARCH.aligning_points)
    for index, twins in enumerate(layout.fixed):
        owners = layout.nearest(surface.points[samples])[0]
        if (owned := (first <= owners) & (owners < first + len(twins))).any():
            twins = aligned(twins, samples[owned], surface, SEARCH.aligning_scales)
        fixed = (*layout.fixed[:index], twins, *layout.fixed[index + 1 :])
        layout, first = replace(layout, fixed=fixed), first + len(twins)
    return layout


def _settled(parts: Parts, target: Target, prepared: PreparedShape, progress: Progress) -> Parts:
    symmetry = find_symmetry(prepared.surface, target)

    def symmetric(parts: Parts) -> Assembly:
        valid = orbits.symmetric_shares(parts, symmetry, target) > SYMMETRY.rough_share
        return Assembly.of(conformed(orbits.regrouped(parts, symmetry, valid)), target)

    assembly = symmetric(parts)
    ids = assembly.parts.orbits
    # A part that still mirrors a twin has not been moved by itself.
    for row in (ids.bincount()[ids] == 1).nonzero()[:, 0].tolist():
        assembly = _seated(assembly, row)
        progress(0.5 * row / len(parts))
    return symmetric(assembly.parts).settled(SEARCH.refit_scales).parts


def _seated(assembly: Assembly, row: int) -> Assembly:
    """Move one part, as it is, to where it does most good: near its place, or at a bare spot."""
    parts, target = assembly.parts, assembly.target
    cost_without = assembly.cost_without()[row]
    bare = cost_without[: target.on_surface]
    points = target.points[:, : target.on_surface].T
    spots = points[draw(bare[None] ** 2 + 1e-12, SEARCH.refit_places)[0]]
    near = torch.cdist(spots, points) < parts.sizes[row].norm()
    places = boxes_around(near & (bare > 0.3 * bare.max()), target).centres

    tries = parts[parts.kinds.new_full((SEARCH.refit_places + 1,), row)].alone()
    tries.free[:, SHAPE] = False
    tries.centres[1:] = places
    others = cost_without.expand(len(tries), -1)
    tried = Assembly.of(
        fit(tries, target, others, SEARCH.seating_scales, SEARCH.close_samples), target
    )
    totals = tried.by_group(tries.kinds, others)
    totals[0] -= SEARCH.refit_advantage
    best, rows = totals.argmin()[None], parts.kinds.new_tensor([row])
    seated = replace(parts[rows], axes=tried.parts.axes[best], centres=tried.parts.centres[best])
    point_costs, part_costs = (
        assembly.point_costs.index_copy(0, rows, tried.point_costs[best]),
        assembly.part_costs.index_copy(0, rows, tried.part_costs[best]),
    )
    return Assembly(parts.put(rows, seated), target, point_costs, part_costs)
