"""A kernel's proposal that is no shape is passed over."""

import numpy as np

import aissr
from aissr.engine.fit.kernels import KERNELS
from aissr.engine.primitives.extrusion import Extrusion

from ..modelled import MODELLED, mesh_of


def test_an_outline_that_encloses_nothing_does_not_end_the_run(monkeypatch):
    line = ((-0.3, 0, 0), (0.3, 0, 0))
    sliver = Extrusion((0.3, 0.3, 0.3), (line,), (0.3, 0.3, 0.3))
    monkeypatch.setattr(
        KERNELS["extrusion"], "propose", lambda patch, price: [(sliver, np.eye(4))] * 2
    )
    mesh = mesh_of(MODELLED["bracket"][0])
    result = aissr.abstract(mesh.vertices, mesh.faces, max_parts=2)
    assert result.parts and sliver.curves not in [getattr(k, "curves", ()) for k in result.kinds]
