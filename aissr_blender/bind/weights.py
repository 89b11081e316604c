"""How much each part carries each vertex. The nearest part does, and at a joint several share."""

import base64
import zlib
from typing import NamedTuple

import numpy as np
from mathutils.bvhtree import BVHTree

from ...engine.meshes.triangles import Mesh, spread
from ..store.transforms import rigid

WELD = 1e-6  # this and the other lengths are shares of the diagonal
FIT_MISS = 0.01  # how far a part may lie from the surface that it stands for
SAMPLES = 6000
FEWEST_SAMPLES = 8  # a loose piece with fewer is a detail, which follows whatever is near
SHARE = 0.25  # a part stands for a loose piece if they have this much of either in common
_ROW = np.dtype([("vertex", "<i4"), ("part", "<i2"), ("weight", "<f2")])


class Surface(NamedTuple):
    mesh: Mesh
    matrix: np.ndarray  # (4, 4) along whose axes a box fits it well


def find_weights(
    vertices: np.ndarray, triangles: np.ndarray, parts: list[Surface], blend: float
) -> np.ndarray:
    """Rows of a vertex, a part and a weight. A vertex's weights are not yet normalised.

    A part that only touches a loose piece, as a leg touches a table's top, leaves it alone.
    Vertices that coincide get the same weights, so seams stay closed.
    """
    low, diagonal = vertices.min(axis=0), np.linalg.norm(np.ptp(vertices, axis=0)) or 1.0
    vertices = (vertices - low) / diagonal
    cells = np.ravel_multi_index(tuple((vertices / WELD).round().astype(int).T), (2**20,) * 3)
    _, first, welded = np.unique(cells, return_index=True, return_inverse=True)
    points, triangles = vertices[first], welded[triangles]
    probes = [_Probe((p.mesh[0] - low) / diagonal, p.mesh[1], p.matrix) for p in parts]

    pieces = _loose_pieces(len(points), triangles)
    handicaps = np.float32(blend + FIT_MISS) * _strangers(points, triangles, pieces, probes)
    near, part, gap = _nearest(points, probes, blend, handicaps, pieces)
    rows = np.empty(len(near), _ROW)
    rows["part"], rows["weight"] = part, (1 - gap / blend) ** 2
    # Each vertex takes a copy of its point's rows.
    rows, counts = rows[near.argsort(kind="stable")], np.bincount(near, minlength=len(points))
    owner = np.repeat(np.arange(len(vertices)), counts[welded])
    rows = rows[(counts.cumsum()[welded] - counts[welded].cumsum())[owner] + np.arange(len(owner))]
    rows["vertex"] = owner
    return rows


def pack(rows: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(rows.tobytes(), 1)).decode()


def unpack(text: str) -> np.ndarray:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), _ROW)


class _Probe:
    def __init__(self, vertices: np.ndarray, faces: np.ndarray, matrix: np.ndarray) -> None:
        self._tree = BVHTree.FromPolygons(vertices.tolist(), faces.tolist())
        self._turn = rigid(matrix).T[:3, :3]
        turned = vertices @ self._turn.T
        self._centre, self._half = (turned.min(0) + turned.max(0)) / 2, np.ptp(turned, axis=0) / 2

    def at_least(self, points: np.ndarray) -> np.ndarray:
        """The distance to its box, which is quick."""
        beyond = (abs(points @ self._turn.T - self._centre) - self._half).clip(0)
        return np.sqrt(np.einsum("nx,nx->n", beyond, beyond))

    def distance(self, points: np.ndarray) -> np.ndarray:
        found = np.array([self._tree.find_nearest(point)[3] for point in points.tolist()], float)
        return np.where(np.isnan(found), self.at_least(points), found)  # it has no faces


def _nearest(
    points: np.ndarray, probes: list[_Probe], reach: float, handicaps: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each point and part that is within `reach` of being its nearest, and by how much it is not.

    `handicaps[rows[point], part]` is added to a distance.
    """
    bound, guess = np.full(len(points), np.inf), np.zeros(len(points), int)
    for index, probe in enumerate(probes):
        least = probe.at_least(points) + handicaps[rows, index]
        guess, bound = np.where(least < bound, index, guess), np.minimum(least, bound)
    best, found = np.full(len(points), np.inf), []
    for guessed in (True, False):  # the first round rules most of the second out
        for index, probe in enumerate(probes):
            handicap, asked = handicaps[rows, index], guess == index
            if not guessed:
                asked = ~asked & (probe.at_least(points) + handicap < best + reach)
            near = np.flatnonzero(asked)
            distance = probe.distance(points[near]) + handicap[near]
            best[near] = np.minimum(best[near], distance)
            found.append((near, np.full(len(near), index), distance))
    near, part, distance = map(np.concatenate, zip(*found, strict=True))
    kept = distance - best[near] <= reach
    return near[kept], part[kept], (distance - best[near])[kept]


def _loose_pieces(count: int, triangles: np.ndarray) -> np.ndarray:
    """Each point's connected piece, numbered from 0."""
    piece = np.arange(count)
    edges = np.concatenate([triangles[:, :2], triangles[:, 1:]])
    while len(edges := piece[edges[piece[edges[:, 0]] != piece[edges[:, 1]]]]):
        piece[edges.max(axis=1)] = edges.min(axis=1)
        while (piece != piece[piece]).any():
            piece = piece[piece]
    return np.unique(piece, return_inverse=True)[1]


def _strangers(
    points: np.ndarray, triangles: np.ndarray, pieces: np.ndarray, probes: list[_Probe]
) -> np.ndarray:
    """(pieces, parts): true where the part does not stand for the piece."""
    common = np.zeros((pieces.max() + 1, len(probes)), np.float32)
    if len(triangles):
        samples, faces = spread(points[triangles], SAMPLES)
        none = np.zeros((1, len(probes)))
        near, part, _ = _nearest(samples, probes, 0, none, np.zeros(SAMPLES, int))
        np.add.at(common, (pieces[triangles[faces[near], 0]], part), 1)
    of_piece, of_part = common.sum(axis=1, keepdims=True), common.sum(axis=0)
    return (common < SHARE * np.minimum(of_piece, of_part)) & (of_piece >= FEWEST_SAMPLES)
