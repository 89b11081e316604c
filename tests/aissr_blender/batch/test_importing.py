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

from aissr.aissr_blender.batch.importing import empty_scene, import_file, operator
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


@pytest.mark.parametrize("name", ["a.ply", "text.ply", "a.obj"])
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
        try:
            read(path)
            (message,) = read.found["notes"]  # an OBJ's first vertices are a cloud too
            assert name == "a.obj"
        except AissrError as error:
            message = str(error)
        assert "truncated" in message and "\n" not in message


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


def test_objects_are_read_by_name_whatever_order_the_importer_made_them_in(tmp_path):
    for name in "cadb":
        add().name = name
    path = save(tmp_path / "a.fbx")
    empty_scene()
    assert [obj.name for obj in import_file(path, tmp_path, None).objects] == [*"abcd"]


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


UTM = np.array([500000.3, 5400000.7, 312.4])
Y_UP = BALL.vertices[:, [0, 2, 1]] * (1, 1, -1)


def obj_text(vertices=Y_UP, faces=BALL.faces):
    lines = [f"v {x:.6f} {y:.6f} {z:.6f}" for x, y, z in vertices]
    return "\n".join(lines + [f"f {a} {b} {c}" for a, b, c in faces + 1]) + "\n"


@pytest.mark.parametrize(
    "content",
    [
        b"# From C:\\models\\\r\n" + obj_text().encode(),
        "g 表\n".encode("shift-jis") + obj_text().encode(),  # which ends in a backslash
        obj_text().replace(".", ",").encode(),
        re.sub(r"(?m)^(\w \S+) ", r"\1 \\\n  ", obj_text()).encode(),
        obj_text().replace(" ", "\t").replace("\n", " # a note\n").encode(),
    ],
    ids=["folder", "shift-jis", "commas", "continued", "tabs"],
)
def test_reads_an_obj_as_people_save_it(tmp_path, read, content):
    (tmp_path / "a.obj").write_bytes(content)
    assert same(read(tmp_path / "a.obj")) and not read.found["notes"]


def test_an_obj_cut_at_a_line_break_is_named(tmp_path, read):
    (tmp_path / "a.obj").write_text(obj_text([*Y_UP, *Y_UP[:24] + 1]))
    read(tmp_path / "a.obj")
    assert read.found["notes"] == ["24 of its 186 vertices have no face: it may be truncated"]


@pytest.mark.parametrize("name", ["a.obj", "a.glb", "a.stl", pytest.param("a.usda", marks=PXR)])
def test_survey_coordinates_keep_their_precision(tmp_path, read, name):
    path, far = tmp_path / name, UTM[[0, 2, 1]] * (1, 1, -1)
    moves = [(0, 0, 0), (7.3, 0, 0)]
    if name == "a.obj":
        both = np.concatenate([Y_UP + far + move for move in moves])
        path.write_text(obj_text(both, np.r_[BALL.faces, BALL.faces + len(Y_UP)]))
    elif name == "a.stl":
        balls = [BALL.copy().apply_translation(UTM + move) for move in moves]
        trimesh.util.concatenate(balls).export(path, "stl_ascii")
    elif name == "a.glb":
        scene = trimesh.Scene()
        for move in moves:
            pose = trimesh.transformations.translation_matrix(far + move)
            scene.add_geometry(trimesh.Trimesh(Y_UP, BALL.faces), transform=pose)
        scene.export(path)
    else:  # in centimetres, and Y up
        prims = [
            f"""def Mesh "m{i}" {{
            double3 xformOp:translate = {tuple((100 * (far + move)).tolist())}
            uniform token[] xformOpOrder = ["xformOp:translate"]
            point3f[] points = {[*map(tuple, (100 * Y_UP).tolist())]}
            int[] faceVertexCounts = {[3] * len(BALL.faces)}
            int[] faceVertexIndices = {BALL.faces.ravel().tolist()}
            }}\n"""
            for i, move in enumerate(moves)
        ]
        path.write_text('#usda 1.0\ndef Xform "all" {\n' + "".join(prims) + "}\n")
    assert same(read(path) - UTM, np.concatenate([BALL.triangles + move for move in moves]))


def test_survey_coordinates_that_blender_rounds_are_refused(tmp_path, read):
    add().location = UTM
    with pytest.raises(AissrError, match="round its survey coordinates"):
        read(save(tmp_path / "a.fbx"))


def test_a_cloud_and_a_mesh_in_one_file_both_count(tmp_path, read):
    cloud = trimesh.PointCloud(trimesh.sample.sample_surface(BALL, 2000, seed=0)[0])
    trimesh.Scene([cloud, trimesh.creation.box()]).export(tmp_path / "a.glb")
    on_box = abs(read(tmp_path / "a.glb")).max((1, 2)) < 0.51
    assert (~on_box).sum() == 2000 and on_box.sum() > 200


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"asset": {"version": "1.0"}, "buffers": {"a": {}}}, "glTF 1.0"),
        ({"extensionsRequired": ["EXT_new"], "extensionsUsed": ["EXT_new"]}, "EXT_new"),
    ],
)
def test_a_valid_gltf_that_cannot_be_read_gets_its_reason(tmp_path, read, change, cause):
    add()
    path = save(tmp_path / "a.gltf")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(AissrError, match=cause) as error:
        read(path)
    assert "damaged" not in str(error.value)


def test_an_obj_that_is_rewritten_keeps_its_materials_for_colliders(tmp_path, tmp_path_factory):
    (tmp_path / "a.mtl").write_text("newmtl Oak\nKd 0.5 0.25 0\n")
    text = "mtllib a.mtl\nusemtl Oak\n" + obj_text().replace(".", ",")
    (tmp_path / "a.obj").write_text(text)
    (obj,) = import_file(tmp_path / "a.obj", tmp_path_factory.mktemp("copy"), None, True).objects
    assert obj.active_material.diffuse_color[:3] == (0.5, 0.25, 0)
