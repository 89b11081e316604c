"""Convex hulls with few vertices. Blender has no scipy, and its own hull takes no limit."""

from __future__ import annotations

from ..lazy import np
from .triangles import Mesh, normals

MOST_VERTICES = 64
SLACK = 0.04  # the most that points stick out, as a share of the half-width in that direction


def hull(points: np.ndarray, tolerance: float) -> Mesh:
    """Triangles around points (N, 3), which may stick out by `tolerance`, or by more at the limit.

    The point that sticks out most is added until none does. Flat points get that thickness.
    """
    centre = points.mean(axis=0)
    points = points - centre
    axes = principal_axes(points)
    for axis in axes[np.ptp(points @ axes.T, axis=0) < tolerance / 2]:
        points = np.concatenate([points + side * tolerance * axis for side in (-0.5, 0.5)])
    radii = axes.T * np.ptp(points @ axes.T, axis=0) / 2
    rounding = 1e-10 * abs(points).max()

    faces, outside = _tetrahedron(points), np.arange(len(points))
    while len(faces) < 2 * MOST_VERTICES - 4:  # which is the count at MOST_VERTICES
        sides, offsets = planes(points, faces)
        heights = points[outside] @ sides.T - offsets
        allowed = np.minimum(tolerance, SLACK * np.linalg.norm(sides @ radii, axis=1))
        excess = (heights / (allowed + rounding)).max(axis=1)
        if excess.max() <= 1:
            break
        tip = excess.argmax()
        seen = heights[tip] > rounding
        edges = {(face[i - 1], face[i]) for face in faces[seen].tolist() for i in range(3)}
        fan = [(a, b, outside[tip]) for a, b in sorted(edges) if (b, a) not in edges]
        faces, outside = np.concatenate([faces[~seen], fan]), outside[excess > 0]
    used, faces = np.unique(faces, return_inverse=True)
    return points[used] + centre, faces.reshape(-1, 3)


def planes(vertices: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each triangle's unit normal (F, 3), and its distance (F,) along that from the origin."""
    corners = vertices[triangles]
    sides = normals(corners)
    return sides, (sides * corners[:, 0]).sum(axis=1)


def principal_axes(points: np.ndarray) -> np.ndarray:
    """As rows (3, 3)."""
    centred = points - points.mean(axis=0)
    return np.linalg.eigh(centred.T @ centred)[1].T


def _tetrahedron(points: np.ndarray) -> np.ndarray:
    """Outward faces (4, 3) on four points that lie far apart."""
    chosen = [np.linalg.norm(points, axis=1).argmax()]
    rest = points - points[chosen[0]]
    for _ in range(3):
        chosen.append(np.linalg.norm(rest, axis=1).argmax())
        direction = rest[chosen[-1]] / np.linalg.norm(rest[chosen[-1]])
        rest = rest - np.outer(rest @ direction, direction)
    a, b, c, d = chosen
    if np.linalg.det(points[[b, c, d]] - points[a]) > 0:
        b, c = c, b
    return np.array([(a, b, c), (b, a, d), (c, b, d), (a, c, d)])
