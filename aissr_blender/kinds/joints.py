"""The end at which a kind is joined to other parts. It is the origin, and sliders hold it still."""

from functools import cache
from typing import Any

import numpy as np
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ...engine.primitives import superquadric
from ...engine.result.abstraction import Abstraction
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

    @cache
    def tree(part: int) -> BVHTree:  # in single precision, so at unit size
        vertices, faces = placed[part]
        return BVHTree.FromPolygons(((vertices - centre) / diagonal).tolist(), faces.tolist())

    def touches(point: Vector, other: int) -> bool:
        found: Any = tree(other).find_nearest(point)
        nearest, normal, _, distance = found
        return distance is not None and (distance < REACH or (point - nearest).dot(normal) < 0)

    def touching(points: np.ndarray, own: int) -> int:
        """How many of the points (N, 3) touch another part."""
        gaps = np.maximum(lows - points[:, None], points[:, None] - highs)
        near = gaps.max(axis=2) < REACH * diagonal
        near[:, own] = False
        return sum(
            any(touches(Vector(point), other) for other in others.nonzero()[0].tolist())
            for point, others in zip(((points - centre) / diagonal).tolist(), near, strict=True)
        )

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
                hits = sum(touching(transformed(matrix, cap), i) for i, matrix in twins)
                joined[name] = hits / max(len(twins) * len(cap), 1)
            free, held = sorted(joined, key=joined.__getitem__)
            if joined[held] - joined[free] > 0.3:
                return held
        return "NONE"

    return [joint(kind) for kind in range(len(abstraction.kinds))]


def _deformed(shape: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.stack(superquadric.deform(np, shape, *points.T), axis=1)
