"""How parts belong together."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..meshes.poses import to_local, to_world
from ..primitives.base import Primitive
from .part import Part

REACH = 0.01  # how near an end must be to another part, as a share of the diagonal
SIDES = np.concatenate([np.eye(3), -np.eye(3)])  # the middles of the unit cube's


@dataclass(frozen=True)
class Joint:
    """Two parts that touch."""

    type: ClassVar[str] = "joint"

    parts: tuple[int, ...]  # two indices into the abstraction's parts
    point: tuple[float, ...]  # where they do


def estimate_joints(kinds: list[Primitive], parts: list[Part]) -> list[Joint]:
    """For parts that come with no relations: where the middle of one's side meets another's box."""
    if not parts:
        return []
    deformations = [kinds[part.kind].deformation for part in parts]
    sides = np.concatenate(
        [to_world(p.matrix, d.apply(SIDES)) for p, d in zip(parts, deformations, strict=True)]
    )
    reach = REACH * np.linalg.norm(np.ptp(sides, axis=0))
    joints = []
    for index, (part, deformation) in enumerate(zip(parts, deformations, strict=True)):
        beyond = (abs(deformation.undo(to_local(part.matrix, sides))) - 1) * deformation.size
        for side in np.flatnonzero(beyond.max(1) < reach).tolist():
            if (other := side // len(SIDES)) != index:
                joints.append(Joint((other, index), tuple(sides[side].tolist())))
    return joints
