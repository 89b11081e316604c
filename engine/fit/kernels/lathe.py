"""Find an axis and a cross-section, slice the patch there, and keep what goes all the way round."""

from collections.abc import Iterator

import numpy as np

from ...meshes.poses import pose
from ...prepare.patch import Patch
from ...primitives.lathe import Lathe
from ..tracing import axes
from ..tracing.figures import Figure
from ..tracing.turning import Section, oblong_sections, profiles_of, round_section
from .base import Placed
from .drawn import DrawnKernel, figure_distances


class LatheKernel(DrawnKernel[Lathe]):
    def drawn_distances(self, kind: Lathe, points: np.ndarray) -> np.ndarray:
        section = Section(np.eye(4), kind.sides, kind.corners, kind.stretch)
        return figure_distances(kind, section.profile(points), on_axis=True)

    def propose(self, patch: Patch, price: float) -> Iterator[Placed]:
        for section in [
            *(round_section(patch, m) for m in axes.turning_axes(patch)),
            *oblong_sections(patch),
        ]:
            for figure in profiles_of(patch, section):
                yield from _lathes(section, figure, patch, price)


def _lathes(section: Section, figure: Figure, patch: Patch, price: float) -> Iterator[Placed]:
    profiles = figure.controls(price, patch.noise)
    for row, profile in enumerate(profiles):
        if not figure.chains[0].closed:
            profiles[row] = _ended(profile, bool(figure.wall), 0.01 * patch.scale + 2 * patch.noise)
    if profiles:
        fields = {"sides": section.sides, "corners": section.corners, "stretch": section.stretch}
        kind, middle = Lathe.of(profiles, **fields, **figure.fields())
        yield kind.resized((section.oval, 1, 1)), section.matrix @ pose(np.eye(3), middle)


def _ended(profile: np.ndarray, walled: bool, reach: float) -> np.ndarray:
    """Ends near the axis are put on it. A solid's flat ends need no points there."""
    for _ in range(2):
        (radius, height, _), (next_radius, next_height, arc) = profile[:2]
        if radius < min(reach, 0.3 * next_radius):
            profile[0, 0] = 0
            if not (walled or arc) and len(profile) > 2 and abs(next_height - height) < reach / 20:
                profile = profile[1:]
        profile = profile[::-1]
    return profile


KERNEL = LatheKernel()
