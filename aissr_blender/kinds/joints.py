"""The end at which a kind is joined to other parts. It is the origin, and sliders hold it still."""

import numpy as np
from mathutils.bvhtree import BVHTree

from ...engine import superquadric
from ...engine.abstraction import Abstraction
from ..arrays import transformed
from .meshes import shape_of

ENDS = {
    f"{word}_{letter}": (axis, sign)
    for axis, letter in enumerate("XYZ")
    for word, sign in (("PLUS", 1), ("MINUS", -1))
}
REACH = 0.01  # how near an end must be to another part, as a share of the shape's diagonal
_CAP = 0.5 * np.array([(0, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)])  # points across an end


def joint_frame(shape: np.ndarray, joint: str) -> np.ndarray:
    """The rigid pose (4, 4) of the middle of an end, which turns as the part bends."""
    frame = np.eye(4)
    if joint in ENDS:
        axis, sign = ENDS[joint]
        middle = sign * np.eye(3)[axis]
        points = _deformed(shape, np.array([middle, *(middle + np.eye(3)[:2])]))
        x, y = points[1:] - points[0]
        x, y = x / np.linalg.norm(x), y / np.linalg.norm(y)
        frame[:3] = np.column_stack([x, y, np.cross(x, y), points[0]])
    return frame


def find_joints(abstraction: Abstraction) -> list[str]:
    """For each kind, the end of a long axis that touches other parts while the other is free."""
    placed = abstraction.meshes()
    if not placed:
        return ["NONE"] * len(abstraction.kinds)
    lows, highs = (np.array([pick(v, axis=0) for v, _ in placed]) for pick in (np.min, np.max))
    centre, diagonal = lows.min(0), np.linalg.norm(highs.max(0) - lows.min(0))
    trees = [  # in single precision, so at unit size
        BVHTree.FromPolygons(((v - centre) / diagonal).tolist(), f.tolist()) for v, f in placed
    ]

    def touches(point: np.ndarray, own: int) -> bool:
        near = (np.maximum(lows - point, point - highs) < REACH * diagonal).all(axis=1)
        point = (point - centre) / diagonal
        for other in np.flatnonzero(near):
            nearest, normal, _, distance = trees[other].find_nearest(point)
            if other == own or distance is None:
                continue
            if distance < REACH or np.dot(point - np.array(nearest), np.array(normal)) < 0:
                return True
        return False

    def joint(kind: int) -> str:
        shape = shape_of(abstraction.kinds[kind])
        size = shape[superquadric.SIZE]
        twins = [(i, p.matrix) for i, p in enumerate(abstraction.parts) if p.kind == kind]
        for axis in np.argsort(-size, kind="stable"):
            if size[axis] < size.max() / 2:
                break
            joined = {}
            for name in (name for name, end in ENDS.items() if end[0] == axis):
                cap = _deformed(shape, np.insert(_CAP, axis, ENDS[name][1], axis=1))
                hits = [touches(p, i) for i, matrix in twins for p in transformed(matrix, cap)]
                joined[name] = sum(hits) / max(len(hits), 1)
            free, held = sorted(joined, key=joined.__getitem__)
            if joined[held] - joined[free] > 0.3:
                return held
        return "NONE"

    return [joint(kind) for kind in range(len(abstraction.kinds))]


def _deformed(shape: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.stack(superquadric.deform(np, shape, *points.T), axis=1)
