"""`--colliders`"""

import json
import struct

import bpy
import mujoco
import numpy as np
import trimesh
from PIL import Image

from aissr.engine.colliders.targets import COLLIDERS

EVERY_TARGET = [f"--colliders={target}" for target in COLLIDERS]


def gltf_of(path):
    data = path.read_bytes()
    return json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])


def test_every_target_is_written_with_the_source_and_a_lost_mesh_is_made_again(command):
    table = command.table("a & b.obj")
    table.write_text(f"mtllib wood.mtl\nusemtl Wood\nvt 0 0\n{table.read_text()}")
    (command.library / "wood.mtl").write_text("newmtl Wood\nmap_Kd wood.png\n")
    Image.new("RGB", (4, 4), "brown").save(command.library / "wood.png")
    # A cone is no native shape. Its parts must not take the place of the first's colliders.
    trimesh.creation.cone(0.3, 1).export(command.library / "a & b.godot.off")
    flags = "--max-parts", "2", *EVERY_TARGET

    result = command.run(*flags)

    assert result.code == 0
    stems = ("a & b", "a & b.godot.off")
    meshes = {name for name in command.outputs() if ".urdf.meshes/" in name}
    files = {stem + suffix for stem in stems for suffix in (".glb", *COLLIDERS.values())}
    assert meshes and command.outputs() == {"report.json", *files, *meshes}
    assert {name for entry in result.files.values() for name in entry["outputs"]} == files | meshes
    gltf = gltf_of(command.out / "a & b.godot.glb")
    names = {node["name"] for node in gltf["nodes"]}
    assert {name for name in names if not name.endswith("-convcolonly")} == {"a & b"}
    assert [material["name"] for material in gltf["materials"]] == ["Wood"]
    for suffix in (".xml", ".urdf"):
        assert (
            mujoco.MjModel.from_xml_path(str(command.out / f"a & b{suffix}")).ngeom
            == len(names) - 1
        )
    bpy.ops.wm.open_mainfile(filepath=str(command.out / "a & b.physics.blend"))
    assert bpy.data.images["wood.png"].packed_file
    assert bpy.data.objects["a & b"].rigid_body.collision_shape == "COMPOUND"

    (command.out / min(meshes)).unlink()
    assert sorted(command.run(*flags).status.values()) == ["done", "skipped"]
    assert (command.out / min(meshes)).exists()

    Image.new("RGB", (4, 4), "white").save(command.library / "wood.png")
    assert command.run(*flags).status == {"a & b.obj": "done", "a & b.godot.off": "skipped"}


def test_each_object_is_a_body_and_stands_upright_with_its_source(command):
    scene = trimesh.Scene()
    scene.add_geometry(trimesh.load(command.table("table.stl")), node_name="Near", geom_name="it")
    scene.graph.update("Near.01", matrix=np.eye(4) + 9 * np.eye(4, k=3), geometry="it")
    scene.export(command.library / "room.glb")

    flags = (
        "--each-object",
        "--up",
        "z",
        "--max-parts",
        "2",
        "--colliders=godot",
        "--colliders=mujoco",
    )
    assert command.run(*flags, inputs=["library/room.glb"]).code == 0

    model = mujoco.MjModel.from_xml_path(str(command.out / "room.xml"))
    assert {model.body(index).name for index in (1, 2)} == {"Near", "Near.01"}
    bpy.ops.import_scene.gltf(filepath=str(command.out / "room.godot.glb"))
    assert np.allclose(bpy.data.objects["Near"].dimensions, (1.2, 0.8, 0.73), atol=1e-4)
    assert min(vertex.co.x for vertex in bpy.data.objects["Near_01_Body"].data.vertices) > 8
    assert bpy.data.objects["Near_01_Body_00-convcolonly"].location.x > 8
