"""How well one part explains a patch."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from ...errors import AissrError
from ...meshes import triangles
from ...meshes.poses import to_local, to_world
from ...prepare.patch import Patch
from ...prepare.rays import fan
from ...prepare.surface import Surface
from ..mixed.twins import Twins
from .config import DIRECT


@dataclass(frozen=True)
class Brief:
    """What holds for all the patches of one shape."""

    surface: Surface  # the whole shape's
    types: Collection[str]
    coarseness: float  # a factor on tolerances, and its square on prices: 1 at the usual detail

    def price(self, patch: Patch) -> float:
        """Of a plain superquadric, as a mean distance over the patch."""
        return DIRECT.price * self.coarseness**2 * patch.scale

    def weighed(self, patch: Patch, error: float) -> float:
        """What a mean distance over the patch adds to the whole's, at the usual detail."""
        return error * patch.area / self.surface.area / self.coarseness**2

    def matters(self, patch: Patch, heights: np.ndarray) -> bool:
        """Whether a patch needs a part, given its probes' heights over what else is there.

        A knob does. A screw's head or a label does not.
        """
        height = heights.max() / self.coarseness
        stands = height > DIRECT.flush and heights.max() > DIRECT.upright * patch.diagonal
        gain = self.weighed(patch, heights.mean())
        return bool(stands or height > DIRECT.prominent or gain > DIRECT.least_gain)


class Strays(NamedTuple):
    """Points of a part that show where the shape has no surface."""

    points: np.ndarray  # (K, 3)
    normals: np.ndarray  # (K, 3)
    gaps: np.ndarray  # (K,) to the shape
    over: np.ndarray  # (K,) whether there is nothing under them either


class Shown(NamedTuple):
    """What a part's strays amount to."""

    error: float
    over_gaps: float  # the share of its surface that covers narrow gaps
    astray: float  # and that lies far from any of the shape


@dataclass(frozen=True, eq=False)
class Fit:
    """Errors are mean distances over the patch."""

    part: Twins  # of one
    patch: Patch
    brief: Brief

    @property
    def near(self) -> float:
        return DIRECT.near * self.patch.scale + 2 * self.patch.noise

    @property
    def far(self) -> float:
        return DIRECT.far * self.patch.scale * self.brief.coarseness + 3 * self.patch.noise

    @property
    def _truncation(self) -> float:
        return max(DIRECT.truncation * self.patch.scale, 1.2 * self.far)

    def distances(self, points: np.ndarray) -> np.ndarray:
        """(N, 3) -> (N,) negative inside."""
        return self.part.local_distances(to_local(self.part.matrices[0], points))

    def _costs(self, distances: np.ndarray) -> np.ndarray:
        return (abs(distances) - self.patch.noise).clip(0, self._truncation)

    @cached_property
    def misses(self) -> np.ndarray:
        """(N,) signed, for some of the patch's samples. Hidden ones may lie inside the part."""
        points, _, seen, *_ = self.patch.samples
        distances = self.distances(points[: DIRECT.judged_points])
        return np.where(seen[: len(distances)], distances, distances.clip(0))

    @cached_property
    def glance(self) -> float:
        """About the least that `missed` can be, from a few points."""
        points, _, seen, *_ = self.patch.samples
        distances = self.distances(points[: DIRECT.glanced_points])
        return 0.75 * float((self._costs(distances) * seen[: len(distances)]).mean())

    @cached_property
    def missed(self) -> float:
        normals = self.patch.samples.normals[: len(self.misses)]
        return float(self._costs(self.misses) @ self.patch.emphasis(normals)) / len(normals)

    @property
    def cover(self) -> float:
        return float(np.mean(abs(self.misses) < self.far))

    @cached_property
    def encloses(self) -> bool:
        """Whether nothing of the patch sticks far out of it, however little."""
        corners = self.patch.vertices[:: len(self.patch.vertices) // DIRECT.witnesses + 1]
        return bool(self.misses.max() < self.far and self.distances(corners).max() < self.far)

    def _strays(self, count: int) -> Strays:
        """Of so many points on the part."""
        patch, (matrix,), corners = self.patch, self.part.matrices, self.part.corners
        points, faces = triangles.spread(corners, count)
        normals = triangles.normals(corners[faces]) @ matrix[:3, :3].T
        points, rng = to_world(matrix, points), np.random.default_rng(0)
        gaps = patch.distances(points)
        depths = patch.occluder.cast(points + self.far * normals, -normals).distance
        over = depths > 3 * self.far
        # Through a missing face, one sees the patch from behind. That is no opening.
        rows = over & np.isfinite(depths) & (gaps < 3 * self.far) & (not patch.is_closed())
        hits = points[rows] + (self.far - depths[rows, None]) * normals[rows]
        behind = np.einsum(
            "ni,ni->n", patch.samples.normals[patch.tree.query(hits)[1]], normals[rows]
        )
        over[rows] = (behind > 0) | (patch.distances(hits) > self.near)
        off = (gaps > self.near) | over
        starts = points[off] + patch.clearance * normals[off]
        off[off] = patch.occluder.visible(starts, normals[off], 3, rng)
        gaps = np.minimum(gaps[off], self.brief.surface.distances(points[off]))
        return Strays(points[off], normals[off], gaps, over[off])

    @cached_property
    def _shown(self) -> Shown:
        _, normals, gaps, over = self._strays(DIRECT.own_points)
        costs = self._costs(np.where(over, (gaps + self._truncation) / 2, gaps))
        area = triangles.areas(self.part.corners).sum() / DIRECT.own_points / self.patch.area
        close = gaps < 3 * self.far
        shares = np.sum([over & close, ~close], axis=1) / DIRECT.own_points
        return Shown(float(costs @ self.patch.emphasis(normals) * area), *shares)

    @cached_property
    def _buried(self) -> float:
        """The error of the rest of the shape's surface that lies inside the part."""
        surface, corners = self.brief.surface, self.part.corners
        witnesses = surface.points[: DIRECT.witnesses]
        local = to_local(self.part.matrices[0], witnesses)
        within = witnesses[((local > corners.min((0, 1))) & (local < corners.max((0, 1)))).all(1)]
        step = max(len(within) // DIRECT.own_points, 1)
        depths = self.distances(within[::step])
        under = depths < -self.near
        others = self.patch.distances(within[::step][under]) > self.near
        area = step * surface.area / len(witnesses) / self.patch.area
        return float(self._costs(depths[under][others]).sum() * area)

    @cached_property
    def valid(self) -> bool:
        """Whether it has a mesh. Curves that were traced on a sliver may enclose nothing."""
        try:
            return len(self.part.corners) > 0
        except AissrError:
            return False

    @property
    def added(self) -> float:
        return self._shown.error + self._buried if self.valid else np.inf

    @property
    def price(self) -> float:
        return self.part.price * self.brief.price(self.patch)

    @property
    def error(self) -> float:
        return self.missed + self.added

    @property
    def cost(self) -> float:
        return self.error + self.price

    @property
    def _inside_out(self) -> bool:
        """Whether it is the cavity that the patch lines."""
        points, normals, _, sheet, _ = self.patch.samples
        if sheet or not self.brief.surface.shells:
            return False
        ahead = (points + self.far * normals)[: DIRECT.own_points]
        return bool(np.mean(self.distances(ahead) < -self.far / 2) > 0.5)

    def beats(self, other: "Fit") -> bool:
        """Whether it costs less. The quickest bounds are tried first."""
        bounds = (lambda: self.glance, lambda: self.missed, lambda: self.error)
        return all(bound() + self.price < other.cost for bound in bounds)

    @cached_property
    def fills(self) -> bool:
        """Whether it covers gaps all over, or space that the shape's maker left open."""
        if not self.valid or self._shown.over_gaps > DIRECT.most_filled or self._inside_out:
            return True
        if self._shown.astray > DIRECT.most_astray and self.patch.is_closed():
            return True
        return self._over_openings() > (12 if self.patch.rough else 2) and self.patch.is_closed()

    def _over_openings(self) -> int:
        """How many of the part's points have the patch all round them and nothing under them.

        The mouth of something that sticks out of the part, such as a spout, does not count.
        """
        patch, (points, normals, gaps, over) = self.patch, self._strays(DIRECT.opening_points)
        outside = patch.samples.points[: len(self.misses)][self.misses > self.far]
        rows = over & (gaps > self.far / 2)
        rows[rows] = cdist(points[rows], outside).min(1, initial=np.inf) > gaps[rows] + 3 * self.far
        starts, ways = (points - self.near / 3 * normals)[rows, None, None], fan(normals[rows], 4)
        reaches = patch.occluder.cast(starts, ways).distance.clip(max=patch.diagonal)  # (K, 2, 4)
        hits = (starts + ways * reaches[..., None]).reshape(-1, 3)
        own = patch.distances(hits).reshape(reaches.shape) < self.near
        return int(np.sum(own.all(1).sum(1) > 1))

    @cached_property
    def sound(self) -> bool:
        """Whether it is right for what it covers, even if more of the patch sticks out of it."""
        own = self.misses[self.misses < self.far]
        if len(own) < DIRECT.least_cover * len(self.misses):
            return False
        limit = DIRECT.sound_error * self.patch.scale * self.brief.coarseness
        limit -= self._costs(own).mean()
        if limit < 0 or np.mean(own < -self.far) > DIRECT.most_missed:
            return False
        return self.added * len(self.misses) / len(own) < limit and not self.fills

    @property
    def negligible(self) -> bool:
        """Whether more parts could do next to nothing for the whole."""
        small = self.misses.max() < 1.5 * DIRECT.flush and self.cover > 0.5
        small &= self.patch.diagonal < DIRECT.tiny
        return small and self.brief.weighed(self.patch, self.error) < DIRECT.negligible

    @property
    def near_enough(self) -> bool:
        """Whether a modeller would keep it for the whole patch, though it is not exact. The less
        that the patch weighs, the rougher it may be."""
        if not self.valid:
            return False
        loss = self.brief.weighed(self.patch, self.error)
        slight = loss < DIRECT.slight_loss and not self.patch.noise
        tiled = self.patch.samples.sheet and self.patch.openness() > 0.5  # by the search, otherwise
        light = loss < DIRECT.rough_loss or tiled
        slack = 2 if slight else 1 if light else 0.5
        limit = slack * DIRECT.rough_error * self.patch.scale * self.brief.coarseness
        covered = 1 - self.cover < (1 - DIRECT.rough_cover) * max(slack, 1)
        error = self.error - self._buried / 2  # what it hides does not change its look
        return error < limit and covered and not (slack < 2 and self.fills)
