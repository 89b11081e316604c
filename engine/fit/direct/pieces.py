"""A shape's loose pieces, without the crumbs, and the parts that explain them directly."""

from collections.abc import Callable, Sequence

import numpy as np

from ...prepare.patch import CloudPatch, MeshPatch, Patch, face_pieces
from ...prepare.source import Source
from ...prepare.surface import Surface
from ...prepare.topology import compact, components, distinct_faces, groups, welded
from .config import DIRECT
from .explaining import Explainer, Explanation, is_one_side
from .judging import Brief


def explained(
    source: Source, brief: Brief, max_parts: int, tick: Callable[[], None]
) -> Explanation:
    """What is `left` of a mesh is patches that know their rows among the source's triangles."""
    pieces = _pieces(source, brief)
    sides = [piece for piece in pieces if is_one_side(piece)]
    found = Explainer(brief, tick).all([piece for piece in pieces if not is_one_side(piece)])
    found += Explanation(left=sides)
    room = max_parts - len(found) - DIRECT.least_room * bool(found.left)
    merging = brief.coarseness > 10 ** (0.5 - DIRECT.least_detail) and len(found) > 1
    return found.unsettled(pieces) if merging or (room < 0 and found.parts) else found


def _pieces(source: Source, brief: Brief) -> list[Patch]:
    surface = brief.surface
    if source.triangles is None or source.areas is None:
        return [CloudPatch(surface)]
    faces = welded(source.vertices, source.triangles)
    rows = np.flatnonzero((source.areas > 0) & (faces != np.roll(faces, 1, 1)).all(1))
    rows = rows[distinct_faces(faces[rows])]
    labels = np.full(len(faces), -1)
    labels[rows] = face_pieces(faces[rows])
    if shells := surface.shells:
        faces = np.where(shells.facing[:, None] < 0, faces[:, ::-1], faces)
        # A cavity's shell is one piece with the shell around it.
        links = labels[shells.hosts].clip(0)
        labels[rows] = components(labels.max() + 1, *links.T)[labels[rows]]
    areas = np.bincount(labels[rows], source.areas[rows])
    rows = rows[areas[labels[rows]] > min(DIRECT.least_piece**2 / 4, areas.max() / 2)]
    pieces = [
        MeshPatch(*compact(source.vertices, faces[rows[some]]), surface.occluder, rows[some])
        for some in groups(labels[rows])
    ]
    large = areas > DIRECT.small_piece * brief.coarseness**2 * areas.sum()
    shown = [piece for piece in pieces if piece.shows()] or pieces
    if not (on_large := large[labels[surface.triangles]]).any():
        return [*shown]
    crumbs = _crumbs(
        [p for p in shown if not large[labels[p.rows[0]]]], surface.only(on_large), brief
    )
    return [piece for piece in shown if piece not in crumbs]


def _crumbs(small: Sequence[Patch], hosts: Surface, brief: Brief) -> set[Patch]:
    """Those that lie on larger pieces and do not matter, unless they hold up one that does."""
    heights = {piece: _heights(piece, hosts) for piece in small}
    aloft = [
        p
        for p in small
        if heights[p].min() > DIRECT.upright / 2 * p.diagonal > DIRECT.least_piece / 4
    ]
    boxes = np.reshape([(p.vertices.min(0), p.vertices.max(0)) for p in aloft], (-1, 2, 3))

    def holds(piece: Patch) -> bool:
        low, high = piece.vertices.min(0) - 1e-4, piece.vertices.max(0) + 1e-4
        return bool(((boxes[:, 0] < high) & (boxes[:, 1] > low)).all(1).any())

    return {p for p in small if not brief.matters(p, heights[p]) and not holds(p)}


def _heights(piece: Patch, hosts: Surface) -> np.ndarray:
    """Of its probes, over larger pieces. Those have no samples where the piece hides them."""
    probes = piece.probes()
    gaps, nearest = hosts.tree.query(probes, min(5, len(hosts.points)))
    offsets = probes[:, None] - hosts.points[nearest.reshape(len(probes), -1)]
    heights = np.median(
        np.einsum("nki,nki->nk", offsets, hosts.normals[nearest].reshape(offsets.shape)), axis=1
    )
    behind = np.flatnonzero(heights < 0)  # which is outside too, if the host is a sheet
    heights[
        behind[piece.occluder.openness(probes[behind], 4, np.random.default_rng(0)) > 0.2]
    ] *= -1
    return np.maximum(
        heights, gaps.reshape(len(probes), -1)[:, 0] - hosts.holes - 1.7 * piece.moments[1][1]
    ).clip(0)
