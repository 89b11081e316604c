"""Sources made ready for the fit, and parts placed in them by hand."""

from functools import cache

import numpy as np
import torch

from aissr.engine.fit.config import CostWeights
from aissr.engine.fit.mixed.layout import Layout
from aissr.engine.fit.mixed.typed import OPTIMISED, as_parts
from aissr.engine.fit.prepared import PreparedShape
from aissr.engine.fit.results import twins_of
from aissr.engine.meshes.poses import pose
from aissr.engine.methods.finish import normalised
from aissr.engine.prepare.source import clean
from aissr.engine.prepare.surface import outer_surface
from aissr.engine.primitives.free_form import FreeForm
from aissr.engine.primitives.superquadric import Superquadric
from aissr.engine.result.abstraction import Abstraction
from aissr.engine.result.part import Part

from ..shapes import table

CPU = torch.device("cpu")
TOP, LEG = (0.6, 0.4, 0.025), (0.035, 0.035, 0.35)  # the table's half-sizes
PLACES = [(0, 0, 0.725), *((x, y, 0.35) for x in (-0.52, 0.52) for y in (-0.32, 0.32))]


def prepare(mesh):
    source = clean(mesh.vertices, mesh.faces)
    return PreparedShape.of(source, outer_surface(source, 12_000), CPU)


@cache
def prepared_table():
    return prepare(table())


def block(size):
    return Superquadric(size, (0.01, 0.01))


def free_block(size):
    corners, quads = block(size).grid()
    return FreeForm(size, tuple(map(tuple, corners.tolist())), tuple(map(tuple, quads.tolist())))


def placed(kinds, rows, places):
    parts = [Part(k, pose(np.eye(3), np.array(at))) for k, at in zip(rows, places, strict=True)]
    return Abstraction(list(kinds), parts)


def table_of(top, leg, places=PLACES):
    """The top first, and then the legs."""
    return placed([top, leg], [0, *[1] * (len(places) - 1)], places)


def layout_of(prepared, result):
    """Parts that are given in the mesh's own coordinates."""
    own = prepared.to_own(normalised(result, prepared.source))
    kinds = twins_of(own, range(len(own.parts)))
    fixed = tuple(twins for twins in kinds if twins.kind.type not in OPTIMISED)
    return Layout(as_parts([twins for twins in kinds if twins not in fixed], CPU), fixed)


def target_of(prepared):
    return prepared.target(CostWeights())


def restored(prepared, result):
    """From the source's normalised frame to the mesh's own coordinates."""
    return result.transformed(pose(np.eye(3), prepared.source.centre), prepared.source.scale)


def centres(result):
    return np.array([part.matrix[:3, 3] for part in result.parts])


def in_order(points):
    return points[np.lexsort(np.round(points, 1).T)]


def types(result):
    return [result.kinds[part.kind].type for part in result.parts]


def pairs(joints):
    return sorted(tuple(sorted(joint.parts)) for joint in joints)
