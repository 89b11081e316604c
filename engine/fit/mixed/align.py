"""Gauss-Newton steps for twins of any type, on their poses and on the sliders that they declare."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from ...meshes import triangles
from ...meshes.poses import pose
from ...prepare.surface import Surface
from ...primitives.base import Primitive
from ...primitives.sliders import BEND, TAPER
from ..config import SOLVER
from ..kernels.base import Kernel
from .layout import gradients
from .twins import Twins

STEP = 1e-3  # of finite differences, as a share of a slider's value unless that has a sign


def aligned(
    twins: Twins, samples: np.ndarray, surface: Surface, robust_scales: Sequence[float]
) -> Twins:
    """Fitted to these samples (N,) of the surface, and kept from sticking out of it.

    A slider that is at zero stays there. A part that is far from its place would shrink onto
    something else if its size were free early, and one that was resized needs just that. So both
    are tried, and the twins stay as they are if neither is better.
    """
    tries = [twins]
    for sizing_scale in (0, SOLVER.sizing_scale):
        tried = twins
        for scale in robust_scales:
            numbers = [
                (field, place)
                for field, place in _numbers(tried.kind)
                if scale <= SOLVER.reshaping_scale or (scale <= sizing_scale and field == "size")
            ]
            for _ in range(SOLVER.steps_per_sampling):
                rows = np.concatenate([samples, _overhung(tried, surface)[0]])
                tried = _stepped(tried, surface.points[rows], surface.normals[rows], scale, numbers)
        tries.append(tried)
    return min(tries, key=lambda tried: mismatch([tried], samples, surface))


def mismatch(kinds: Sequence[Twins], samples: np.ndarray, surface: Surface) -> float:
    """The mean distance from these samples (N,) to the parts' meshes, which are what users get,
    and from what sticks out of the surface to that."""
    points, far = surface.points[samples], SOLVER.mismatch_cap
    missed = np.full(len(points), far)
    for twins in kinds:
        parts, rows = np.nonzero(abs(twins.distances(points, far)) < far)
        if len(rows):
            distances = Kernel[Primitive]().distances(twins.kind, twins.local(parts, points[rows]))
            np.minimum.at(missed, rows, abs(distances))
    areas = [triangles.areas(twins.corners).sum() * len(twins) for twins in kinds]
    overhangs = [_overhung(twins, surface)[1].clip(0, far).mean() for twins in kinds]
    return float(missed.mean() + np.average(overhangs, weights=areas))


def polished(
    twins: Twins,
    points: np.ndarray,
    normals: np.ndarray,
    robust_scales: Sequence[float],
    deformed: bool,
) -> Twins:
    """One step at each scale, for parts that already lie near these points (N, 3).

    With `deformed`, a taper and a bend may appear.
    """
    new = [
        (s.field, i) for s in (TAPER, BEND) if deformed and s in twins.kind.sliders for i in (0, 1)
    ]
    for scale in robust_scales:
        twins = _stepped(
            twins, points, normals, scale, [*dict.fromkeys(_numbers(twins.kind) + new)]
        )
    return twins


def _overhung(twins: Twins, surface: Surface) -> tuple[np.ndarray, np.ndarray]:
    """The surface's nearest samples to where the parts stick out of it, and by how much they do
    at even places all over them."""
    own = twins.placed(triangles.spread(twins.corners, SOLVER.offer_samples)[0]).reshape(-1, 3)
    nearest = surface.tree.query(own)[1]
    heights = np.einsum("ni,ni->n", own - surface.points[nearest], surface.normals[nearest])
    return nearest[heights > surface.holes], heights


def _numbers(kind: Primitive) -> list[tuple[str, int]]:
    """Each slider's field, and the place in it."""
    sliders = (slider for slider in kind.sliders if slider.unit not in ("count", "switch"))
    values = ((s, np.ravel(getattr(kind, s.field))) for s in sliders)
    free = ((s.field, np.flatnonzero(v * (v > s.low) * (v < s.high))) for s, v in values)
    return [(field, place) for field, places in free for place in places.tolist()]


def _changed(kind: Primitive, numbers: list[tuple[str, int]], shares: np.ndarray) -> Primitive:
    for (field, place), share in zip(numbers, shares, strict=True):
        slider = next(slider for slider in kind.sliders if slider.field == field)
        values = np.array(getattr(kind, field))
        values.flat[place] += share * (1 if slider.low < 0 else values.flat[place])
        kind = replace(kind, **{field: values.clip(slider.low, slider.high).tolist()})
    return kind


def _stepped(
    twins: Twins,
    points: np.ndarray,
    outward: np.ndarray,
    scale: float,
    numbers: list[tuple[str, int]],
) -> Twins:
    owner = abs(twins.distances(points)).argmin(0) if len(twins) > 1 else np.zeros(len(points), int)
    residuals, normals = gradients(twins, owner, points)
    centres, local = twins.matrices[:, :3, 3], twins.local(owner, points)
    poses = np.zeros((len(points), len(twins), 6))
    poses[np.arange(len(points)), owner] = -np.hstack(
        [normals, np.cross(points - centres[owner], normals)]
    )
    trials = (replace(twins, kind=_changed(twins.kind, [n], np.array([STEP]))) for n in numbers)
    shapes = [(trial.local_distances(local) - residuals) / STEP for trial in trials]
    jacobian = np.column_stack([poses.reshape(len(points), -1), *shapes])

    # A face must not settle on one that looks the other way, or a part ends up beside its place.
    alike = np.einsum("ni,ni->n", normals, outward) > -0.5
    weighted = jacobian.T * alike / (1 + (residuals / scale) ** 2) ** 2
    hessian = weighted @ jacobian
    hessian += np.diag(SOLVER.marquardt * hessian.diagonal() + 1e-6 * len(points))
    step = -np.linalg.solve(hessian, weighted @ residuals)
    shifts, turns = step[: 6 * len(twins)].reshape(-1, 2, 3).swapaxes(0, 1)
    axes = Rotation.from_rotvec(turns).as_matrix() @ twins.matrices[:, :3, :3]
    kind = _changed(twins.kind, numbers, step[6 * len(twins) :].clip(-0.3, 0.3))
    return Twins(kind, pose(axes, centres + shifts))
