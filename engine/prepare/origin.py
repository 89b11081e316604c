"""Survey coordinates: the origin near which a far shape keeps its precision as float32."""

import numpy as np

from .outliers import sample_distinct

FAR = 1000  # times its size: from here on, rounding moves a shape by 1e-4 of that
SURVEY = 1e5  # from here on, rounding loses millimetres, however large the shape is
COARSE = 1e-3  # of its size: rounding to larger steps spoils a shape


def local_origin(points: np.ndarray) -> np.ndarray:
    """(3,) round numbers near points (N, 3) that lie far out, and zeros for all others."""
    if not len(sample := sample_distinct(points)):
        return np.zeros(3)
    low, centre, high = np.quantile(sample, (0.05, 0.5, 0.95), axis=0, method="nearest")
    size, distance = (high - low).max(), abs(centre).max()
    if distance <= min(FAR * size, max(SURVEY, 10 * size)) or distance > 1e24:
        return np.zeros(3)
    unit = 10.0 ** np.round(np.log10(size or distance / 1e7))
    return (np.round(centre / unit) * unit + 0.0).astype(np.float32).astype(float)


def single_unless_far(points: np.ndarray) -> np.ndarray:
    """As Blender reads them, so that a batch and the button agree, where that loses nothing."""
    if points.dtype == np.float32 or local_origin(points).any():
        return points
    with np.errstate(over="ignore"):
        return points.astype(np.float32)


def coarse_step(points: np.ndarray, size: float) -> float:
    """The step of float32 at the points (N, 3), if it is too coarse for that size, or else 0."""
    step = float(np.spacing(np.float32(abs(points).max())))
    return step if step > COARSE * size else 0.0
