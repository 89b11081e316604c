"""A source made ready for fitting, in its own frame, and the way back from that frame."""

from dataclasses import dataclass

import numpy as np
import torch

from ..draft import Draft
from ..superquadric import SIZE
from ..surface import Surface
from .distance import signed_distances
from .field import Field
from .frame import own_frame
from .parts import Parts, dense, leaders
from .solid import Solid, find_solid
from .target import Target
from .tariff import Tariff

POINTS = 3000
LABEL_CELL = 1 / 512  # sites in one such cell share a label, so that dense meshes cost no more
LABEL_BATCH = 40_000


@dataclass(frozen=True)
class Scene:
    frame: np.ndarray  # (3, 3) the own axes, as columns
    scale: float  # the own frame's unit: the diagonal of the box along those axes
    upright: Surface  # as the source stands
    surface: Surface  # the same samples in the own frame
    solid: Solid
    field: Field

    @classmethod
    def of(cls, upright: Surface, device: torch.device) -> "Scene":
        frame = own_frame(upright)
        scale = float(np.linalg.norm(np.ptp(upright.points @ frame, axis=0)))
        surface = upright.transformed(frame, scale)
        solid, outer = find_solid(surface)
        upright, surface = upright.only(outer), surface.only(outer)
        return cls(frame, scale, upright, surface, solid, Field.of(surface, solid, device))

    def target(self, tariff: Tariff, points: int = POINTS) -> Target:
        return Target.of(self.surface, self.solid, self.field, points, tariff)

    def draft(self, parts: Parts, classes: np.ndarray, sites: np.ndarray) -> Draft:
        """The parts in the source's frame, with labels at `sites` (K, 3)."""
        shapes = parts.shapes[leaders(parts.kinds)].cpu().numpy()
        shapes[:, SIZE] *= self.scale
        labels = self._labels(parts, sites)
        return Draft(
            shapes=shapes,
            kinds=dense(parts.kinds).cpu().numpy(),
            axes=self.frame @ parts.axes.cpu().numpy(),
            translations=parts.centres.cpu().numpy() @ self.frame.T * self.scale,
            classes=classes,
            instance_labels=labels,
            semantic_labels=classes[labels],
        )

    def _labels(self, parts: Parts, sites: np.ndarray) -> np.ndarray:
        """The part whose surface is nearest to each site."""
        cells = np.floor(sites.clip(-0.6, 0.6) / LABEL_CELL).astype(np.int32) @ np.array(
            [2**20, 2**10, 1], np.int32
        )
        _, first, cell = np.unique(cells, return_index=True, return_inverse=True)
        points = parts.centres.new_tensor(sites[first] @ self.frame / self.scale)
        batches = (some.T.contiguous() for some in points.split(LABEL_BATCH))
        nearest = [signed_distances(parts, some).abs().argmin(0) for some in batches]
        return torch.cat(nearest).cpu().numpy()[cell]
