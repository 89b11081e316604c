"""Polygons as triangles that stay inside their outlines."""

import numpy as np

from ..errors import AissrError
from .triangles import triangulate


def check_indices(indices: np.ndarray, count: int) -> None:
    if indices.size and (indices.min() < 0 or indices.max() >= count):
        raise AissrError(f"a face refers to a vertex that is not among the {count:,} given")


def triangulate_faces(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """(F, K) -> (F * (K - 2), 3), each face's in a row. Convex ones are fans."""
    if faces.shape[1] == 3:
        return faces
    fans = triangulate(faces).reshape(len(faces), -1, 3)
    with np.errstate(all="ignore"):
        spokes = vertices[faces[:, 1:]].astype(float) - vertices[faces[:, :1]]
        normals = np.cross(spokes[:, :-1], spokes[:, 1:])
        whole = normals.sum(1, keepdims=True)
        folded = ((normals * whole).sum(2) < -1e-9 * np.square(whole).sum(2)).any(1)
    for face in np.flatnonzero(folded):
        clipped = triangulate_rings(vertices, [faces[face]])
        fans[face] = faces[face, 0]  # corners in a line leave spare rows, which have no area
        fans[face, : len(clipped)] = clipped
    return fans.reshape(-1, 3)


def triangulate_rings(vertices: np.ndarray, rings: list[np.ndarray]) -> np.ndarray:
    """One polygon, as the indices of its outline and then of each hole."""
    from mapbox_earcut import triangulate_float64  # Blender imports this module, and lacks it

    indices = np.concatenate(rings)
    points = vertices[indices].astype(float) - vertices[indices[0]]
    outline = points[: len(rings[0])]
    normal = np.cross(outline[:-1], outline[1:]).sum(0)
    flat = np.ascontiguousarray(np.delete(points, abs(normal).argmax(), axis=1))
    ends = np.cumsum([len(ring) for ring in rings], dtype=np.uint32)
    found = triangulate_float64(flat, ends).reshape(-1, 3)
    a, b, c = points[found.T]
    return indices[np.where((np.cross(b - a, c - a) @ normal < 0)[:, None], found[:, ::-1], found)]


def triangulate_lists(vertices: np.ndarray, indices: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Faces of any sizes, whose corners follow each other in `indices`. Their order is kept."""
    check_indices(indices, len(vertices))
    if (sizes == 3).all():
        return indices.reshape(-1, 3).astype(np.int32)
    sizes = sizes.astype(int)
    counts = (sizes - 2).clip(0)
    triangles = np.zeros((counts.sum(), 3), np.int32)
    starts, firsts = sizes.cumsum() - sizes, counts.cumsum() - counts
    for size in np.unique(sizes[sizes >= 3]):
        alike = sizes == size
        faces = indices[starts[alike, None] + np.arange(size)]
        rows = firsts[alike, None] + np.arange(size - 2)
        triangles[rows.ravel()] = triangulate_faces(vertices, faces)
    return triangles


def triangulate_strips(indices: np.ndarray) -> np.ndarray:
    """Triangle strips, with -1 between them."""
    places = np.arange(len(indices) - 2)
    triangles = indices[places[:, None] + (0, 1, 2)]
    breaks = np.maximum.accumulate(np.where(indices[places] < 0, places, -1))
    odd = (places - breaks) % 2 == 0
    triangles[odd] = triangles[odd][:, (1, 0, 2)]
    return triangles[(triangles >= 0).all(1)].astype(np.int32)
