"""Sealed spaces, and the openings that lead to deep ones."""

import numpy as np
import pytest
import trimesh

import aissr
from aissr.engine.meshes.triangles import triangulate
from aissr.engine.prepare.interior import with_interior
from aissr.engine.prepare.source import clean
from aissr.engine.prepare.surface import outer_surface

from .modelled import block, meshed, union
from .test_flaws import CUBE, FURNITURE, ROOM, SHELL, box, inverted, join, rod, sheet


def ball(radius):
    return trimesh.creation.icosphere(3, radius)


def scrambled(mesh):
    flipped = np.random.default_rng(0).random((len(mesh.faces), 1)) < 0.3
    return trimesh.Trimesh(mesh.vertices, np.where(flipped, mesh.faces[:, ::-1], mesh.faces))


def solid_at(result, point):
    parts = (trimesh.Trimesh(v, triangulate(f)) for v, f in result.meshes())
    return any(part.contains([point])[0] for part in parts)


HOLLOW_BALL = join(ball(1), inverted(ball(0.9)))
PILLAR = block((0.4, 0.4, 1), (1, 0, -0.6))
VAULT = meshed(union(block((4, 3, 2.4)) - block((3.6, 2.6, 2)), PILLAR))
NESTED = join(ball(1), ball(0.9))
KEPT = {
    "hollow ball": HOLLOW_BALL,
    "inside out": inverted(HOLLOW_BALL),
    "some faces flipped": scrambled(HOLLOW_BALL),
    "small void": join(CUBE, inverted(box((0.2, 0.2, 0.2), (0.2, 0, 0)))),
    "room of one sheet": join(ROOM),
    "room inside out": inverted(join(ROOM)),
    "room of slabs": join(SHELL + FURNITURE),
    "welded vault": VAULT,
    "deep bore": trimesh.creation.annulus(0.01, 0.015, 1),
}
FILLED = {
    "buried piece": NESTED,
    "stray faces": join([CUBE, sheet(-0.4, 0.4, -0.4, 0.4), sheet(-0.3, 0.3, -0.3, 0.3)]),
    "crack": join([box((1, 1, 0.5), (0, 0, z)) for z in (0, 0.501)]),
    "sunk piece inside out": join(CUBE, inverted(rod(0.2, 0.8, (0, 0, 0.2)))),
}


def shown(mesh, interior):
    """The share of the area that is fitted."""
    source = clean(mesh.vertices, mesh.faces)
    return with_interior(source, outer_surface(source, 4000), interior).area / source.areas.sum()


@pytest.mark.parametrize("name", KEPT)
def test_the_walls_of_a_modelled_space_count(name):
    assert shown(KEPT[name], "auto") > max(0.93, shown(KEPT[name], "fill"))


@pytest.mark.parametrize("name", FILLED)
def test_other_hidden_faces_do_not(name):
    assert shown(FILLED[name], "auto") == shown(FILLED[name], "fill")


def test_a_cup_that_is_sunk_in_a_solid_does_not_hollow_it():
    cups = [
        trimesh.creation.annulus(0.03, 0.3, 0.6).apply_translation((0, 0, z)) for z in (-0.6, 0.6)
    ]
    sunk = join([CUBE, *cups])
    assert shown(sunk, "auto") < shown(sunk, "fill") + 0.04


@pytest.mark.parametrize(
    ("mesh", "interior", "solid"),
    [
        (HOLLOW_BALL, "auto", False),
        (inverted(HOLLOW_BALL), "auto", False),
        (HOLLOW_BALL, "fill", True),
        (NESTED, "auto", True),
        (NESTED, "keep", False),
    ],
)
def test_a_hollow_ball_is_one_part(mesh, interior, solid):
    result = aissr.abstract(mesh.vertices, mesh.faces, interior=interior)
    assert (len(result.parts), solid_at(result, (0, 0, 0)), result.flaws) == (1, solid, [])


@pytest.mark.parametrize(
    ("name", "air", "thing"),
    [
        ("room of one sheet", (0, 0, 1.5), (0, 0, 0.725)),
        ("room of slabs", (0, 0, 1.5), (0, 0, 0.725)),
        ("welded vault", (0, 0, 0), (1, 0, -0.5)),
    ],
)
def test_a_room_keeps_what_stands_in_it(name, air, thing):
    result = aissr.abstract(KEPT[name].vertices, KEPT[name].faces)
    assert (solid_at(result, air), solid_at(result, thing), result.flaws) == (False, True, [])
    assert len(result.parts) <= 12
