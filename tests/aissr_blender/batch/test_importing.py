"""Files as people save and break them, read by the real importers."""

import codecs
import json
import re
import struct

import bpy
import numpy as np
import pytest
import trimesh
from bpy_extras.io_utils import axis_conversion
from scipy.spatial import KDTree

from aissr.aissr_blender.batch.importing import empty_scene, operator
from aissr.engine.errors import AissrError

BALL = trimesh.creation.icosphere(2).apply_scale((1, 2, 3)).apply_translation((4, 5, 6))
MARK = 1234.5  # a coordinate that is easy to find in any file
SAVERS = {
    "a.abc": ("wm.alembic_export", {"as_background_job": False, "end": 1}),
    "a.blend": ("wm.save_as_mainfile", {"copy": True, "compress": False}),
    "a.fbx": ("export_scene.fbx", {}),
    "a.glb": ("export_scene.gltf", {}),
    "a.gltf": ("export_scene.gltf", {"export_format": "GLTF_SEPARATE"}),
    "a.obj": ("wm.obj_export", {}),
    "a.ply": ("wm.ply_export", {}),
    "a.stl": ("wm.stl_export", {}),
    "a.usda": ("wm.usd_export", {}),
    "a.usdc": ("wm.usd_export", {}),
    "a.usdz": ("wm.usd_export", {}),
    "text.ply": ("wm.ply_export", {"ascii_format": True}),
    "text.stl": ("wm.stl_export", {"ascii_format": True}),
}
TEXT = ["a.gltf", "a.obj", "a.usda", "text.ply", "text.stl"]
PXR = pytest.mark.skipif(bpy.app.version < (4, 5), reason="this bpy has no pxr module")


def add(vertices=BALL.vertices, faces=BALL.faces, name="Ball"):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(np.asarray(vertices).tolist(), [], np.asarray(faces).tolist())
    obj = bpy.data.objects.new(name, mesh)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def save(path, **extra):
    name, options = SAVERS[path.name]
    operator(name)(filepath=str(path), **options | extra)
    return path


def same(corners, expected=BALL.triangles):
    """Whether two lists of triangles or points are equal, in any order."""
    expected = np.reshape(expected, (len(expected), -1, 3))
    distances = KDTree(corners.mean(1)).query(expected.mean(1))[0]
    return corners.shape == expected.shape and distances.max() < 1e-4


@pytest.mark.parametrize("name", SAVERS)
def test_reads_each_format_in_place_under_any_name(tmp_path, read, name):
    add()
    path = save(tmp_path / name)
    assert same(read(path.rename(tmp_path / f"Stühl 椅子 #1 [old]{path.suffix.upper()}")))


@pytest.mark.parametrize("name", TEXT)
def test_line_endings_and_a_byte_order_mark_change_nothing(tmp_path, read, name):
    add()
    path = save(tmp_path / name)
    text = path.read_bytes()
    if name == "a.obj":  # so that the mark stands before a vertex
        text = text[text.index(b"\nv ") + 1 :]
    windows = codecs.BOM_UTF8 + text.replace(b"\n", b"\r\n")
    for variant in (windows, text.rstrip(), text.replace(b"\n", b" \n")):
        path.write_bytes(variant)
        assert same(read(path))


def test_reads_a_text_stl_in_capitals_and_a_padded_binary_one_that_starts_with_solid(
    tmp_path, read
):
    add()
    text, binary = save(tmp_path / "text.stl"), save(tmp_path / "a.stl")
    text.write_bytes(text.read_bytes().upper())
    binary.write_bytes(b"solid" + binary.read_bytes()[5:] + b"\r\n")
    assert same(read(text)) and same(read(binary))


@pytest.mark.skipif(not operator("wm.fbx_import"), reason="needs Blender 4.5")
def test_reads_a_text_fbx(tmp_path, read):
    corners = np.c_[BALL.faces[:, :2], ~BALL.faces[:, 2]]
    arrays = [",".join(map(str, array.ravel())) for array in (BALL.vertices, corners)]
    (tmp_path / "a.fbx").write_text(f"""; FBX 7.4.0 project file
FBXHeaderExtension: {{
  FBXVersion: 7400
}}
GlobalSettings: {{
  Properties70: {{
    P: "UpAxis", "int", "Integer", "",1
    P: "UpAxisSign", "int", "Integer", "",1
    P: "FrontAxis", "int", "Integer", "",2
    P: "FrontAxisSign", "int", "Integer", "",1
    P: "CoordAxis", "int", "Integer", "",0
    P: "CoordAxisSign", "int", "Integer", "",1
    P: "UnitScaleFactor", "double", "Number", "",100
  }}
}}
Objects: {{
  Geometry: 1, "Geometry::Ball", "Mesh" {{
    Vertices: *{BALL.vertices.size} {{
      a: {arrays[0]}
    }}
    PolygonVertexIndex: *{corners.size} {{
      a: {arrays[1]}
    }}
  }}
  Model: 2, "Model::Ball", "Mesh" {{
  }}
}}
Connections: {{
  C: "OO",2,0
  C: "OO",1,2
}}
""")
    assert same(read(tmp_path / "a.fbx"), BALL.triangles[..., [0, 2, 1]] * (1, -1, 1))
    assert same(read(tmp_path / "a.fbx", up="z"))


@pytest.mark.parametrize("name", ["a.obj", "a.gltf", "a.fbx", "a.usda", "a.blend"])
def test_missing_materials_and_textures_change_nothing(tmp_path, read, name):
    image = bpy.data.images.new("wood", 2, 2)
    image.save(filepath=str(tmp_path / "wood.png"))
    material = bpy.data.materials.new("Wood")
    material.use_nodes = True
    nodes, links = material.node_tree.nodes, material.node_tree.links
    texture = nodes.new("ShaderNodeTexImage")
    texture.image = bpy.data.images.load(str(tmp_path / "wood.png"))
    links.new(texture.outputs["Color"], nodes["Principled BSDF"].inputs["Base Color"])
    mesh = add().data
    mesh.uv_layers.new()
    mesh.materials.append(material)
    path = save(tmp_path / name)
    for other in (*tmp_path.rglob("*.png"), *tmp_path.glob("*.mtl")):
        other.unlink()
    assert same(read(path))


@pytest.mark.parametrize("name", ["a.ply", "text.ply"])
def test_reads_a_point_cloud(tmp_path, read, name):
    add(faces=[])
    assert same(read(save(tmp_path / name)), BALL.vertices)


@pytest.mark.parametrize("name", [name for name in SAVERS if name not in ("a.usdz", "a.abc")])
@pytest.mark.parametrize("stray", [np.nan, -np.inf])
def test_a_stray_vertex_is_dropped_and_counted_not_moved_to_zero(tmp_path, read, name, stray):
    faces = [*BALL.faces, (0, 1, len(BALL.vertices))]
    compressed = name in ("a.fbx", "a.usdc", "a.blend")
    add([*BALL.vertices, (stray if compressed else MARK, 0, 0)], faces)
    path = save(tmp_path / name)
    file = path.with_suffix(".bin") if name == "a.gltf" else path
    if name in TEXT and file == path:
        file.write_bytes(re.sub(rb"1234\.50*", str(stray).encode(), file.read_bytes()))
    elif not compressed:
        file.write_bytes(file.read_bytes().replace(*(struct.pack("<f", x) for x in (MARK, stray))))
    assert same(read(path)) and read.found["strays"] == 1


def test_an_unused_stray_in_an_obj_is_counted_as_windows_spells_it(tmp_path, read):
    add()
    path = save(tmp_path / "a.obj")
    path.write_text(path.read_text() + "v -1.#IND00 1.#QNAN0 1.#INF00")
    assert same(read(path)) and read.found["strays"] == 1


@pytest.mark.parametrize("name", [name for name in SAVERS if name != "a.abc"])  # which crashes
def test_a_truncated_file_is_called_truncated(tmp_path, read, name):
    add()
    path = save(tmp_path / name)
    whole = path.read_bytes()
    for share in (0.15, 0.4, 0.6, 0.85):
        path.write_bytes(whole[: int(share * len(whole))].rstrip(b"\n"))
        with pytest.raises(AissrError, match="truncated") as error:
            read(path)
        assert "\n" not in str(error.value)


def test_an_obj_with_a_loose_vertex_and_no_last_line_break_is_whole(tmp_path, read):
    (tmp_path / "a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 9 9 9\nf 1 2 3")
    assert len(read(tmp_path / "a.obj")) == 1


@pytest.mark.parametrize("name", SAVERS)
def test_a_picture_under_a_models_name_is_refused(tmp_path, read, name):
    bpy.data.images.new("wood", 64, 64).save(filepath=str(tmp_path / "wood.png"))
    with pytest.raises(AissrError, match=f"not {name.partition('.')[2].upper()}"):
        read((tmp_path / "wood.png").rename(tmp_path / name))


@pytest.mark.parametrize(
    "name",
    ["a.obj", "a.stl", "a.ply", "a.glb", "a.fbx", "a.abc", pytest.param("a.usda", marks=PXR)],
)
def test_up_names_the_files_own_axis(tmp_path, read, name):
    add()
    path = save(tmp_path / name)
    z_up = name in ("a.stl", "a.ply", "a.usda")
    x, y, z = BALL.triangles.T if z_up else (BALL.triangles[..., [0, 2, 1]] * (1, 1, -1)).T
    for up, expected in {
        "z": (x, y, z),
        "y": (x, -z, y),
        "x": (-z, y, x),
        "-y": (x, z, -y),
    }.items():
        assert same(read(path, up), np.array(expected).T)


def test_up_allows_for_an_fbx_with_unusual_axes(tmp_path, read):
    add()
    path = save(tmp_path / "a.fbx", axis_up="-X", axis_forward="Z")
    matrix = np.array(axis_conversion(to_up="-X", to_forward="Z"))
    assert same(read(path)) and same(read(path, "z"), BALL.triangles @ matrix.T)


@PXR
def test_up_allows_for_a_usd_that_says_y(tmp_path, read):
    add()
    path = save(tmp_path / "a.usda", root_prim_path="")
    path.write_text(path.read_text().replace('upAxis = "Z"', 'upAxis = "Y"'))
    assert not same(read(path)) and same(read(path, "z"))


def rig(obj):
    bpy.ops.object.armature_add()
    armature = bpy.context.object
    obj.parent = armature
    obj.modifiers.new("Rig", "ARMATURE").object = armature
    obj.vertex_groups.new(name="Bone").add(range(len(obj.data.vertices)), 1, "REPLACE")
    return armature


def test_the_gltf_importers_bone_shape_is_not_geometry(tmp_path, read):
    rig(add())
    assert same(read(save(tmp_path / "a.glb")))


def test_widgets_hidden_objects_and_lights_in_a_blend_are_not_geometry(tmp_path, read):
    rig(add()).pose.bones[0].custom_shape = add(BALL.vertices * 2, name="Widget")
    add(BALL.vertices * 3, name="Cutter").hide_render = True
    add(BALL.vertices * 4, name="Old").hide_set(True)
    bpy.ops.object.light_add()
    assert same(read(save(tmp_path / "a.blend")))


def test_a_blend_with_nothing_to_see_says_so(tmp_path, read):
    bpy.ops.object.camera_add()
    with pytest.raises(AissrError, match="no visible faces"):
        read(save(tmp_path / "a.blend"))


def test_scripts_in_a_blend_never_run(tmp_path, read):
    marks = tmp_path / "by_text", tmp_path / "by_driver"
    driver = add().driver_add("location", 0).driver
    driver.expression = f"__import__('os').mkdir({str(marks[1])!r}) or 0"
    text = bpy.data.texts.new("script.py")
    text.write(f"import os; os.mkdir({str(marks[0])!r})")
    text.use_module = True
    path = save(tmp_path / "a.blend")
    preferences = bpy.context.preferences.filepaths
    preferences.use_scripts_auto_execute = True
    try:
        assert same(read(path)) and not any(mark.exists() for mark in marks)
        bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=True)
        assert all(mark.exists() for mark in marks)  # so they are scripts that could have run
    finally:
        preferences.use_scripts_auto_execute = False
        bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)


@PXR
def test_files_that_hold_part_of_the_geometry_are_tracked_and_missed(tmp_path, read):
    add()
    (parts := tmp_path / "parts").mkdir()
    library, layer, gltf = (save(parts / name) for name in ("a.blend", "a.usda", "a.gltf"))
    empty_scene()
    with bpy.data.libraries.load(str(library), link=True) as (_, linked):
        linked.objects = ["Ball"]
    bpy.context.scene.collection.objects.link(linked.objects[0])
    blend = save(tmp_path / "a.blend")
    stage = tmp_path / "a.usda"
    stage.write_text('#usda 1.0\n(\nupAxis = "Z"\nmetersPerUnit = 1\n)\n', encoding="utf-8-sig")
    with stage.open("a") as file:
        file.write('def "Ball" (references = @parts/a.usda@) {}\n')
    buffer = parts / json.loads(gltf.read_text())["buffers"][0]["uri"]
    for path, needed in ((blend, library), (stage, layer), (gltf, buffer)):
        assert same(read(path)) and read.found["needs"] == [str(needed)]
        needed.unlink()
        with pytest.raises(AissrError, match=f"{needed.name}.*missing"):
            read(path)


def test_instances_over_the_limit_are_refused_before_they_are_multiplied_out(tmp_path, read):
    ball = trimesh.creation.icosphere(5)
    field = add(np.random.default_rng(0).random((3000, 3)), [], "Field")
    field.instance_type = "VERTS"
    add(ball.vertices, ball.faces).parent = field
    with pytest.raises(AissrError, match="triangles are over the limit"):
        read(save(tmp_path / "a.blend"))


def test_each_object_groups_moved_and_mirrored_copies_but_not_resized_ones(tmp_path, read):
    first = add(name="A")
    for name, scale in (("B", (1, 1, 1)), ("C", (-1, 1, 1)), ("D", (1, 1, 1.2))):
        copy = bpy.data.objects.new(name, first.data)
        copy.location, copy.rotation_euler, copy.scale = (30, 2, 1), (1, 2, 3), scale
        bpy.context.scene.collection.objects.link(copy)
    add(name="E")
    bpy.context.view_layer.update()
    poses = {obj.name: np.array(obj.matrix_world) for obj in bpy.data.objects}
    read(save(tmp_path / "a.blend"), each_object=True)
    copies = [dict(shape["copies"]) for shape in read.found["shapes"]]
    assert [list(group) for group in copies] == [["A", "B", "C"], ["D"], ["E"]]
    assert all(np.allclose(move, poses[name], atol=1e-5) for name, move in copies[0].items())
