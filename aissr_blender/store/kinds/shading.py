"""A kind's mesh is smooth where it curves and sharp where it is crisp."""

from collections.abc import Iterator

import numpy as np
from bpy.types import Mesh

from ..arrays import checksum, read, write
from ..properties import kind_of
from .normals import note_normals

COPLANAR = 0.005  # radians between two faces


def shade(mesh: Mesh, crease_angle: float) -> None:
    """For a new mesh."""
    if is_faceted(mesh, crease_angle):
        shade_flat(mesh)
    else:
        mesh.shade_smooth()
        shade_smooth(mesh, crease_angle)


def shade_flat(mesh: Mesh) -> None:
    mesh.shade_flat()
    note_normals(mesh)
    note_creases(mesh)


def shade_smooth(mesh: Mesh, crease_angle: float) -> None:
    """Mark the crisp edges, and set the normals."""
    sharp = _edge_angles(mesh) > crease_angle
    if (sharp != _sharp(mesh)).any():
        write(mesh.edges, "use_edge_sharp", sharp, bool)
        mesh.update()
    set_normals(mesh)
    note_creases(mesh)


def set_normals(mesh: Mesh) -> None:
    mesh.normals_split_custom_set(weighted_normals(mesh).tolist())
    note_normals(mesh)


def drifting_normals(mesh: Mesh) -> Iterator[np.ndarray]:
    """Vertex normals (V, 3) without end. In Blender 5, version 0.1 blurred them like this with
    each step of a slider."""
    corners, faces = read(mesh.loops, "vertex_index", 1, np.int32), corner_faces(mesh)
    weighted = _area_vectors(mesh)
    areas = np.linalg.norm(weighted, axis=1, keepdims=True)
    while True:
        yield (normals := _unit_sums(corners, weighted[faces]))
        weighted = areas * _unit_sums(faces, normals[corners])


def is_faceted(mesh: Mesh, crease_angle: float) -> bool:
    """Whether it curves nowhere."""
    angles = _edge_angles(mesh)
    return bool(((angles < COPLANAR) | (angles > crease_angle)).all())


def is_flat_by_hand(mesh: Mesh, crease_angle: float) -> bool:
    return not (smooth_faces(mesh).any() or is_faceted(mesh, crease_angle))


def note_creases(mesh: Mesh) -> None:
    kind_of(mesh).creases = _creases(mesh)


def has_own_creases(mesh: Mesh) -> bool:
    """Whether the user has marked or cleared sharp edges."""
    return bool(_creases(mesh) != kind_of(mesh).creases)


def smooth_faces(mesh: Mesh) -> np.ndarray:
    return read(mesh.polygons, "use_smooth", 1, bool)


def corner_faces(mesh: Mesh) -> np.ndarray:
    return np.repeat(np.arange(len(mesh.polygons)), read(mesh.polygons, "loop_total", 1, np.int32))


def weighted_normals(mesh: Mesh) -> np.ndarray:
    """Corner normals (L, 3) weighted by area: a box's sides stay flat, and a ball is smooth."""
    fans = _fans(mesh)
    return _unit_sums(fans, _area_vectors(mesh)[corner_faces(mesh)])[fans]


def _unit_sums(labels: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """For each label (N,), the direction of the sum of its vectors (N, 3)."""
    sums = np.stack([np.bincount(labels, axis) for axis in vectors.T], 1)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-300)


def _area_vectors(mesh: Mesh) -> np.ndarray:
    """(F, 3). Blender's own face normals go by the custom normals, in newer versions."""
    starts, faces = read(mesh.polygons, "loop_start", 1, np.int32), corner_faces(mesh)
    corners = read(mesh.loops, "vertex_index", 1, np.int32)
    points = read(mesh.vertices, "co", 3).astype(float)[corners]
    points -= points[starts][faces]  # so each face's last corner is followed by a zero
    return np.add.reduceat(np.cross(points, np.roll(points, -1, axis=0)), starts) / 2


def _fans(mesh: Mesh) -> np.ndarray:
    """(L,) a label that a vertex's corners share, unless a sharp edge or a flat face parts them."""
    vertices, edges = (
        read(mesh.loops, name, 1, np.int32) for name in ("vertex_index", "edge_index")
    )
    faces, sharp = corner_faces(mesh), _sharp(mesh)
    sharp[edges[~smooth_faces(mesh)[faces]]] = True
    if not sharp.any():
        return vertices
    fans = np.arange(len(vertices))
    first = read(mesh.polygons, "loop_start", 1, np.int32)[faces]
    previous = first + (fans - first - 1) % np.bincount(faces)[faces]
    # Each corner has two edges, and meets its neighbours at its own end of them.
    corners, sides = np.tile(fans, 2), np.concatenate([edges, edges[previous]])
    corners, sides = corners[~sharp[sides]], sides[~sharp[sides]]
    ends = 2 * sides + (read(mesh.edges, "vertices", 2, np.int32)[sides, 0] == vertices[corners])
    while True:
        least = np.full(2 * len(sharp), len(fans))
        np.minimum.at(least, ends, fans[corners])
        if (least[ends] == fans[corners]).all():
            return fans
        np.minimum.at(fans, corners, least[ends])
        fans = fans[fans]


def _edge_angles(mesh: Mesh) -> np.ndarray:
    """(E,) between each edge's two faces. It is 0 beside a face with no area."""
    faces, edges = corner_faces(mesh), read(mesh.loops, "edge_index", 1, np.int32)
    order = edges.argsort(kind="stable")
    edges, faces = edges[order], faces[order]
    pairs = np.flatnonzero(edges[1:] == edges[:-1])
    areas = np.linalg.norm(normals := _area_vectors(mesh), axis=1)
    normals /= areas[:, None].clip(1e-300)
    a, b = faces[pairs], faces[pairs + 1]
    real = np.minimum(areas[a], areas[b]) > 1e-9 * areas.sum()
    angles = np.zeros(len(mesh.edges))
    angles[edges[pairs]] = real * np.arccos((normals[a] * normals[b]).sum(1).clip(-1, 1))
    return angles


def _sharp(mesh: Mesh) -> np.ndarray:
    return read(mesh.edges, "use_edge_sharp", 1, bool)


def _creases(mesh: Mesh) -> str:
    return checksum(read(mesh.edges, "vertices", 2, np.int32)[_sharp(mesh)])
