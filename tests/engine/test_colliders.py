"""Convex colliders, and MJCF and URDF in the real MuJoCo."""

from xml.etree import ElementTree

import numpy as np
import pytest
import trimesh
from scipy.spatial import ConvexHull, KDTree
from scipy.spatial.transform import Rotation

from aissr.engine.colliders.bodies import DENSITY, bodies_of, distinct, make_bodies
from aissr.engine.colliders.mjcf import mjcf
from aissr.engine.colliders.urdf import urdf
from aissr.engine.errors import AissrError
from aissr.engine.meshes.cube import cube_grid
from aissr.engine.meshes.hulls import hull
from aissr.engine.primitives.box import Box
from aissr.engine.primitives.free_form import FreeForm
from aissr.engine.primitives.superquadric import Superquadric
from aissr.engine.result.abstraction import Abstraction, Part

ARCH = Superquadric((0.05, 0.08, 1), (0.1, 0.5), (0.2, 0), (2, 1))


def dumbbell():
    cube, quads = cube_grid(10)
    ball = cube / np.linalg.norm(cube, axis=1, keepdims=True)
    waisted = ball * (0.2 + 2 * ball[:, 2:] ** 2) ** (1, 1, 0)
    return FreeForm((0.5, 0.5, 1), waisted.tolist(), quads.tolist())


def posed(seed, mirrored=False):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.random(random_state=seed).as_matrix() * (-1 if mirrored else 1)
    matrix[:3, 3] = np.random.default_rng(seed).normal(size=3)
    return matrix


def body_of(*kinds, matrices=None):
    matrices = [np.eye(4)] if matrices is None else matrices
    parts = [Part(kind, matrix) for kind in range(len(kinds)) for matrix in matrices]
    return bodies_of(Abstraction(list(kinds), parts, 1), ["Thing"] * len(parts))[0]


def depth(body, points):
    """How far each point is outside the colliders. It is negative inside."""
    equations = [ConvexHull(collider.vertices).equations for collider in body.colliders]
    return np.min([(points @ e[:, :3].T + e[:, 3]).max(axis=1) for e in equations], axis=0)


def assert_valid(body):
    for convex, matrix in body.colliders:
        mesh = trimesh.Trimesh(convex.vertices, convex.triangles, process=False)
        assert len(mesh.vertices) <= 64 and mesh.is_watertight
        assert mesh.volume == pytest.approx(ConvexHull(mesh.vertices).volume)
        assert matrix[:3, :3] @ matrix[:3, :3].T == pytest.approx(np.eye(3), abs=1e-9)
        assert np.linalg.det(matrix) > 0


def test_a_hull_of_few_points_is_exact_and_one_of_many_is_close():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(200, 3)) * (100, 1, 0.01) + 1e4
    assert len(hull(points, 0)[0]) == len(ConvexHull(points).vertices)
    ball = trimesh.unitize(rng.normal(size=(3000, 3)))
    vertices, triangles = hull(ball, 0)
    assert len(vertices) == 64 and trimesh.Trimesh(vertices, triangles).volume > 0.87 * 4.19


@pytest.mark.parametrize(
    ("kind", "shape"),
    [
        (Box((1, 2, 0.1)), "box"),
        (Superquadric((1, 2, 0.1), (0.1, 0.1)), "box"),
        (Superquadric((1, 1, 1), resolution=2), "sphere"),
        (Superquadric((1, 1, 0.1), (0.05, 1)), "cylinder"),
        (Superquadric((0.1, 0.1, 2), (0.1, 1)), "cylinder"),
        (Superquadric((0.3, 0.3, 1), (0.4, 1)), "capsule"),
        (Superquadric((1, 1, 2)), "hull"),
        (Superquadric((0.1, 0.15, 1), (0.05, 1)), "hull"),
        (Superquadric((0.1, 0.1, 1), (0.01, 0.01), (0.3, 0.3)), "hull"),
    ],
)
def test_a_part_is_a_native_shape_only_if_it_has_that_shape(kind, shape):
    body = body_of(kind, matrices=[posed(1), posed(2, mirrored=True)])
    assert [convex.shape for convex in distinct([body])] == [shape] and len(body.colliders) == 2
    assert_valid(body)
    surface = trimesh.transform_points(kind.convex_pieces()[0][0], posed(2, mirrored=True))
    assert depth(body, surface).max() < 0.1 * max(kind.size)


@pytest.mark.parametrize("kind", [ARCH, dumbbell()], ids=["bent", "free-form"])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_concave_part_is_cut_into_pieces_that_follow_it(kind, mirrored):
    body = body_of(kind, matrices=[posed(3, mirrored)])
    assert_valid(body)
    vertices, quads = kind.convex_pieces()[0]
    part = trimesh.Trimesh(vertices, quads).apply_transform(posed(3, mirrored))
    assert 2 < len(body.colliders) <= 16 and depth(body, part.vertices).max() < 0.03
    filled = body.inertia()[0] / DENSITY
    assert filled == pytest.approx(part.volume, rel=0.1) and filled < 0.8 * part.convex_hull.volume


def test_stretched_sheared_flat_and_vanished_parts():
    ball, shear = Superquadric((1, 1, 1)).convex_pieces()[0], np.eye(4)
    shear[0, 2] = 0.7
    matrices = [np.diag([2.0, 2, -2, 1]), shear, np.diag([3.0, 1, 0, 1]), np.diag([0.0, 0, 0, 1])]
    (body,) = make_bodies({"Thing": [(ball, matrix) for matrix in matrices]})
    assert_valid(body)
    assert [collider.convex.shape for collider in body.colliders] == ["sphere", "hull", "hull"]
    for collider, matrix in zip(body.colliders, matrices, strict=False):
        reach = np.linalg.norm(matrix[:3, :3], axis=1)
        assert collider.vertices.max(axis=0) == pytest.approx(reach, abs=0.06)
    with pytest.raises(AissrError, match="no surface"):
        make_bodies({"Thing": [(ball, matrices[-1])]})


def write(folder, target, name, bodies):
    files = {".xml": mjcf(name, bodies)} if target == "mjcf" else urdf(name, bodies)
    for suffix, content in files.items():
        (folder / (name + suffix)).parent.mkdir(exist_ok=True)
        (folder / (name + suffix)).write_bytes(content)
    return folder / (name + next(iter(files)))


@pytest.mark.parametrize("target", ["mjcf", "urdf"])
def test_mujoco_finds_every_collider_in_its_place_and_twins_share_meshes(target, tmp_path):
    mujoco = pytest.importorskip("mujoco")
    natives = [
        Box((0.1, 0.2, 0.3)),
        Superquadric((0.2, 0.2, 0.2)),
        Superquadric((0.1, 0.1, 0.3), (0.01, 1)),
        Superquadric((0.1, 0.1, 0.33), (0.4, 1)),
    ]
    on_its_side = np.array([(0, 0, 1, 0), (0, 1, 0, 0), (-1, 0, 0, 0), (0, 0, 0, 1.0)])
    body = body_of(*natives, ARCH, matrices=[posed(4), posed(5), on_its_side])
    model = mujoco.MjModel.from_xml_path(str(write(tmp_path, target, "a <b> & 'é'", [body])))
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)

    types = [mujoco.mjtGeom(kind).name.removeprefix("mjGEOM_") for kind in model.geom_type]
    assert types[:12:3] == ["BOX", "SPHERE", "CYLINDER", "CAPSULE" if target == "mjcf" else "MESH"]
    assert model.ngeom == len(body.colliders) and 3 * model.nmesh == types.count("MESH")
    for index, collider in enumerate(body.colliders):
        local = (collider.vertices - data.geom_xpos[index]) @ data.geom_xmat[index].reshape(3, 3)
        if types[index] == "MESH":
            start = model.mesh_vertadr[model.geom_dataid[index]]
            assert KDTree(model.mesh_vert[start : start + len(local)]).query(local)[0].max() < 1e-5
        else:
            assert abs(local).max(axis=0) == pytest.approx(model.geom_aabb[index, 3:], abs=0.006)
    mass, centre, tensor = body.inertia()
    assert model.body_mass[1] == pytest.approx(mass, rel=0.1)
    assert data.xipos[1] == pytest.approx(centre, abs=0.02)
    assert np.sort(model.body_inertia[1]) == pytest.approx(np.linalg.eigvalsh(tensor), rel=0.1)


@pytest.mark.parametrize("target", ["mjcf", "urdf"])
def test_names_stay_text_and_each_body_is_kept(target, tmp_path):
    mujoco = pytest.importorskip("mujoco")
    names = ['"/><include file="x"/>\x07', "world"]
    parts = [Part(0, posed(1)), Part(0, posed(2))]
    path = write(tmp_path, target, "room", bodies_of(Abstraction([ARCH], parts, 1), names))
    assert ElementTree.parse(path).find(".//include") is None
    model = mujoco.MjModel.from_xml_path(str(path))
    assert [model.body(i).name for i in (1, 2)] == [names[0][:-1] + "_", "world_"]
    assert 2 * model.nmesh == model.ngeom
