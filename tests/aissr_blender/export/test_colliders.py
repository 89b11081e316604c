"""Export Colliders: each target's file is opened again, and tables are simulated."""

import re

import bpy
import numpy as np
import pytest

from aissr.aissr_blender.build.building import build
from aissr.aissr_blender.store.results import is_edited
from aissr.engine.colliders.targets import COLLIDERS
from aissr.engine.primitives.superquadric import Superquadric
from aissr.engine.result.abstraction import Abstraction
from aissr.engine.result.part import Part

from ..scenes import (
    add,
    bounds,
    drive,
    edit_mode,
    points,
    pose,
    select,
    table_mesh,
    table_result,
    volume,
)

pytestmark = pytest.mark.usefixtures("addon")
BALL, LIFT = 0.12, 0.2  # a radius, and the height of the drop


def export(target, folder, name="Table"):
    bpy.ops.aissr.export_colliders(target=target, filepath=str(folder / name))
    return folder / (name + COLLIDERS[target])


def reopened(path):
    """The file's objects by name."""
    bpy.ops.wm.read_homefile(use_empty=True)
    if path.suffix == ".blend":
        bpy.ops.wm.open_mainfile(filepath=str(path))
    else:
        (bpy.ops.import_scene.fbx if path.suffix == ".fbx" else bpy.ops.import_scene.gltf)(
            filepath=str(path)
        )
    return dict(sorted(bpy.context.scene.objects.items()))


def everything():
    groups = ("objects", "meshes", "materials", "collections", "scenes")
    context = bpy.context
    names = [sorted(getattr(bpy.data, group).keys()) for group in groups]
    return names, context.scene, context.selected_objects, context.scene.rigidbody_world


@pytest.mark.parametrize(
    ("target", "pattern"),
    [
        ("unreal", r"U(BX|CX)_Table_\d\d"),
        ("godot", r"Table_\d\d-convcolonly"),
        ("blender", r"Table_Collider_\d\d"),
    ],
)
def test_the_file_has_the_source_and_its_named_colliders(target, pattern, tmp_path):
    table = table_mesh()
    table.location = (5, 0, 0)
    add("UBX_Table_00", None)  # which must not cause a .001
    result, _, _ = table_result(table)
    result.aissr.root.location.x += 5
    before = everything()
    path = export(target, tmp_path)
    assert everything() == before and list(tmp_path.iterdir()) == [path]

    objects = reopened(path)
    source = objects.pop("Table")
    assert {material.name for material in source.data.materials} == {"Wood", "Steel"}
    assert source.data.uv_layers and len(objects) == 5
    assert bounds(source) == pytest.approx(np.array([(-1, -0.6, 0), (1, 0.6, 0.9)]), abs=1e-5)
    assert bounds(*objects.values()) == pytest.approx(bounds(source), abs=0.005)
    for name, obj in objects.items():
        assert re.fullmatch(pattern, name) and "." not in obj.data.name
        assert min(obj.matrix_world.to_scale()) > 0 and volume(obj) > 0
        assert len(np.unique(points(obj).round(6), axis=0)) <= 64


def test_native_shapes_get_their_prefix_or_their_rigid_body_shape(tmp_path):
    forms = {
        "BOX": Superquadric((1, 2, 3), (0.01, 0.01)),
        "SPHERE": Superquadric((1, 1, 1)),
        "CAPSULE": Superquadric((1, 1, 3.3), (0.4, 1)),
        "CYLINDER": Superquadric((1, 1, 2), (0.01, 1)),
        "CONVEX_HULL": Superquadric((1, 2, 3)),
    }
    parts = [Part(kind, pose(5 * kind, scale=(-1, 1, 1))) for kind in range(5)]
    build(Abstraction(list(forms.values()), parts, 1), "Set")  # with no source
    fbx, blend = export("unreal", tmp_path, "Set"), export("blender", tmp_path, "Set")
    for path, expected in ((fbx, ["UBX", "USP", "UCP", "UCX", "UCX"]), (blend, list(forms))):
        objects = reopened(path)
        assert len(objects.pop("Set").data.polygons)
        row = sorted(objects.values(), key=lambda obj: bounds(obj)[0, 0])
        assert [
            o.rigid_body.collision_shape if o.rigid_body else o.name[:3] for o in row
        ] == expected


def test_colliders_follow_sliders_scale_hand_edits_and_modifiers(tmp_path):
    result, top, legs = table_result()
    legs[0].data.aissr.bend[0] = 1
    legs[1].scale.z = 1.5
    top.modifiers.new("Shelf", "ARRAY").relative_offset_displace = (0, 0, 4)
    with edit_mode(top) as editing:
        max(editing.verts, key=lambda vertex: vertex.co.y).co.y += 0.3
    expected = bounds(top, *legs)
    result.aissr.view = "SOURCE"
    objects = reopened(export("godot", tmp_path))
    del objects["Table"]
    assert len(objects) > 10 and bounds(*objects.values()) == pytest.approx(expected, abs=0.01)
    assert not any(bounds(obj)[0, 2] < 1.05 < bounds(obj)[1, 2] for obj in objects.values())


def test_a_name_that_an_engine_would_act_on_is_defused(tmp_path):
    result, _, _ = table_result()
    godot, unreal = export("godot", tmp_path, "car_wheel.2"), export("unreal", tmp_path, "UCX_a")
    assert not is_edited(result)
    assert "car wheel_2" in reopened(godot)
    assert {"UCX-a", "UCX_UCX-a_00"} <= set(reopened(unreal))


def test_a_file_that_cannot_be_written_is_named(tmp_path):
    table_result()
    with pytest.raises(RuntimeError, match=r"Cannot write .*Table\.xml"):
        export("mujoco", tmp_path / "no" / "such")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "Table.physics.blend"))
    with pytest.raises(RuntimeError, match="is the open file"):
        export("blender", tmp_path)


@pytest.fixture(params=["built", "real"])
def table(request):
    """A table with parts. Gives the X of a row of its legs."""
    if request.param == "built":
        _, _, legs = table_result()
        legs[0].data.aissr.taper = (0.3, 0.3)
        return 0.8
    shared = request.getfixturevalue("shared")
    bpy.ops.import_scene.gltf(filepath=str(shared / "meshes" / "table_square.glb"))
    select(*(obj for obj in bpy.data.objects if obj.type == "MESH"))
    bpy.ops.aissr.abstract_selected(method="refined")
    return 0.36


def test_a_dropped_table_stands_and_a_ball_rolls_between_its_legs(table, tmp_path):
    paths = {target: export(target, tmp_path) for target in ("blender", "mujoco", "urdf")}
    simulators = {"blender": in_blender, "mujoco": in_mujoco, "urdf": in_mujoco}
    for target, path in paths.items():
        for x, passes in ((0, True), (table, False)):  # the second is aimed at a leg
            before, rest, ball = simulators[target](path, x)
            if passes:
                assert rest == pytest.approx(np.eye(4), abs=0.005), target
                assert rest == pytest.approx(before, abs=1e-3), target
            assert (ball[1] > 0.8 and abs(ball[0] - x) < 0.01) == passes, target


def in_mujoco(path, x):
    """The table's pose a little before the end and at the end, and where the ball is then."""
    mujoco = pytest.importorskip("mujoco")
    spec = mujoco.MjSpec.from_file(str(path))
    table = spec.body("Table")
    table.pos[2] += LIFT
    if not table.first_joint():
        table.add_freejoint()
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(9, 9, 1))
    ball = spec.worldbody.add_body(name="Ball", pos=(x, -2, BALL))
    ball.add_freejoint()
    ball.add_geom(size=(BALL, 0, 0), mass=0.2)
    model = spec.compile()
    data = mujoco.MjData(model)
    data.qvel[7], data.qvel[9] = 1.5, -1.5 / BALL
    poses = [np.eye(4), np.eye(4)]
    for matrix, steps in zip(poses, (1200, 200), strict=True):
        mujoco.mj_step(model, data, steps)
        matrix[:3, :3], matrix[:3, 3] = data.xmat[1].reshape(3, 3), data.xpos[1]
    return *poses, data.body("Ball").xpos


def in_blender(path, x):
    table = reopened(path)["Table"]
    home = np.linalg.inv(table.matrix_world)
    table.location.z += LIFT

    def solid(primitive, shape, **options):
        primitive(**options)
        bpy.ops.rigidbody.object_add(type="ACTIVE" if shape == "SPHERE" else "PASSIVE")
        body = bpy.context.object.rigid_body
        body.collision_shape, body.mass = shape, 0.2
        return bpy.context.object

    cube = bpy.ops.mesh.primitive_cube_add
    solid(cube, "BOX", size=20, location=(0, 0, -10))
    solid(cube, "BOX", size=2, location=(0, -2.2, -0.85), rotation=(-0.3, 0, 0))  # a ramp
    ball = solid(
        bpy.ops.mesh.primitive_uv_sphere_add, "SPHERE", radius=BALL, location=(x, -2.5, 0.5)
    )
    poses = []
    for frame in range(1, 81):
        bpy.context.scene.frame_set(frame)
        poses.append(np.array(table.matrix_world) @ home)
    return poses[-10], poses[-1], ball.matrix_world.translation


def test_urdf_replaces_only_its_own_unedited_meshes(tmp_path):
    _, top, legs = table_result()
    top.data.aissr.taper = legs[0].data.aissr.taper = (0.3, 0.3)
    folder = tmp_path / "Table.urdf.meshes"
    folder.mkdir()
    mine = {folder / "hull_0.obj": b"v 1 2 3\n", tmp_path / "Table.urdf.partial": b"notes"}
    for file, content in mine.items():
        file.write_bytes(content)

    def meshes():
        named = set(re.findall(r'filename="(.*?)"', export("urdf", tmp_path).read_text()))
        return sorted(tmp_path / name for name in named)

    edited, *_ = first = meshes()
    assert meshes() == first and len(list(folder.iterdir())) == len(first) + 1
    mine[edited] = edited.read_bytes() + b"v 0 0 0\n"
    edited.write_bytes(mine[edited])
    assert len(set(meshes()) - set(mine)) == len(first)
    assert {file: file.read_bytes() for file in mine} == mine


def test_the_blend_takes_along_no_object_that_the_source_refers_to(tmp_path):
    secret, table = table_mesh("Secret"), table_mesh()
    wood, steel = table.data.materials
    group = bpy.data.node_groups.new("Grain", "ShaderNodeTree")
    wood.use_nodes = True
    wood.node_tree.nodes.new("ShaderNodeGroup").node_tree = group
    nodes = [tree.nodes.new("ShaderNodeTexCoord") for tree in (wood.node_tree, group)]
    for node in nodes:
        node.object = secret
    drive(steel, "roughness", secret, "location[0]")
    steel["like"], steel["grade"], table.data["notes"] = secret, 3, {"beside": secret}
    table_result(table)
    before = everything()
    path = export("blender", tmp_path)
    assert everything() == before and bpy.data.node_groups[:] == [group]
    assert [node.object for node in nodes] == [secret] * 2 and steel.animation_data.drivers

    wood, steel = reopened(path)["Table"].data.materials
    assert all(
        name.startswith("Table") for name in [*bpy.data.objects.keys(), *bpy.data.meshes.keys()]
    )
    assert (wood.name, steel["grade"], bpy.data.node_groups.keys()) == ("Wood", 3, ["Grain"])
