"""A box that fills an opening gives way to the boxes around it: a wall to posts and a lintel."""

from dataclasses import replace
from itertools import permutations, zip_longest

import numpy as np

from ...meshes.poses import pose, to_local
from ...prepare.openings import Openings
from ...prepare.surface import Surface
from ..config import CLEANUP, SOLVER
from ..mixed.layout import Layout
from ..mixed.twins import Twins
from ..mixed.typed import as_parts, as_twins
from ..optimise.parts import Parts, dense


def with_carved(
    layout: Layout, count: int, openings: Openings, surface: Surface, room: int
) -> Layout:
    """Of the superquadrics and the first `count` fixed kinds, with at most `room` more parts."""
    parts, own = layout.parts, as_twins(layout.parts)
    found: list[list[Twins]] = []
    for twins in (*own, *layout.fixed[:count]):
        found.append(_carved_twins(twins, openings, surface, room))
        room -= sum(map(len, found[-1])) - len(twins) if found[-1] else 0
    if not any(found):
        return layout
    gone = parts.free.new_tensor([*map(bool, found)])[dense(parts.kinds)]
    boxes = as_parts([twins for each in found for twins in each], gone.device)
    fixed = (t for t, each in zip_longest(layout.fixed, found[len(own) :]) if not each)
    return replace(layout, parts=Parts.join(parts[~gone], boxes), fixed=tuple(fixed))


def _carved_twins(twins: Twins, openings: Openings, surface: Surface, room: int) -> list[Twins]:
    """Nothing, if they stay as they are."""
    if not (twins.is_box and len(openings.points)):
        return []
    size = np.array(twins.kind.size)
    each = [_around(size, _holes(size, matrix, openings, surface)) for matrix in twins.matrices]
    boxes = np.concatenate(each)  # (B, 2, 3) low and high corners
    if all(len(own) <= 1 and np.allclose(own[:, 1] - own[:, 0], 2 * size) for own in each):
        return []
    if len(boxes) > len(twins) + room:
        return []
    matrices = twins.matrices.repeat([*map(len, each)], 0) @ pose(
        np.tile(np.eye(3), (len(boxes), 1, 1)), boxes.mean(1)
    )
    halves = (boxes[:, 1] - boxes[:, 0]) / 2
    kinds = (abs(halves[:, None] - halves) < CLEANUP.same_size).all(2).argmax(1)
    return [
        Twins(
            twins.kind.resized(tuple(halves[kinds == kind].max(0) / size)), matrices[kinds == kind]
        )
        for kind in np.unique(kinds)
    ]


def _holes(
    size: np.ndarray, matrix: np.ndarray, openings: Openings, surface: Surface
) -> np.ndarray:
    """(H, 2, 3) boxes of air within a box, in its frame, the largest first."""
    local = to_local(matrix, openings.points)
    beyond, thin = abs(local) - size, int(size.argmin())
    beyond[:, thin] -= SOLVER.plate * (size[thin] < SOLVER.plate)  # it may lie beside a sheet
    within = beyond.max(1) < openings.margins
    if not within.any():
        return np.zeros((0, 2, 3))
    local, ways = local[within], np.stack([-matrix[:3, :3].T, matrix[:3, :3].T])
    free = surface.occluder.cast(openings.points[within, None, None], ways).distance  # (H, 2, 3)
    if size[thin] < SOLVER.plate:
        free = np.minimum(free, _seen_through(surface, openings.points[within], ways, thin))
    holes = (local[:, None] + free * [[-1], [1]]).clip(-size, size)
    samples = to_local(matrix, surface.points)
    samples = samples[(abs(samples) < size + CLEANUP.flush).all(1)]
    found: list[np.ndarray] = []
    for hole in holes[np.argsort(-np.ptp(holes, axis=1).prod(1), kind="stable")]:
        middle, half = hole.mean(0), (hole[1] - hole[0]) / 2
        through = half > size - CLEANUP.flush
        inner = np.where(through, np.inf, CLEANUP.hole_core * half)
        known = any(((low <= middle) & (middle <= high)).all() for low, high in found)
        slight = 2 * half[~through].max(initial=0) < CLEANUP.least_opening
        if not (known or slight or (abs(samples - middle) < inner).all(1).any()):
            found.append(hole)
    return _lined_up(np.reshape(found, (-1, 2, 3)))


def _lined_up(holes: np.ndarray) -> np.ndarray:
    """Sides that are nearly in line are put in line, so that no slivers are cut between them."""
    for sides in holes.reshape(-1, 6).T if len(holes) else ():
        order = sides.argsort()
        for run in np.split(order, np.flatnonzero(np.diff(sides[order]) > CLEANUP.sliver) + 1):
            sides[run] = np.median(sides[run])
    return holes


def _seen_through(surface: Surface, points: np.ndarray, ways: np.ndarray, axis: int) -> np.ndarray:
    """(H, 2, 3) how far one can go from each point each way (2, 3, 3), and still see through along
    the axis. A slot in a sheet has no walls at which a ray would stop."""
    steps, reach = np.geomspace(CLEANUP.sliver / 2, 1, 80), 2 * SOLVER.plate
    places = points[:, None, None, None] + ways[:, :, None] * steps[:, None]
    hits = surface.occluder.cast(places + reach * ways[0, axis], ways[1, axis])
    blocked = hits.distance < 2 * reach
    blocked[:, :, axis] = False
    return np.where(blocked.any(3), steps[blocked.argmax(3)], np.inf)


def _around(size: np.ndarray, holes: np.ndarray) -> np.ndarray:
    """(B, 2, 3) the fewest boxes that cuts along the holes' sides leave of a box."""
    tried = []
    for order in permutations(range(3)):
        boxes = [np.array([-size, size])]
        for hole in holes:
            boxes = [rest for box in boxes for rest in _without(box, hole, order)]
        tried.append(boxes)
    return np.reshape(min(tried, key=len), (-1, 2, 3))


def _without(box: np.ndarray, hole: np.ndarray, order: tuple[int, ...]) -> list[np.ndarray]:
    shared = np.minimum(box[1], hole[1]) - np.maximum(box[0], hole[0])
    if (shared < np.minimum(CLEANUP.sliver, (box[1] - box[0]) / 2)).any():
        return [box]
    box, found = box.copy(), []
    for axis, side in ((axis, side) for axis in order for side in (0, 1)):
        if (hole[side, axis] - box[side, axis]) * (1 - 2 * side) > CLEANUP.sliver:
            found.append(box.copy())
            found[-1][1 - side, axis] = box[side, axis] = hole[side, axis]
    return found
