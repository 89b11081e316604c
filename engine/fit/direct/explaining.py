"""Explain a patch by one part, or by splitting it, or by peeling one part off it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from ...meshes.poses import pose
from ...prepare.frame import own_frame
from ...prepare.patch import MeshPatch, Patch
from ..mixed.twins import Twins
from .candidates import best_fits, simplest
from .config import DIRECT
from .congruence import congruent
from .judging import Brief, Fit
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
        self._brief, self._tick = brief, tick
        frame, points = own_frame(brief.surface), brief.surface.points
        middle = frame @ ((points @ frame).min(0) + (points @ frame).max(0)) / 2
        signs = 1 - 2 * np.indices((2, 2, 2)).reshape(3, -1).T[1:]
        linear = frame * signs[:, None] @ frame.T
        self._mirrors = pose(linear, middle - linear @ middle)

    def all(self, patches: list[Patch], depth: int = 0, loose: bool = True) -> Explanation:
        """Copies are explained once. Patches that are not `loose` are all settled, or none is."""
        total, classes = Explanation(), congruent(patches, self._mirrors)
        if not loose and len(classes) > DIRECT.most_kinds:
            return total.unsettled(patches)
        for members, matrices in classes:
            found = self._one(members[0], depth, loose)
            if found.left and len(members) > 1:
                found = found.unsettled(members)
            total += found.copied(matrices)
            if total.left and not loose and members[0].area > 0.3 * sum(p.area for p in patches):
                break
        return total.unsettled(patches) if total.left and not loose else total

    def _one(self, patch: Patch, depth: int, loose: bool) -> Explanation:
        self._tick()
        fits = best_fits(patch, self._brief)
        if fits and fits[0].negligible:
            return Explanation([fits[0].part])
        for fit in fits[:2]:
            whole = fit.sound and fit.cover > 1 - DIRECT.most_missed
            if (whole or fit.near_enough) and not self._remainder(fit):
                return Explanation([fit.part])

        offered = Explanation(offers=[fit.part for fit in fits if fit.cover > DIRECT.least_cover])
        if depth >= DIRECT.deepest:
            return offered.unsettled([patch])
        tried, mesh = [], patch if isinstance(patch, MeshPatch) else None
        if mesh and loose and len(shells := _large(mesh.shells(), patch)) > 1:
            tried.append(self.all(shells, depth + 1, not any(map(is_one_side, shells))))
            if tried[0].parts:
                return tried[0] + offered
        sound = next((simplest(fit) for fit in fits if fit.sound), None)
        rest = self._remainder(sound) if sound else []
        share = sum(child.area for child in rest) / patch.area
        if (
            sound
            and 0 < share < 1 - DIRECT.least_cover
            and share + sound.cover > DIRECT.rough_cover
        ):
            found = self.all(rest, depth + 1, False)
            parts = [sound.part, *(reaching(twins, sound) for twins in found.parts)]
            tried.append(replace(found, parts=parts))
        if (
            mesh
            and not depth
            and not any(len(found.parts) <= 2 and not found.left for found in tried)
        ):
            segments = _large(mesh.segments(), patch)
            if len(segments) > 1 and max(child.area for child in segments) < 0.9 * patch.area:
                tried.append(self.all(segments, depth + 1, False))
        if settled := [found for found in tried if not found.left]:
            return min(settled, key=lambda found: found.price)
        return sum(tried, offered).unsettled([patch])

    def _remainder(self, fit: Fit) -> list[Patch]:
        """The connected patches that stick out of a part, other than those that hug it."""
        if fit.misses.max() < fit.near:
            return []
        patch, sites = fit.patch, fit.patch.sites()
        heights = np.median(fit.distances(sites.reshape(-1, 3)).reshape(len(sites), -1), axis=1)
        near = max(fit.near, 4 * np.median(abs(fit.misses[fit.misses < fit.far])))
        found = []
        for island in _large(patch.islands(heights > min(near, fit.far / 2)), patch):
            heights = fit.part.distances(island.probes())[0]
            if np.quantile(heights, 0.6) > fit.far and self._brief.matters(island, heights):
                found.append(island)
        return found


def _large(children: list[Patch], patch: Patch) -> list[Patch]:
    """Without the scraps, and without what cannot be seen."""
    least = DIRECT.least_child * patch.area * min(1, 30 / max(len(children), 1))
    return [child for child in children if child.area > least and child.shows()]


def is_one_side(patch: Patch) -> bool:
    """Whether it is only a side of something: fairly flat, and hidden from behind."""
    deep = patch.moments[1][0] > 0.25 * patch.moments[1][1]
    return patch.openness() > (0.75 if deep else 0.6) and not patch.samples.sheet
