"""Explain a patch by one part, or by splitting it, or by peeling one part off it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ...meshes.poses import pose
from ...prepare.frame import own_frame
from ...prepare.patch import MeshPatch, Patch
from ...settings import MOST_PARTS
from ..mixed.twins import Twins
from .candidates import Candidates, candidates
from .config import DIRECT
from .congruence import congruent
from .judging import Brief, Fit
from .linking import linked
from .reaching import reaching


@dataclass(frozen=True)
class Explanation:
    parts: list[Twins] = field(default_factory=list)  # that are settled
    left: list[Patch] = field(default_factory=list)  # for the search
    offers: list[Twins] = field(default_factory=list)  # that may help it there

    def __add__(self, other: "Explanation") -> "Explanation":
        return Explanation(
            self.parts + other.parts, self.left + other.left, self.offers + other.offers
        )

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    @property
    def price(self) -> float:
        return sum(twins.price for twins in self.parts)

    def unsettled(self, patches: list[Patch]) -> "Explanation":
        return Explanation([], patches, self.parts + self.offers)

    def copied(self, matrices: list[np.ndarray]) -> "Explanation":
        def copies(twins: Twins) -> Twins:
            return Twins(twins.kind, np.concatenate([m @ twins.matrices for m in matrices]))

        return Explanation([*map(copies, self.parts)], self.left, [*map(copies, self.offers)])


class Explainer:
    def __init__(self, brief: Brief, tick: Callable[[], None]) -> None:
        """`tick` is called between fits. What it raises ends the work."""
        self._brief, self._tick, self._splits_left = brief, tick, 0
        frame, points = own_frame(brief.surface), brief.surface.points
        middle = frame @ ((points @ frame).min(0) + (points @ frame).max(0)) / 2
        signs = 1 - 2 * np.indices((2, 2, 2)).reshape(3, -1).T[1:]
        linear = frame * signs[:, None] @ frame.T
        self._mirrors = pose(linear, middle - linear @ middle)

    def all(self, patches: list[Patch], depth: int = 0, loose: bool = True) -> Explanation:
        """Copies are explained once. Patches that are not `loose` are all settled, or none is."""
        total = Explanation()
        if (
            depth
            and len({round(np.log(patch.area), 1) for patch in patches}) > 2 * DIRECT.most_kinds
        ):
            return total.unsettled(patches)
        classes = congruent(patches, self._mirrors)
        if not loose and len(classes) > DIRECT.most_kinds:
            return total.unsettled(patches)
        for members, matrices in classes:
            if depth and not self._brief.matters(members[0], _heights(members[0], total.parts)):
                continue
            found = self._one(members[0], depth, loose)
            if found.left and len(members) > 1:
                found = found.unsettled(members)
            total += found.copied(matrices)
            if total.left and not loose and members[0].area > 0.3 * sum(p.area for p in patches):
                break
        if total.left and not loose:
            return total.unsettled(patches)
        return total if depth else replace(total, parts=linked(total.parts))

    def _one(self, patch: Patch, depth: int, loose: bool) -> Explanation:
        self._tick()
        found = candidates(patch, self._brief)
        if found.best and found.best[0].negligible:
            return Explanation([found.best[0].part])
        for fit in found.best:
            whole = fit.sound and fit.cover > 1 - DIRECT.most_missed
            if (whole or fit.near_enough) and not self._remainder(fit):
                return Explanation([fit.part])

        offered = Explanation(offers=[f.part for f in found.best if f.cover > DIRECT.least_cover])
        self._splits_left = self._splits_left - 1 if depth else DIRECT.patience
        if depth >= DIRECT.deepest or self._splits_left < 0:
            return offered.unsettled([patch])
        if loose and (shells := self._shells(patch, depth)) is not None:
            offered += shells
            if shells.parts and len(shells.parts) <= DIRECT.most_kinds:
                return offered
        settled = []
        for split in self._splits(patch, found, depth, loose):
            if split.left or len(split.parts) > DIRECT.most_settled:
                offered += split
                continue
            settled.append(split)
            if len(split) <= DIRECT.few_parts:
                break
        return min(settled, key=lambda split: split.price, default=offered.unsettled([patch]))

    def _shells(self, patch: Patch, depth: int) -> Explanation | None:
        """Pieces that only share some edges or corners."""
        if not isinstance(patch, MeshPatch) or len(patch.faces) > DIRECT.most_segmented:
            return None
        if len(shells := _large(patch.shells(), patch)) < 2:
            return None
        loose = not any(is_one_side(shell) for shell in shells if shell.area > 0.02 * patch.area)
        return self.all(shells, depth + 1, loose)

    def _splits(
        self, patch: Patch, found: Candidates, depth: int, loose: bool
    ) -> Iterator[Explanation]:
        """By peeling off the best part, at the concave creases, and by peeling off another."""
        hosts = found.hosts()
        if host := next(hosts, None):
            yield from self._peeled(host, depth)
        if loose and isinstance(patch, MeshPatch) and len(patch.faces) < DIRECT.most_segmented:
            segments = _large(patch.segments(), patch)
            if len(segments) > 1 and max(child.area for child in segments) < 0.9 * patch.area:
                yield self.all(segments, depth + 1, False)
        if not depth and (host := next(hosts, None)) and host.cover > 0.5:
            yield from self._peeled(host, DIRECT.deepest - 1)

    def _peeled(self, host: Fit, depth: int) -> Iterator[Explanation]:
        """A part that is right for some of its patch, and what sticks out of that."""
        rest = self._remainder(host)
        if any(is_one_side(child) and child.area > 0.1 * host.patch.area for child in rest):
            return
        share = sum(child.area for child in rest) / host.patch.area
        needed = 1 - DIRECT.most_missed / 2 if host.patch.noise else DIRECT.rough_cover
        if max(needed - host.cover, 0) < share < 1 - DIRECT.least_cover:
            found = self.all(rest, depth + 1, False)
            yield replace(found, parts=[host.part, *(reaching(t, host) for t in found.parts)])

    def _remainder(self, fit: Fit) -> list[Patch]:
        """The connected patches that stick out of a part, other than those that hug it."""
        if fit.encloses:
            return []
        patch, own = fit.patch, abs(fit.misses[fit.misses < fit.far])
        level = np.clip(2 * np.quantile(own, 0.9) + 2 * patch.noise, fit.near / 3, fit.far / 2)
        found = []
        for island in _large(patch.islands(lambda points: fit.distances(points) - level), patch):
            heights = fit.part.distances(island.probes())[0]
            if np.quantile(heights, 0.6) > fit.far and self._brief.matters(island, heights):
                found.append(island)
        return found


def _large(children: list[Patch], patch: Patch) -> list[Patch]:
    """Without the scraps, and without what cannot be seen."""
    least = DIRECT.least_child * patch.area * min(1, 30 / max(len(children), 1))
    large = [child for child in children if child.area > least]
    return [child for child in large if child.shows()] if len(large) <= MOST_PARTS else []


def is_one_side(patch: Patch) -> bool:
    """Whether it is only a side of something: fairly flat, and hidden from behind."""
    return patch.openness() > DIRECT.one_side and not patch.samples.sheet


def _heights(patch: Patch, kinds: list[Twins]) -> np.ndarray:
    """Of its probes, over these parts."""
    heights = np.ones(len(probes := patch.probes()))
    for twins in kinds:
        heights = np.minimum(heights, twins.distances(probes, 2 * DIRECT.prominent).min(0))
    return heights.clip(0)
