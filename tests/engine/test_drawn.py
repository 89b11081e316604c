"""The meshes, convex pieces and control points of lathes, extrusions and sweeps."""

import json
from contextlib import suppress
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest
import trimesh

from aissr.engine.colliders.mjcf import mjcf
from aissr.engine.errors import AissrError
from aissr.engine.meshes.triangles import is_closed, spread, triangulate
from aissr.engine.primitives.drawn import WALL
from aissr.engine.primitives.extrusion import Extrusion
from aissr.engine.primitives.lathe import Lathe
from aissr.engine.primitives.superquadric import Superquadric
from aissr.engine.primitives.sweep import Sweep
from aissr.engine.result.abstraction import Abstraction, Part

from .test_colliders import assert_valid, body_of, depth


def circle(radius):
    return np.array([(radius, 0, 0), (0, radius, 1), (-radius, 0, 0), (0, -radius, 1)])


SQUARE = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
MUG = [(0.04, 0), (0.04, 0.1), (0.036, 0.1), (0.036, 0.006)]
KINDS = {
    "bowl": Lathe.example(),
    "mug": Lathe.of([np.insert(MUG, 2, 0, axis=1)])[0],
    "float": Lathe.of([np.array([(0, -r, 0), (r, 0, 1), (0, r, 0)]) for r in (1, 0.8)])[0],
    "torus": Lathe.of([circle(0.1) + np.array([0.4, 0, 0])], closed=True)[0],
    "bracket": Extrusion.example(),
    "block": Extrusion.of([0.04 * SQUARE, circle(0.0105)], 0.04)[0],
    "sheet": Extrusion.of([circle(0.3)[:3]], 1, closed=False, wall=0.03)[0],
    "handle": Sweep.example(),
    "pipe": replace(Sweep.example(), wall=0.01),
    "hoop": Sweep.of(np.insert(circle(0.5), [2, 2], (0, 0.05), axis=1), closed=True)[0],
}


def diagonal(kind):
    return 2 * np.linalg.norm(kind.size)


def distances(kind, points):
    return import_module(f"aissr.engine.fit.kernels.{kind.type}").KERNEL.distances(kind, points)


def corners(kind):
    vertices, faces = kind.mesh()
    return vertices[triangulate(faces)]


def assert_solid(kind):
    assert is_closed(kind.grid()[1]) and np.linalg.det(corners(kind)).sum() > 0, kind


def shuffled(kind, random):
    """With about half of its sliders moved, and no more bend than folds it."""
    thin = 0.2 * min(kind.size)
    values = {
        "size": kind.size * random.uniform(0.8, 1.25, 3),
        "taper": random.uniform(-0.3, 0.3, 2),
        "bend": random.uniform(-0.4, 0.4, 2) * kind.size[2] / max(kind.size),
        "strap": random.uniform(0.07, 0.15),
        "resolution": random.integers(6, 14),
        "sides": random.integers(3, 10),
        "corners": random.choice([0, random.uniform()]),
        "section": random.uniform(0.6, 1.2, 2),
        "roll": random.uniform(-3, 3),
        **{name: random.uniform(0.1, 1) * thin for name in ("wall", "bevel", "stretch")},
    }
    for slider in (slider for slider in kind.sliders if random.random() < 0.5):
        kind = kind.adjusted(slider, values[slider.field])
    return replace(kind, bevel=kind.rim) if isinstance(kind, Extrusion) else kind


@pytest.mark.parametrize("name", KINDS)
def test_any_sliders_give_a_closed_outward_mesh_on_the_kernels_surface(name):
    random = np.random.default_rng(0)
    for _ in range(8):
        assert_solid(kind := shuffled(KINDS[name], random))
        misses = abs(distances(kind, spread(corners(kind), 300)[0])) / diagonal(kind)
        assert np.quantile(misses, 0.98) < (0.015 if any(kind.taper) else 0.006), kind  # it twists
        uvs = kind.uvs(kind.mesh()[0])
        assert uvs.min() >= 0 and uvs.max() <= 1


@pytest.mark.parametrize(
    "fields", [{"bevel": 0.04}, {"bevel": 9}, {"wall": 0.04, "bevel": 0.02, "bend": (0.9, 0)}]
)
def test_a_bevel_stops_where_rims_would_meet(fields):
    assert_solid(kind := replace(Extrusion.example(), **fields))
    assert trimesh.Trimesh(*kind.mesh(), process=False).is_watertight
    assert abs(distances(kind, corners(kind).mean(1))).max() < 0.02


@pytest.mark.parametrize("name", KINDS)
def test_the_size_follows_the_wall(name):
    kind = KINDS[name].adjusted(WALL, 0.3 * min(KINDS[name].size))
    assert np.ptp(kind.mesh()[0], axis=0) == pytest.approx(2 * np.array(kind.size), rel=0.01)


@pytest.mark.parametrize("bent", [False, True])
@pytest.mark.parametrize("name", KINDS)
def test_colliders_are_few_and_follow_the_part(name, bent):
    kind = KINDS[name]
    if bent:
        kind = replace(kind, taper=(0.2, 0.2), bend=(0.6 * kind.size[2] / max(kind.size), 0))
    assert_valid(body := body_of(kind))
    assert len(body.colliders) <= (100 if bent else 64)
    assert depth(body, spread(corners(kind), 500)[0]).max() < 0.01 * diagonal(kind)
    hulls = np.concatenate([c.vertices[c.convex.triangles] for c in body.colliders])
    assert distances(kind, spread(hulls, 1000)[0]).max() < 0.025 * diagonal(kind)


def dropped(kind, thing, height):
    """Where the thing is a second after it is let go above the part."""
    mujoco = pytest.importorskip("mujoco")
    fixed = mjcf("a", [body_of(kind)]).decode()
    start = fixed.index("<freejoint")
    fixed = fixed[:start] + fixed[fixed.index(">", start) + 1 :]
    free = f'<body pos="0 0 {height}"><freejoint/><geom {thing}/></body></worldbody>'
    model = mujoco.MjModel.from_xml_string(fixed.replace("</worldbody>", free))
    model.opt.timestep = 0.001
    mujoco.mj_step(model, data := mujoco.MjData(model), 1000)
    return data.qpos[2]


def test_a_ball_stays_in_a_mug_or_a_bowl_and_a_peg_drops_through_its_hole():
    assert dropped(KINDS["mug"], 'size="0.033"', 0.09) == pytest.approx(-0.011, abs=0.002)
    assert dropped(KINDS["bowl"], 'size="0.1"', 0.2) == pytest.approx(-0.085, abs=0.02)
    assert dropped(KINDS["block"], 'type="cylinder" size="0.01 0.03"', 0.055) < -1
    assert dropped(KINDS["block"], 'type="cylinder" size="0.012 0.03"', 0.055) > 0.04


@pytest.mark.parametrize("name", KINDS)
def test_adding_a_point_keeps_the_shape(name):
    sketch = KINDS[name].sketch()
    for point in range(len(sketch) - (not sketch.kind.closed)):
        kind, new = sketch.added(point)
        assert not kind.sketch().arcs[new] and len(kind.sketch()) > len(sketch)
        assert abs(distances(sketch.kind, kind.mesh()[0])).max() < 0.003 * diagonal(kind)


@pytest.mark.parametrize("name", KINDS)
def test_any_edit_gives_a_solid_or_an_error(name):
    random, kind, made = np.random.default_rng(0), KINDS[name], 0
    for _ in range(30):
        sketch = kind.sketch()
        point = random.integers(len(sketch))
        target = sketch.points[point] + random.normal(0, 0.15 * diagonal(kind), 3)
        edit, *values = [
            (sketch.moved, target),
            (sketch.moved, target, random.normal(size=3)),
            (sketch.with_arc, not sketch.arcs[point]),
            (sketch.with_radius, random.uniform(-0.01, 0.05)),
            (sketch.removed,),
            (sketch.added,),
        ][random.integers(6)]
        try:
            found = edit(point, *values)
        except AissrError:
            continue
        kind, made = (found[0] if isinstance(found, tuple) else found).reframed()[0], made + 1
        assert is_closed(kind.grid()[1]) and np.isfinite(kind.mesh()[0]).all()
    assert made > 10 and Superquadric.example().sketch() is None


@pytest.mark.parametrize("name", ["mug", "bracket", "handle"])
def test_a_point_of_a_bent_part_goes_under_the_pointer(name):
    sketch = replace(KINDS[name], taper=(0.3, 0.2), bend=(0.4, 0.2)).sketch()
    target, sight = sketch.points[1] + 0.02 * diagonal(sketch.kind), np.array([2, 2, 1]) / 3
    miss = sketch.moved(1, target, sight).sketch().points[1] - target
    assert np.cross(miss, sight) == pytest.approx(0, abs=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("cls", [Lathe, Extrusion, Sweep])
def test_degenerate_curves_give_a_mesh_or_an_error(cls):
    random = np.random.default_rng(0)
    for _ in range(25):
        rows = random.integers(-1, 3, (random.integers(2, 6), cls.columns)).astype(float)
        rows[:, 3:], rows[:, -1] = 0.2, random.integers(2, size=len(rows))
        with suppress(AissrError):
            closed, wall = bool(random.integers(2)), random.choice([0, 0.1])
            kind = cls((1, 1, 1), (rows,), (2, 2, 2), closed, wall, resolution=3)
            assert np.isfinite(kind.mesh()[0]).all() and kind.sketch().lines()


ZIGZAG = [[[1 + i / 999, (-1) ** i, 0] for i in range(999)]]


@pytest.mark.parametrize(
    ("name", "fields", "words"),
    [
        ("mug", {"curves": []}, "two or more rows"),
        ("mug", {"curves": "round"}, "must be a list"),
        ("mug", {"curves": [[[0, 0, 0], [1, 1]]]}, "equal length"),
        ("mug", {"curves": [[[0, 0, 0], [1, None, 0]]]}, "finite"),
        ("mug", {"curves": [[[0, 0, 0], [1, 1, 2]]]}, "0 or 1"),
        ("mug", {"curves": [[[0, 0, 0], [0, 1, 0]]]}, "enclose nothing"),
        ("mug", {"curves": [[[-1, 0, 0], [-1, 1, 0]]]}, "enclose nothing"),
        ("mug", {"curves": ZIGZAG * 2}, "at most 1000"),
        ("mug", {"curves": ZIGZAG, "resolution": 64, "bend": [3, 0]}, "lower its resolution"),
        ("bowl", {"extent": [1e-30] * 3}, "beyond its extent"),
        ("bowl", {"wall": 1e30}, "beyond its extent"),
        ("bowl", {"wall": -1}, "wall must be"),
        ("bowl", {"sides": 1e9}, "sides must be"),
        ("block", {"curves": [[[0, 0, 0], [1, 1, 0]]]}, "encloses nothing"),
        ("block", {"plate": 1}, "true or false"),
        ("bracket", {"closed": 0}, "true or false"),
        ("handle", {"curves": [[[0, 0, 0, 0, 0], [1, 0, 0, 1, 0]]]}, "radii over 0"),
        ("handle", {"curves": [[[0, 0, 0, 1, 0], [0, 0, 0, 2, 0]]]}, "one point"),
    ],
)
def test_odd_json_gets_a_clear_error(name, fields, words):
    data = json.loads(Abstraction([KINDS[name]], [Part(0, np.eye(4))]).to_json())
    assert Abstraction.from_json(json.dumps(data)).kinds == [KINDS[name]]
    data["kinds"][0].update(fields)
    with pytest.raises(AissrError, match=words):
        Abstraction.from_json(json.dumps(data)).kinds[0].mesh()
