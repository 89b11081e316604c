"""The result: kinds, the parts that place them, their relations, the segmentations and the fit."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..meshes.poses import to_world
from ..meshes.triangles import Mesh
from ..primitives.base import Primitive
from . import json_format
from .flaws import Flaw
from .part import Part
from .relations import Joint, estimate_joints


def _no_labels() -> np.ndarray:
    return np.zeros(0, dtype=np.int32)


@dataclass(frozen=True, eq=False)
class Abstraction:
    """As users get it, everything is in the input's own coordinates."""

    kinds: list[Primitive]
    parts: list[Part]
    fit: float = 0.0  # F-score of the outer surfaces at 1 % of the diagonal: 1 is best
    # One for each input face, or for each point of a cloud: a part's index, and a class.
    instance_labels: np.ndarray = field(default_factory=_no_labels)
    semantic_labels: np.ndarray = field(default_factory=_no_labels)
    notes: tuple[str, ...] = ()  # for the user: what of the input was left out, or is in doubt
    relations: list[Joint] | None = None  # None where the method or the file gave none
    flaws: list[Flaw] = field(default_factory=list)  # worst first; a faithful result has none

    def joints(self) -> list[Joint]:
        """Which parts touch, and where. It is an estimate if the relations are not known."""
        return estimate_joints(self.kinds, self.parts) if self.relations is None else self.relations

    def meshes(self) -> list[Mesh]:
        """Each part's mesh in place, facing outward."""
        local = [kind.mesh() for kind in self.kinds]
        placed = []
        for part in self.parts:
            vertices, faces = local[part.kind]
            faces = faces[:, ::-1] if part.mirrored else faces
            placed.append((to_world(part.matrix, vertices), faces))
        return placed

    def worst_flaw(self) -> float:
        """Its size as a share of the parts' diagonal, or 0 if there is none."""
        if not (self.flaws and self.parts):
            return 0.0
        extent = np.ptp(np.concatenate([vertices for vertices, _ in self.meshes()]), axis=0)
        return max(flaw.size for flaw in self.flaws) / (float(np.linalg.norm(extent)) or 1.0)

    def unlinked(self) -> "Abstraction":
        """The same parts, each a kind of its own."""
        kinds = [self.kinds[part.kind] for part in self.parts]
        parts = [replace(part, kind=i) for i, part in enumerate(self.parts)]
        return replace(self, kinds=kinds, parts=parts)

    def transformed(self, rigid: np.ndarray, scale: float = 1.0) -> "Abstraction":
        """Scaled about the origin, and then moved by a rigid matrix (4, 4), which may mirror."""
        parts = []
        for part in self.parts:
            matrix = part.matrix.copy()
            matrix[:3, 3] *= scale
            parts.append(replace(part, matrix=rigid @ matrix))
        relations = self.relations and [
            replace(joint, point=tuple(to_world(rigid, np.multiply(joint.point, scale)).tolist()))
            for joint in self.relations
        ]
        kinds = [kind.scaled(scale) for kind in self.kinds]
        flaws = [flaw.transformed(rigid, scale) for flaw in self.flaws]
        return replace(self, kinds=kinds, parts=parts, relations=relations, flaws=flaws)

    def to_json(self, labels: bool = True) -> str:
        if not labels:
            self = replace(self, instance_labels=_no_labels(), semantic_labels=_no_labels())
        return json_format.write(**vars(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> "Abstraction":
        return cls(**json_format.read(text))
