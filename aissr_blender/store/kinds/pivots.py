"""The end at which a kind is joined to other parts. It is the origin, and sliders hold it still."""

import numpy as np

from ....engine.meshes.poses import to_local, to_world
from ....engine.primitives.deformation import Deformation
from ....engine.result.abstraction import Abstraction
from ....engine.result.relations import REACH

ENDS = {
    f"{word}_{letter}": (axis, sign)
    for axis, letter in enumerate("XYZ")
    for word, sign in (("PLUS", 1), ("MINUS", -1))
}
LEAD = 0.3  # how much more of the held end must be covered than of the free one
_CAP = 0.5 * np.array([(0, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)])  # points across an end


def pivot_frame(deformation: Deformation, pivot: str) -> np.ndarray:
    """The rigid pose (4, 4) of the middle of an end, which turns as the part bends."""
    frame = np.eye(4)
    if pivot in ENDS:
        axis, sign = ENDS[pivot]
        middle = sign * np.eye(3)[axis]
        points = deformation.apply(np.array([middle, *(middle + np.eye(3)[:2])]))
        x, y = points[1:] - points[0]
        x, y = x / np.linalg.norm(x), y / np.linalg.norm(y)
        frame[:3] = np.column_stack([x, y, np.cross(x, y), points[0]])
    return frame


def find_pivots(abstraction: Abstraction) -> list[str]:
    """For each kind, the end of a long axis that is joined to other parts while the other is free.

    A joint's one point cannot tell a leg's end from a rail beside it. So the joints say which
    parts touch, and an end counts by how much of it lies in those parts' boxes.
    """
    parts = abstraction.parts
    if not parts:
        return ["NONE"] * len(abstraction.kinds)
    deformations = [kind.deformation for kind in abstraction.kinds]
    neighbours: list[set[int]] = [set() for _ in parts]
    for a, b in (joint.parts for joint in abstraction.joints() if len(set(joint.parts)) == 2):
        neighbours[a].add(b)
        neighbours[b].add(a)
    vertices = np.concatenate([vertices for vertices, _ in abstraction.meshes()])
    reach = REACH * np.linalg.norm(np.ptp(vertices, axis=0))

    def covered(index: int, end: str) -> float:
        axis, sign = ENDS[end]
        cap = deformations[parts[index].kind].apply(np.insert(_CAP, axis, sign, axis=1))
        points, inside = to_world(parts[index].matrix, cap), np.zeros(len(cap), bool)
        for other in (parts[i] for i in neighbours[index]):
            box = deformations[other.kind]
            beyond = (abs(box.undo(to_local(other.matrix, points))) - 1) * box.size
            inside |= beyond.max(axis=1) < reach
        return float(inside.mean())

    def pivot(kind: int) -> str:
        size = deformations[kind].size
        twins = [index for index, part in enumerate(parts) if part.kind == kind]
        for axis in np.argsort(-size, kind="stable"):
            if not twins or size[axis] < size.max() / 2:
                break
            ends = (name for name, end in ENDS.items() if end[0] == axis)
            shares = {end: float(np.mean([covered(i, end) for i in twins])) for end in ends}
            free, held = sorted(shares, key=shares.__getitem__)
            if shares[held] - shares[free] > LEAD:
                return held
        return "NONE"

    return [pivot(kind) for kind in range(len(abstraction.kinds))]
