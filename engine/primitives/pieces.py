"""The convex pieces of a drawn part: few enough for a physics engine, and bent as the part is."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import pairwise

from ..lazy import np
from ..meshes.hulls import hull
from ..meshes.triangles import Mesh, normals
from .deformation import Deformation

Division = Callable[[float], list["np.ndarray"]]  # from a slack to sets of points (N, 3)

RESOLUTION = 12  # of the part that is divided
DENT = 0.01  # of its half-diagonal: the deepest that a piece may bridge
BORE = 0.03  # of a hole's radius: the same within that hole
SLACKS = (1, 1.2, 1.5, 1.8, 2.1, 2.5, 3, 3.5, 4)  # factors on both, tried until the pieces are few
FEW = 50
SHORT = 5e-4  # of the half-diagonal: how far a hull may fall short of its points


def convex_pieces(division: Division, extent: tuple[float, ...], shape: Deformation) -> list[Mesh]:
    """The division's points are in a drawing of this extent."""
    for slack in SLACKS:
        if len(sets := division(slack)) <= FEW:
            break
    reach = math.hypot(*shape.size)
    pieces = [hull(points / extent * shape.size, SHORT * reach) for points in sets]
    if not (shape.taper.any() or shape.bend.any()):
        return pieces
    pieces = [(vertices / shape.size, faces) for vertices, faces in pieces]
    sags = np.array([_sag(piece, shape) for piece in pieces]) / (DENT * reach)
    for slack in SLACKS:
        if (counts := np.ceil(np.sqrt(sags / slack)).clip(1, FEW)).sum() <= 2 * FEW:
            break
    slabs = (s for pair in zip(pieces, counts.astype(int), strict=True) for s in _slabs(*pair))
    return [hull(shape.apply(slab), SHORT * reach) for slab in slabs]


def _sag(piece: Mesh, shape: Deformation) -> float:
    """How far the faces of a piece of the unit shape curve when it is deformed."""
    unit, faces = piece
    corners = shape.apply(unit)[faces]
    middles = shape.apply((unit[faces] + unit[np.roll(faces, 1, 1)]).reshape(-1, 3) / 2)
    heights = (middles.reshape(-1, 3, 3) - corners) * normals(corners)[:, None]
    return float(np.nanmax(abs(heights.sum(2))))


def _slabs(piece: Mesh, count: int) -> list[np.ndarray]:
    """The corners (N, 3) of a convex piece's even slices along z."""
    unit, faces = piece
    starts, ends = unit[faces.ravel()], unit[np.roll(faces, 1, 1).ravel()]
    rising = ends[:, 2] > starts[:, 2]
    starts, edges = starts[rising], (ends - starts)[rising]
    slabs = []
    for low, high in pairwise(np.linspace(unit[:, 2].min(), unit[:, 2].max(), count + 1)):
        shares = (np.array([[low], [high]]) - starts[:, 2]) / edges[:, 2]
        within = (shares[0] <= 1) & (shares[1] >= 0)
        slabs.append((starts + shares.clip(0, 1)[..., None] * edges)[:, within].reshape(-1, 3))
    return slabs
