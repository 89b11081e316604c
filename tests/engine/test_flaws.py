"""Flaws of parts that the tests place themselves, so that no method's quality matters."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import trimesh

import aissr
from aissr.engine import pipeline
from aissr.engine.methods.finish import judged
from aissr.engine.prepare.source import clean
from aissr.engine.prepare.surface import outer_surface

join = trimesh.util.concatenate


def box(size, at=(0, 0, 0)):
    return trimesh.creation.box(size).apply_translation(at)


def rod(radius, height, at=(0, 0, 0), sides=32):
    return trimesh.creation.cylinder(radius, height, sections=sides).apply_translation(at)


def inverted(mesh):
    return trimesh.Trimesh(mesh.vertices, mesh.faces[:, ::-1])


def sheet(x0, x1, y0, y1):
    corners = [(x0, y0, 0), (x1, y0, 0), (x1, y1, 0), (x0, y1, 0)]
    return trimesh.Trimesh(corners, [(0, 1, 2), (0, 2, 3)])


def table(length=0.7):
    legs = [box((0.06, 0.06, length), (x, y, length / 2)) for x in (-0.5, 0.5) for y in (-0.3, 0.3)]
    return [box((1.2, 0.8, 0.05), (0, 0, 0.725)), *legs]


def cloud(meshes, count=12_000, noise=0.002):
    points = trimesh.sample.sample_surface(join(meshes), count, seed=0)[0]
    return points + np.random.default_rng(0).normal(0, noise, points.shape)


def flaws(source, parts):
    if isinstance(source, list):
        source = clean(join(source).vertices, join(source).faces)
    else:
        source = clean(source, None)
    meshes = [((part.vertices - source.centre) / source.scale, part.faces) for part in parts]
    found = judged(meshes, source, outer_surface(source, pipeline.SAMPLES))[1]
    move = trimesh.transformations.translation_matrix(source.centre)
    return [flaw.transformed(move, source.scale) for flaw in found]


WALLS = [box((8, 0.2, 3), (0, 3, 1.5)), *(box((0.2, 6, 3), (x, 0, 1.5)) for x in (-4, 4))]
WALLS += [box((8, 6, 0.2), (0, 0, z)) for z in (0, 3)]
FRONT = [box((3.5, 0.2, 3), (x, -3, 1.5)) for x in (-2.25, 2.25)] + [box((1, 0.2, 1), (0, -3, 2.5))]
HOUSE, SHUT = WALLS + FRONT, [*WALLS, box((8, 0.2, 3), (0, -3, 1.5))]
CUBE, GROUND = box((1, 1, 1)), box((60, 60, 0.1), (0, 0, -0.05))
FENCE = [box((0.08, 0.02, 1), (x, 0, 0)) for x in np.linspace(-3, 3, 60)]
SLATS = [sheet(x, x + 0.04, 0, 0.7) for x in np.arange(12) * 0.06]
GLASS = [rod(0.04, 0.004), rod(0.003, 0.08, (0, 0, 0.04)), rod(0.04, 0.1, (0, 0, 0.13))]
KNOB = rod(0.015, 0.03, (0.2, 0, 0.515))
TUBE = trimesh.creation.annulus(0.01, 0.015, 1)
PLATES = [box((0.49, 1, 0.004), (x, 0.5, 0)) for x in (0.245, 0.755)]
FURNITURE = [*table(), box((1, 1, 1), (1.5, 1, 0.5))]
ROOM = [inverted(box((5, 4, 2.5), (0, 0, 1.25))), *FURNITURE]
SHELL = [box((5, 4, 0.02), (0, 0, z)) for z in (-0.01, 2.51)]
SHELL += [box((0.02, 4, 2.5), (s * 2.51, 0, 1.25)) for s in (-1, 1)]
SHELL += [box((5, 0.02, 2.5), (0, s * 2.01, 1.25)) for s in (-1, 1)]
SPARSE = np.vstack([cloud(table()[:1]), cloud(table()[1:], 150)])

# The source, the parts, and the worst flaw: its sort, and where it is, if that is one place.
FLAWED = {
    "door": (HOUSE, SHUT, "filled in", (0, -3, 1)),
    "door in a cloud": (cloud(HOUSE, 40_000), SHUT, "filled in", (0, -3, 1)),
    "bore": ([TUBE], [rod(0.015, 1)], "filled in", (0, 0, 0)),
    "narrowed bore": ([TUBE], [trimesh.creation.annulus(0.004, 0.015, 1)], "filled in", (0, 0, 0)),
    "slots in a sheet": (SLATS, [box((0.7, 0.7, 0.002), (0.35, 0.35, 0))], "filled in", None),
    "cavity": ([CUBE, inverted(box((0.8, 0.8, 0.8)))], [CUBE], "filled in", (0, 0, 0)),
    "furnished room": (ROOM, [box((5, 4, 2.5), (0, 0, 1.25))], "filled in", None),
    "fence": (FENCE, [box((6.08, 0.02, 1))], "filled in", (0, 0, 0)),
    "table on a floor": ([GROUND, *table()], [GROUND], "missing", (0, 0, 0.4)),
    "stem": (GLASS, GLASS[::2], "missing", (0, 0, 0.04)),
    "knob": ([CUBE, KNOB], [CUBE], "missing", (0.2, 0, 0.52)),
    "sparse legs": (SPARSE, table()[:1], "missing", None),
    "hole in a sheet": ([sheet(0, 1, 0, 1)], PLATES, "missing", None),
    "thin rod": ([rod(0.0075, 6)], [rod(0.0037, 6)], "missing", (0, 0, 0)),
    "thin cable": ([rod(0.005, 100)], [rod(0.0025, 100)], "missing", (0, 0, 0)),
    "lump": ([CUBE], [CUBE, box((0.2, 0.2, 0.2), (0, 0, 0.6))], "added", (0, 0, 0.6)),
    "short legs": (table(), table(0.694), "disconnected", None),
}

SCREWS = [rod(0.006, 0.003, (x, 0.3, 0.5015)) for x in (-0.4, 0, 0.4)]
PLANKS = [box((0.198, 1, 0.03), (x, 0, 0)) for x in np.arange(-2, 3) * 0.2]
BEVELLED = join([box(np.roll((1, 0.98, 0.98), turn)) for turn in range(3)]).convex_hull
APART = [box((1, 1, 0.1)), box((0.1, 0.1, 0.5), (0, 0, 0.32))]
STRAYS = np.random.default_rng(0).uniform((-0.6, -0.4, 0), (0.6, 0.4, 0.75), (20, 3))
FAITHFUL = {
    "house": (HOUSE, HOUSE),
    "fence": (FENCE, FENCE),
    "tube": ([TUBE], [trimesh.creation.annulus(0.01, 0.015, 1, sections=12)]),
    "furnished room": (ROOM, SHELL + FURNITURE),
    "table on a floor": ([GROUND, *table()], [GROUND, *table()]),
    "cracks": (PLANKS, [box((1, 1, 0.03))]),
    "inner faces": ([CUBE, box((0.5, 0.5, 0.5)), sheet(-0.4, 0.4, -0.4, 0.4)], [CUBE]),
    "inside out": ([inverted(part) for part in table(0.72)], table()),
    "one piece inside out": ([inverted(table()[0]), *table(0.72)[1:]], table()),
    "no bottom": ([CUBE.submesh([CUBE.face_normals[:, 2] > -0.5])[0]], [CUBE]),
    "covered sheet": ([sheet(0, 1, 0, 1)], [box((0.99, 0.99, 0.004), (0.5, 0.5, 0.003))]),
    "facets": ([rod(0.02, 1, sides=6)], [rod(0.019, 1)]),
    "bevels": ([BEVELLED], [CUBE]),
    "screws and a label": ([CUBE, *SCREWS, box((0.3, 0.2, 0.002), (0, 0, 0.501))], [CUBE]),
    "apart in the source too": (APART, APART),
    "noise and strays": (np.vstack([cloud(table(), noise=0.004), STRAYS]), table()),
}


@pytest.mark.parametrize("name", FLAWED)
def test_a_flaw_is_found_where_it_is(name):
    source, parts, sort, place = FLAWED[name]
    found = flaws(source, parts)
    assert {flaw.sort for flaw in found} == {sort}
    assert [flaw.size for flaw in found] == sorted((flaw.size for flaw in found), reverse=True)
    if place:
        assert len(found) == 1
        assert np.linalg.norm(np.subtract(found[0].position, place)) < found[0].size / 3


@pytest.mark.parametrize("name", FAITHFUL)
def test_a_faithful_result_has_none(name):
    assert flaws(*FAITHFUL[name]) == []


def test_each_short_leg_is_one_gap_of_its_size():
    assert [flaw.size for flaw in flaws(table(), table(0.694))] == pytest.approx([0.006] * 4, 0.01)


def test_a_run_and_a_refit_give_flaws_in_the_inputs_coordinates():
    pair = join([CUBE, box((0.2, 0.2, 0.2), (3, 0, 0))]).apply_translation((100, 0, 0))
    start = aissr.abstract(CUBE.vertices + np.array([100, 0, 0]), CUBE.faces, method="cuboids")
    assert start.flaws == []
    (flaw,) = pipeline.refit(pair.vertices, pair.faces, start, aissr.Settings(device="cpu")).flaws
    assert flaw.sort == "missing"
    assert flaw.position == pytest.approx((103, 0, 0), abs=0.05)
    assert flaw.size == pytest.approx(0.33, abs=0.05)


def test_the_benchmark_sees_the_filled_door():
    measure = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/sight.py"))["sight_errors"]
    assert measure(join(HOUSE), SHUT)["blocked"] > 0.05
    assert measure(join(HOUSE), HOUSE) == {"blocked": 0, "lost": 0}
