"""Welded meshes that a modeller would spin, extrude or sweep, and the parts that they are."""

from functools import cache

import numpy as np
import trimesh
from manifold3d import CrossSection, Manifold, OpType


def meshed(solid):
    mesh = solid.to_mesh()
    return trimesh.Trimesh(mesh.vert_properties[:, :3], mesh.tri_verts)


def arc(centre, radius, first, last, count=16):
    angles = np.radians(np.linspace(first, last, count))
    return (np.array(centre) + radius * np.column_stack([np.cos(angles), np.sin(angles)])).tolist()


def spun(profile, sides=64):
    return CrossSection([profile]).revolve(sides)


def block(size, at=(0, 0, 0)):
    return Manifold.cube(size, True).translate(at)


def union(*solids):
    return Manifold.batch_boolean(solids, OpType.Add)


def tube(path, radius, sides=20):
    """A mesh round a path (N, 3) that never runs along z."""
    ahead = trimesh.unitize(np.gradient(path, axis=0))
    side = trimesh.unitize(np.cross(ahead, (0, 0, 1)))
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)[:, None, None]
    rings = path + radius * (np.cos(angles) * side + np.sin(angles) * np.cross(ahead, side))
    ids = np.arange(sides * len(path)).reshape(sides, -1)
    onward = np.roll(ids, -1, 0)
    quads = np.stack([ids[:, :-1], onward[:, :-1], onward[:, 1:], ids[:, 1:]], 2).reshape(-1, 4)
    caps = [
        (end[0], *end[i : i + 2]) for end in (ids[::-1, 0], ids[:, -1]) for i in range(1, sides - 1)
    ]
    return trimesh.Trimesh(rings.reshape(-1, 3), [*quads[:, :3], *quads[:, [0, 2, 3]], *caps])


def bowl():
    outside, inside = arc((0, 0.5), 0.5, -65, 0), arc((0, 0.5), 0.475, 0, -65)
    return spun([(0, outside[0][1]), *outside, *inside, (0, inside[-1][1])])


def goblet():
    foot = [(0, 0), (0.22, 0), (0.22, 0.02), (0.03, 0.06)]
    return spun([*foot, *arc((0, 0.75), 0.27, -83.6, 20), *arc((0, 0.75), 0.25, 20, -90)])


def bracket():
    plate = CrossSection([[(0, 0), (1, 0), (1, 0.3), (0.3, 0.3), (0.3, 0.8), (0, 0.8)]])
    for at in ((0.85, 0.15), (0.15, 0.15), (0.15, 0.65)):
        plate -= CrossSection.circle(0.07, 32).translate(at)
    return plate.extrude(0.05)


def winding():
    t = np.linspace(0, 3 * np.pi, 120)
    return tube(np.column_stack([0.3 * np.cos(t), 0.4 * np.sin(t), 0.08 * t]), 0.04)


def mug():
    outside = Manifold.cylinder(1, 0.4, -1, 64)
    handle = spun(arc((0.27, 0), 0.05, 0, 337.5), 40).rotate((90, 0, 0)).translate((0.42, 0, 0.5))
    return outside + handle - Manifold.cylinder(1, 0.36, -1, 64).translate((0, 0, 0.06))


def turned_table():
    bulges = [*arc((0.02, 0.2), 0.05, -70, 70, 9), (0.03, 0.3), (0.055, 0.52), (0.03, 0.56)]
    leg = spun([(0, 0), (0.02, 0), *bulges, (0.05, 0.6), (0.05, 0.72), (0, 0.72)], 32)
    legs = [leg.translate((x, y, 0)) for x in (-0.5, 0.5) for y in (-0.3, 0.3)]
    return union(block((1.2, 0.8, 0.05), (0, 0, 0.725)), *legs)


def ladder():
    sides = [block((0.05, 0.04, 2.4), (x, 0, 0)) for x in (-0.22, 0.22)]
    return union(*sides, *(block((0.44, 0.04, 0.04), (0, 0, z)) for z in np.arange(8) * 0.3 - 1.05))


def fence():
    rails = [block((9, 0.04, 0.08), (0, 0.025, z)) for z in (0.25, 0.85)]
    return union(
        *rails, *(block((0.08, 0.02, 1.1), (x, 0, 0.55)) for x in np.arange(60) * 0.15 - 4.425)
    )


def wheel():
    rim = spun([(0.9, -0.06), (1, -0.06), (1, 0.06), (0.9, 0.06)], 88)
    spoke = Manifold.cylinder(0.85, 0.025, -1, 16).translate((0, 0, 0.1)).rotate((0, 90, 0))
    hub = Manifold.cylinder(0.25, 0.16, -1, 44, True)
    return union(rim, hub, *(spoke.rotate((0, 0, 360 * i / 11)) for i in range(11)))


# Each shape's maker, its parts, and its kinds' types. A cone and a torus can be either of two.
MODELLED = {
    "bowl": (bowl, 1, ["lathe"]),
    "goblet": (goblet, 1, ["lathe"]),
    "cone": (lambda: Manifold.cylinder(1, 0.4, 0, 64), 1, None),
    "torus": (lambda: spun(arc((0.4, 0), 0.12, 0, 345, 24)), 1, None),
    "bracket": (bracket, 1, ["extrusion"]),
    "winding": (winding, 1, ["sweep"]),
    "mug": (mug, 2, None),
    "turned table": (turned_table, 5, ["lathe", "superquadric"]),
}
REPEATS = {"ladder": (ladder, 10, 2), "fence": (fence, 62, 2), "wheel": (wheel, 13, 3)}


@cache
def mesh_of(make):
    made = make()
    return made if isinstance(made, trimesh.Trimesh) else meshed(made)
