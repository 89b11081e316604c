"""The parts that the kernels propose for a patch, and the best of them for their price."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.spatial import QhullError

from ...errors import AissrError
from ...meshes.poses import to_world
from ...meshes.triangles import triangulate
from ...prepare.patch import MeshPatch, Patch
from ...prepare.rays import Occluder
from ..kernels import KERNELS
from ..kernels.base import Kernel, Placed
from ..mixed.align import polished
from ..mixed.twins import Twins
from .config import DIRECT
from .judging import Brief, Fit


class Candidates(NamedTuple):
    best: list[Fit]  # of each type that was worth trying, with the cheapest first
    others: list[Fit]

    def hosts(self) -> Iterator[Fit]:
        """The sound ones, which could be peeled off the patch. No two cover the same share."""
        covers: list[float] = []
        for fit in sorted(self.best + self.others, key=lambda fit: fit.glance / 0.75 + fit.price):
            if fit.glance > 0.75 * DIRECT.truncation * fit.patch.scale * (1 - DIRECT.least_cover):
                continue
            if all(abs(fit.cover - cover) > 0.04 for cover in covers) and fit.sound:
                covers.append(fit.cover)
                yield _simplest(fit)


def candidates(patch: Patch, brief: Brief) -> Candidates:
    fits: list[Fit] = []
    others: list[Fit] = []
    price = brief.price(patch)
    for kernel in (KERNELS[type] for type in KERNELS if type in brief.types):
        cheaper = (fit for fit in fits if fit.cost < kernel.least_price * price)
        if any(fit.encloses and not fit.fills for fit in cheaper):
            continue
        best: Fit | None = None
        for kind, matrix in _proposals(kernel, patch, price):
            others.append(fit := Fit(Twins(kind, matrix[None]), patch, brief))
            best = fit if not best or fit.beats(best) else best
            if (
                best.missed < DIRECT.exact * best.price
                and best.error < DIRECT.exact * best.price
                and not best.fills
            ):
                break
        if best and best.cover > DIRECT.rough_cover and best.fills:
            whole = (f for f in others if f.part.kind.type == best.part.kind.type)
            open_ones = (
                fit for fit in sorted(whole, key=lambda fit: -fit.cover) if fit.near_enough
            )
            best = next(open_ones, best)
        fits += [best] if best and best.valid else []
    fits.sort(key=lambda fit: fit.cost)
    fits[:2] = [_polished(fit, fits[0].cost) for fit in fits[:2]]
    return Candidates(sorted(fits, key=lambda fit: fit.cost), others)


def _proposals(kernel: Kernel, patch: Patch, price: float) -> Iterator[Placed]:
    """They end where a flat or tiny patch gives the kernel something that is no part."""
    with suppress(AissrError, np.linalg.LinAlgError, QhullError):
        yield from kernel.propose(patch, price)


def _polished(fit: Fit, best_cost: float) -> Fit:
    """With its pose and sliders fitted, if it is not exact and might then be the best."""
    rough = np.median(abs(fit.misses)) > DIRECT.polish_from * fit.patch.scale + fit.patch.noise
    if not rough or fit.cover < 0.5 or fit.price + fit.missed / 2 > best_cost:
        return fit
    rows = np.flatnonzero(abs(fit.misses) < 2 * fit.far)[: DIRECT.polish_points]
    points, normals = fit.patch.samples[:2]
    scales, tried = [fit.far / 2, fit.far / 3, fit.far / 4], [fit]
    for deformed in (False, True):
        try:
            part = polished(tried[-1].part, points[rows], normals[rows], scales, deformed)
        except AissrError:  # a step gave no shape
            break
        tried.append(Fit(part, fit.patch, fit.brief))
        if (
            np.quantile(abs(tried[-1].misses), 0.75) < fit.near / 2
            or part.price < DIRECT.plain_price - 1
        ):
            break
    return min(tried, key=lambda fit: fit.cost)


def _simplest(fit: Fit) -> Fit:
    """A cheaper part of the same form, if there is one. Kernels that cannot pick their part out
    of a patch get their turn here: a box that was found as an extrusion is a box."""
    if fit.part.price > DIRECT.plain_price:
        return fit
    vertices, faces = fit.part.kind.mesh()
    vertices, faces = to_world(fit.part.matrices[0], vertices), triangulate(faces)
    alone = MeshPatch(vertices, faces, Occluder(vertices, faces), np.arange(len(faces)))
    cheaper = (
        k
        for type, k in KERNELS.items()
        if type in fit.brief.types and k.least_price + 1 < fit.part.price
    )
    for kind, matrix in (
        each for k in cheaper for each in _proposals(k, alone, fit.brief.price(alone))
    ):
        other = Fit(Twins(kind, matrix[None]), fit.patch, fit.brief)
        if other.cost < fit.cost and other.sound:
            return other
    return fit
