"""A source made ready for fitting, in its own frame, and the ways to and from that frame."""

from dataclasses import dataclass

import numpy as np
import torch

from ..meshes.poses import pose
from ..prepare.frame import own_frame
from ..prepare.openings import Openings, find_openings
from ..prepare.solid import Solid, find_solid
from ..prepare.source import Source
from ..prepare.surface import Surface
from ..result.abstraction import Abstraction
from .config import SOLVER, CostWeights
from .optimise.field import DistanceField
from .optimise.target import Target


@dataclass(frozen=True)
class PreparedShape:
    source: Source
    frame: np.ndarray  # (3, 3) the own axes, as columns
    scale: float  # the own frame's unit: the diagonal of the box along those axes
    upright: Surface  # as the source stands
    surface: Surface  # the same samples in the own frame
    whole: Surface  # in the own frame too, with what is not being searched
    solid: Solid
    openings: Openings
    field: DistanceField

    @classmethod
    def of(
        cls, source: Source, upright: Surface, device: torch.device, whole: Surface | None = None
    ) -> "PreparedShape":
        """With a `whole`, `upright` is only the part of that which is searched."""
        frame = own_frame(upright)
        scale = max(
            float(np.linalg.norm(np.ptp(upright.points @ frame, axis=0))), SOLVER.least_scale
        )
        surface = upright.transformed(frame, scale)
        solid, outer = find_solid(surface)
        upright, surface = upright.only(outer), surface.only(outer)
        field = DistanceField.of(surface, solid, device)
        whole = whole.transformed(frame, scale) if whole else surface
        return cls(
            source, frame, scale, upright, surface, whole, solid, find_openings(surface), field
        )

    @property
    def share(self) -> float:
        """How much an error here weighs in the whole shape's."""
        return (
            1.0
            if self.whole is self.surface
            else min(self.surface.area / self.whole.area * self.scale, 1)
        )

    @property
    def is_sheet(self) -> bool:
        """Whether most of it has no inside, so that any gap between parts would be a hole."""
        return self.surface.modelled and self.surface.two_sided.mean() > SOLVER.sheet_share

    def target(self, cost_weights: CostWeights, points: int = SOLVER.points) -> Target:
        return Target.of(self.surface, self.solid, self.openings, self.field, points, cost_weights)

    def to_own(self, result: Abstraction) -> Abstraction:
        return result.transformed(pose(self.frame.T, np.zeros(3)), 1 / self.scale)
