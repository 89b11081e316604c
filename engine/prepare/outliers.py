"""Far points that are no part of a shape, such as a scanner's row of zeros or a mesh's spike.

One of them would set the scale, and leave the shape a speck. A long thin feature is told from
them by having more than one point at its far end, or by being a regular cone.
"""

from collections.abc import Iterator

import numpy as np

SAMPLE = 20_000
FAR = 2  # diagonals of all the rest, by which an outlier lies outside of it
FEW = 4  # points, fewer than which make no surface
COARSE_MESH = 20_000  # triangles. In a finer mesh, the middle of a hole is near enough.
REGULAR = 0.05  # how far a modelled cone may lean, or its base be out of round


def sample_distinct(points: np.ndarray) -> np.ndarray:
    """Some of the finite points, each once: a scan's missing returns may be most of its rows."""
    if len(points) > SAMPLE:
        points = points[np.random.default_rng(0).integers(len(points), size=SAMPLE)]
    return np.unique(points[np.isfinite(points).all(1)], axis=0).astype(float)


def without_outliers(
    points: np.ndarray, triangles: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The points with each outlier made NaN or put back into its mesh, and the outliers (N, 3)."""
    if not (outliers := _find(points, triangles)).any():
        return points, points[:0]
    mended = np.where(outliers[:, None], np.nan, points)
    if triangles is not None:
        rest = triangles[~outliers[triangles].any(1)]
        body = len(sample_distinct(points[np.unique(rest)]))
        corners = points[rest if len(rest) <= COARSE_MESH else rest[:0]]
        for tip, edges in _spikes(points, triangles, outliers):
            base = np.unique(edges.reshape(-1, 3), axis=0)
            if len(base) >= 3 and (body <= len(base) + 1 or _is_cone(points[tip[0]], base)):
                mended[tip], outliers[tip] = points[tip], False
            else:
                mended[tip] = _home(edges, corners)
    return mended, np.unique(points[outliers], axis=0)


def _find(points: np.ndarray, triangles: np.ndarray | None) -> np.ndarray:
    """(V,) bool. With triangles, only the points that they use count."""
    counted = np.isfinite(points).all(1)
    if triangles is not None:
        triangles = triangles if counted.all() else triangles[counted[triangles].all(1)]
        counted = np.zeros_like(counted)
        counted[triangles] = True
    outliers = np.zeros_like(counted)
    own = points if counted.all() else points[counted]
    if len(sample := sample_distinct(own)) < FEW:
        return outliers
    centre = np.median(sample, axis=0)
    radius = np.quantile(abs(sample - centre).max(1), 0.75, method="lower")
    reach = (1 + FAR) * radius
    remote = counted & ((points < centre - reach) | (points > centre + reach)).any(1)
    if not remote.any():
        return outliers
    with np.errstate(over="ignore"):
        if triangles is None:
            outliers[remote] = _lonely((points[remote] - centre) / radius)
        else:
            outliers = _tips(points, triangles[remote[triangles].any(1)], remote)
        rest = points[counted & ~outliers].astype(float)
        low, high = rest.min(0), rest.max(0)
        suspects = np.flatnonzero(outliers)
        gaps = np.maximum(low - points[suspects], points[suspects] - high).clip(0)
        outliers[suspects] = np.linalg.norm(gaps, axis=1) > FAR * np.linalg.norm(high - low)
    return outliers


def _lonely(points: np.ndarray) -> np.ndarray:
    """(N,) whether a point has few others in its unit cell."""
    distinct, each = np.unique(points, axis=0, return_inverse=True)
    cells = np.unique(np.floor(distinct), axis=0, return_inverse=True)[1].ravel()
    return (np.bincount(cells) < FEW)[cells][each.ravel()]


def _tips(points: np.ndarray, triangles: np.ndarray, remote: np.ndarray) -> np.ndarray:
    """(V,) the remote points that no edge joins to another remote place."""
    tips = remote.copy()
    for start, end in zip(triangles.T, np.roll(triangles.T, 1, axis=0), strict=True):
        joined = remote[start] & remote[end]
        start, end = start[joined], end[joined]
        apart = (points[start] != points[end]).any(1)
        tips[start[apart]] = tips[end[apart]] = False
    return tips


def _spikes(
    points: np.ndarray, triangles: np.ndarray, tips: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each place that tips lie at: their indices, and the bases (N, 2, 3) of its needles."""
    indices = np.flatnonzero(tips)
    owners = np.full(len(points), -1)
    owners[indices] = np.unique(points[indices], axis=0, return_inverse=True)[1].ravel()
    needles = triangles[tips[triangles].any(1)]
    needles = np.take_along_axis(needles, owners[needles].argsort(1), 1)  # the tip comes last
    needles = needles[owners[needles[:, 2]].argsort()]
    for own in np.split(needles, np.flatnonzero(np.diff(owners[needles[:, 2]])) + 1):
        yield np.unique(own[tips[own]]), points[own[~tips[own[:, 1]], :2]].astype(float)


def _home(edges: np.ndarray, corners: np.ndarray) -> np.ndarray | float:
    """Where a tip belongs, from the edges (N, 2, 3) of its hole and the other triangles.

    That is the corner which completes several parallelograms, as on a box, or else the middle.
    """
    rim, counts = np.unique(edges.reshape(-1, 3), axis=0, return_counts=True)
    if len(rim) < 3 or (counts != 2).any():  # the needles were extra, and leave no hole
        return np.nan
    on_rim = (corners[:, :, None] == rim).all(3).any(2)
    near = corners[on_rim.sum(1) > 0]
    beside = on_rim.sum(1) == 2
    guesses = [*(corners[beside] * np.where(on_rim[beside], 1, -1)[..., None]).sum(1)]
    guesses += [edges[(edges == at).all(2).any(1)].sum((0, 1)) - 3 * at for at in rim]
    others = np.concatenate([guesses, near.reshape(-1, 3)])
    same = abs(np.array(guesses)[:, None] - others).max(2) < 1e-3 * np.ptp(rim, axis=0).max()
    votes = same.sum(1) * ~same[:, len(guesses) :].any(1)
    return guesses[votes.argmax()] if votes.max() > 1 else rim.mean(0)


def _is_cone(tip: np.ndarray, base: np.ndarray) -> bool:
    """Whether the tip stands square over a round base (N, 3)."""
    spokes, axis = base - base.mean(0), tip - base.mean(0)
    radii = np.linalg.norm(spokes, axis=1)
    axis /= abs(axis).max()
    lean = abs(spokes @ axis).max() / np.linalg.norm(axis)
    return bool(max(lean, np.ptp(radii)) < REGULAR * radii.mean())
