"""Offers of different types compete under one cost."""

import numpy as np
import pytest

from aissr import AissrError, Settings
from aissr.engine.fit.direct.judging import Brief
from aissr.engine.fit.direct.pieces import explained
from aissr.engine.fit.kernels import KERNELS
from aissr.engine.fit.kernels.base import Kernel
from aissr.engine.fit.refine import Constraints, refine
from aissr.engine.fit.results import abstraction_of
from aissr.engine.meshes.poses import pose

from .common import PLACES, centres, free_block, in_order, prepared_table, restored, types


class Bounds(Kernel):
    """Offers the box around each patch, as a free form."""

    def __init__(self, price=1.0, swelling=1.0):
        self._price, self._swelling = price, swelling

    least_price = 0.0

    def propose(self, patch, price):
        low, high = patch.vertices.min(0), patch.vertices.max(0)
        size = self._swelling * (high - low) / 2
        yield free_block(tuple(size.tolist())), pose(np.eye(3), (low + high) / 2)

    def price(self, kind):
        return self._price


@pytest.fixture
def search(monkeypatch):
    def run(kernel, names, **settings):
        monkeypatch.setitem(KERNELS, "free-form", kernel)
        settings, prepared = Settings(proposals=False, **settings), prepared_table()
        found = explained(
            prepared.source, Brief(prepared.upright, ["free-form"], 1), 9, lambda: None
        )
        offers = Constraints(offers=abstraction_of(found.parts + found.offers))
        return restored(
            prepared, refine(prepared, settings, lambda done: None, None, names, offers)
        )

    return run


def test_a_kernel_alone_explains_the_loose_pieces_within_the_cap(search):
    result = search(Bounds(swelling=1.01), ["free-form"])
    assert types(result) == ["free-form"] * 5
    assert in_order(centres(result)) == pytest.approx(in_order(np.array(PLACES)), abs=0.01)
    assert len(result.relations) == 4
    assert len(search(Bounds(), ["free-form"], max_parts=4).parts) <= 4


@pytest.mark.parametrize(
    ("kernel", "winner"),
    [(Bounds(0.01), "free-form"), (Bounds(9), "superquadric"), (Bounds(0.01, 1.5), "superquadric")],
    ids=["cheap", "dear", "cheap but too large"],
)
def test_the_type_with_the_least_error_plus_price_wins(search, kernel, winner):
    result = search(kernel, ["superquadric", "free-form"])
    top = int(centres(result)[:, 2].argmax())
    assert len(result.parts) == 5 and types(result)[top] == winner
    assert all(top in joint.parts for joint in result.relations) and len(result.relations) == 4


def test_types_that_offer_nothing_are_refused(search):
    with pytest.raises(AissrError, match="no part"):
        search(Kernel(), ["free-form"])
