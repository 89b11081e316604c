"""Where the warps start: the parts of a search, as many as were asked for."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from ...meshes.cube import cube_grid
from ...prepare.surface import Surface
from ...primitives import superquadric
from ...result.abstraction import Abstraction
from ..config import WARP_START
from .predict import RESOLUTION, nearest_parts


@dataclass(frozen=True)
class Start:
    vertices: np.ndarray  # (P, V, 3) each part's mesh in its own frame
    kinds: np.ndarray  # (P,) numbered from 0 with no gaps
    axes: np.ndarray  # (P, 3, 3)
    translations: np.ndarray  # (P, 3)
    classes: np.ndarray  # (P,)

    @property
    def leaders(self) -> np.ndarray:
        """(K,) each kind's first part."""
        return np.unique(self.kinds, return_index=True)[1]

    @property
    def placed(self) -> np.ndarray:
        """(P, V, 3)"""
        return self.vertices @ self.axes.swapaxes(1, 2) + self.translations[:, None]

    def owners(self, points: np.ndarray) -> np.ndarray:
        """(N,) the part that is nearest to each of (N, 3)."""
        return nearest_parts(self.placed, points)


def start_from(draft: Abstraction, count: int) -> Start:
    """The draft's superquadrics. While they are fewer than `count`, the largest is halved."""
    rows, kinds = list(range(len(draft.parts))), [part.kind for part in draft.parts]
    shapes = np.array([cast(superquadric.Superquadric, draft.kinds[kind]).shape for kind in kinds])
    cube = cube_grid(RESOLUTION)[0]
    units = [np.stack(superquadric.unit_surface(np, shape, cube), 1) for shape in shapes]
    while len(rows) < count:
        extents = np.ptp(units, axis=1) * shapes[rows, superquadric.SIZE]
        largest = int((extents * np.roll(extents, 1, 1)).sum(1).argmax())
        unit, along = units[largest], np.arange(3) == extents[largest].argmax()
        units[largest], other = (
            np.where(along, end + WARP_START.half * (unit - end), unit)
            for end in (unit.min(0), unit.max(0))
        )
        kinds[largest] = max(kinds) + 1
        units, rows, kinds = [*units, other], [*rows, rows[largest]], [*kinds, max(kinds) + 1]
    vertices = np.stack(superquadric.deform(np, shapes[rows], *np.transpose(units, (2, 0, 1))), 2)
    matrices = np.array([draft.parts[row].matrix for row in rows])
    classes = np.array([draft.parts[row].semantic for row in rows])
    return Start(vertices, _dense(kinds), matrices[:, :3, :3], matrices[:, :3, 3], classes)


def true_twins(start: Start, surface: Surface) -> Start:
    """Unlink twins that are alike only roughly, so that each can take its own form."""
    points, kinds = surface.points[: WARP_START.twin_points], np.arange(len(start.kinds))
    owners = start.owners(points)

    def carries(a: int, b: int) -> bool:
        local = (points[owners == a] - start.translations[a]) @ start.axes[a]
        gaps = surface.distances(local @ start.axes[b].T + start.translations[b])
        return not len(gaps) or bool(np.quantile(gaps, 0.9) < WARP_START.twin_gap)

    for b, kind in enumerate(start.kinds):
        earlier = np.unique(kinds[:b][start.kinds[:b] == kind])
        kinds[b] = next((a for a in earlier if carries(a, b) and carries(b, a)), b)
    return replace(start, kinds=_dense(kinds))


def _dense(ids: np.ndarray | list[int]) -> np.ndarray:
    return np.unique(ids, return_inverse=True)[1]
