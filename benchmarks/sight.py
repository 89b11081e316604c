"""Lines of sight that the parts block or open, from depth maps. It uses nothing of the engine."""

import numpy as np
import trimesh
from scipy.ndimage import binary_opening

PIXELS = 160
DEPTH = 0.05  # of the diagonal: depths that differ by less agree
VIEWS = trimesh.creation.icosphere(1).vertices  # 42 directions


def sight_errors(source: trimesh.Trimesh, parts: list[trimesh.Trimesh]) -> dict[str, float]:
    """The shares of the worst view that are blocked by the parts, and that they have lost."""
    meshes, errors = (source, trimesh.util.concatenate(parts)), []
    for view in VIEWS:
        wanted, found = (_depths(mesh, *_rays(source, view)) / source.scale for mesh in meshes)
        covered = max(np.isfinite(np.minimum(wanted, found)).sum(), 1)
        wrong = (found + DEPTH < wanted, wanted + DEPTH < found)
        errors.append([binary_opening(each, np.ones((2, 2))).sum() / covered for each in wrong])
    return dict(zip(("blocked", "lost"), np.max(errors, axis=0).tolist(), strict=True))


def _rays(source: trimesh.Trimesh, view: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The origins (PIXELS, PIXELS, 3) of a parallel view that the source fills, and its way."""
    axes = trimesh.geometry.align_vectors((0, 0, 1), view)[:3, :3]
    seen = source.vertices @ axes
    right, up = np.meshgrid(*np.linspace(seen.min(0), seen.max(0), PIXELS).T[:2])
    back = np.full_like(up, seen[:, 2].max() + source.scale)
    return np.stack([right, up, back], -1) @ axes.T, -axes[:, 2]


def _depths(mesh: trimesh.Trimesh, origins: np.ndarray, way: np.ndarray) -> np.ndarray:
    starts = origins.reshape(-1, 3)
    face = mesh.ray.intersects_first(starts, np.tile(way, (len(starts), 1)))
    hit, depths = face >= 0, np.full(len(starts), np.inf)
    normals, corners = mesh.face_normals[face[hit]], mesh.triangles[face[hit], 0]
    with np.errstate(divide="ignore", invalid="ignore"):
        depths[hit] = ((corners - starts[hit]) * normals).sum(1) / (normals @ way)
    return depths.reshape(origins.shape[:2])
