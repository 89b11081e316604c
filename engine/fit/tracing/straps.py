"""A sheet that curves one way only, and whose width varies: a moulded seat, or a ribbon."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import median_filter
from scipy.spatial import KDTree

from ...meshes import curves
from ...meshes.poses import pose
from ...prepare.patch import Patch
from ...primitives.sweep import Sweep
from .axes import frame_along
from .chains import joined, sliced
from .config import TRACING
from .controls import control_points
from .figures import Figure, middle_line


def straps(patch: Patch, price: float) -> Iterator[tuple[Sweep, np.ndarray]]:
    """The path is the middle line of a slice, and the radii reach to the sheet's edges."""
    if patch.triangles is None:
        return
    normals, (centre, _, principal) = patch.samples.normals, patch.moments
    shares = (abs(normals @ principal) < 0.4).mean(0)
    for across in principal.T[shares > 0.8]:
        frame = frame_along(across)
        local = (patch.vertices - centre) @ frame
        if not (chains := joined(sliced(local, patch.triangles, 1.3e-6), 0.01 * patch.scale)):
            continue
        chain = max(chains, key=lambda chain: chain.length)
        sheet = patch.samples.sheet and not chain.closed
        if (
            figure := Figure([chain], TRACING.sheet_wall * patch.scale)
            if sheet
            else middle_line([chain])
        ):
            path = _path(figure, np.vstack([local, (patch.samples.points - centre) @ frame]))
            controls = control_points(path, False, TRACING.point_price * price)
            controls[:, 3] = controls[:, 3].clip(1e-3 * patch.scale)
            kind, middle = Sweep.of(controls, strap=figure.wall, corners=0.0)
            axes = frame[:, [1, 2, 0]]
            yield kind, pose(axes, centre + axes @ middle)


def _path(figure: Figure, points: np.ndarray) -> np.ndarray:
    """(S, 4) across y, with the half-width that the points (N, 3) show at each place."""
    line, count = figure.chains[0].points, TRACING.strap_stations
    lengths = curves.arc_lengths(line)
    line = curves.interpolated(line, lengths, np.linspace(0, lengths[-1], count))
    halves = np.zeros(count)
    np.maximum.at(halves, KDTree(line).query(points[:, :2])[1], abs(points[:, 2]))
    halves = median_filter(halves, 3, mode="nearest")
    return np.column_stack([line[:, 1], np.zeros(count), line[:, 0], halves])
