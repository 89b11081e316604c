"""Cut a concave surface with planes until each piece is nearly convex."""

from itertools import combinations

import numpy as np

from ..meshes.hulls import hull, planes, principal_axes
from ..meshes.triangles import Mesh, normals, spread
from .config import COLLIDER

MOST_PIECES = 16
_AXES = np.eye(3)
_SLANTS = [(a + sign * b) / 2**0.5 for a, b in combinations(_AXES, 2) for sign in (1, -1)]


class Piece:
    def __init__(self, corners: np.ndarray, tolerance: float) -> None:
        self.corners = corners
        self.points, faces = spread(corners, COLLIDER.samples)
        self.normals = normals(corners[faces])
        self.hull = hull(np.unique(corners.reshape(-1, 3), axis=0), tolerance)
        # How far the hull lies off the surface, along the surface's normals.
        sides, offsets = planes(*self.hull)
        gaps = (offsets - self.points @ sides.T).clip(0)
        slopes = self.normals @ sides.T
        depths = np.where(slopes > 0.1, gaps / slopes.clip(0.1), np.inf).min(axis=1)
        self.hollow = float(np.quantile(depths[np.isfinite(depths)], 0.97))


def convex_pieces(corners: np.ndarray, hollow: float, tolerance: float) -> list[Mesh]:
    """Hulls for outward triangles (F, 3, 3). None bridges a dent deeper than `hollow`, unless
    that would take more than MOST_PIECES."""
    pieces = [Piece(corners, tolerance)]
    while len(pieces) < MOST_PIECES:
        worst = max(pieces, key=lambda piece: piece.hollow)
        if worst.hollow <= hollow:
            break
        heights = _heights_over_best_cut(worst)
        pieces.remove(worst)
        pieces += [Piece(_below(worst.corners, side * heights), tolerance) for side in (1, -1)]
    return [piece.hull for piece in pieces]


def _heights_over_best_cut(piece: Piece) -> np.ndarray:
    """(F, 3), for each corner.

    In a convex piece no point lies in front of another's tangent plane. The best cut leaves the
    least of that on its two sides.
    """
    points = piece.points
    ahead = piece.normals @ points.T
    ahead = (ahead - ahead.diagonal()[:, None]).astype(np.float32)
    directions = np.concatenate([np.concatenate([_AXES, _SLANTS]) @ principal_axes(points), _AXES])
    margin = COLLIDER.samples // 10
    cuts = []
    for direction in directions:
        order = (points @ direction).argsort()
        levels, table = points[order] @ direction, ahead[order][:, order]
        # The cost of keeping the first k points together, and of the rest.
        first, last = (
            np.triu(np.maximum.accumulate(t, axis=1)).sum(axis=0)
            for t in (table, table[::-1, ::-1])
        )
        costs = first[:-1] + last[-2::-1]
        costs[np.diff(levels) <= 1e-9 * abs(points).max()] = np.inf  # there is no room to cut
        k = margin + costs[margin:-margin].argmin()
        cuts.append((costs[k], direction, levels[k : k + 2].mean()))
    _, direction, level = min(cuts, key=lambda cut: cut[0])
    return piece.corners @ direction - level


def _below(corners: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """What lies at negative heights (F, 3) of triangles (F, 3, 3), as triangles."""
    under = heights < 0
    kept = [corners[under.all(axis=1)]]
    for count in (1, 2):
        rows = np.flatnonzero(under.sum(axis=1) == count)
        lone = (under[rows] == (count == 1)).argmax(axis=1)  # the corner that is alone on its side
        order = (lone[:, None] + np.arange(3)) % 3
        a, b, c = corners[rows[:, None], order].transpose(1, 0, 2)
        ha, hb, hc = heights[rows[:, None], order].T[..., None]
        ab, ac = a + (b - a) * ha / (ha - hb), a + (c - a) * ha / (ha - hc)
        triangles = [(a, ab, ac)] if count == 1 else [(ab, b, c), (ab, c, ac)]
        kept += [np.stack(triangle, axis=1) for triangle in triangles]
    return np.concatenate(kept)
