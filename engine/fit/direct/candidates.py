"""The parts that the kernels propose for a patch, and the best of them for their price."""

import numpy as np

from ...meshes.poses import to_world
from ...meshes.triangles import triangulate
from ...prepare.patch import MeshPatch, Patch
from ...prepare.rays import Occluder
from ..kernels import KERNELS
from ..mixed.align import polished
from ..mixed.twins import Twins
from .config import DIRECT
from .judging import Brief, Fit


def best_fits(patch: Patch, brief: Brief) -> list[Fit]:
    """The best of each type that was worth trying, and the best sound one, cheapest first."""
    fits: list[Fit] = []
    others: list[Fit] = []
    price = brief.price(patch)
    for kernel in (KERNELS[type] for type in KERNELS if type in brief.types):
        if any(fit.cost < kernel.least_price * price and not fit.fills for fit in fits):
            continue
        best: Fit | None = None
        for kind, matrix in kernel.propose(patch, price):
            others.append(fit := Fit(Twins(kind, matrix[None]), patch, brief))
            if not best or (fit.missed + fit.price < best.cost and fit.cost < best.cost):
                best = fit
            if best.error < DIRECT.exact * best.price:
                break
        fits += [best] if best else []
    fits.sort(key=lambda fit: fit.cost)
    fits[:2] = [_polished(fit, fits[0].cost) for fit in fits[:2]]
    if fits and not (fits[0].sound or fits[0].near_enough):
        sound = next((fit for fit in sorted(others, key=lambda fit: fit.missed) if fit.sound), None)
        fits += [sound] if sound and sound not in fits else []
    return sorted(fits, key=lambda fit: fit.cost)


def _polished(fit: Fit, best_cost: float) -> Fit:
    """With its pose and sliders fitted, if it is not exact and might then be the best."""
    rough = np.median(abs(fit.misses)) > DIRECT.polish_from * fit.patch.scale + fit.patch.noise
    if not rough or fit.cover < 0.5 or fit.price + fit.missed / 2 > best_cost:
        return fit
    rows = np.flatnonzero(abs(fit.misses) < 2 * fit.far)[: DIRECT.polish_points]
    points, normals = fit.patch.samples[:2]
    part = polished(fit.part, points[rows], normals[rows], [fit.far / 2, fit.far / 3, fit.far / 4])
    return min(fit, Fit(part, fit.patch, fit.brief), key=lambda fit: fit.cost)


def simplest(fit: Fit) -> Fit:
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
        each for k in cheaper for each in k.propose(alone, fit.brief.price(alone))
    ):
        other = Fit(Twins(kind, matrix[None]), fit.patch, fit.brief)
        if other.cost < fit.cost and other.sound:
            return other
    return fit
