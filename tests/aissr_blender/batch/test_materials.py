"""The source in a batch's collider files lies in its place, and looks as it did."""

import json
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from aissr.aissr_blender.batch.importing import empty_scene
from aissr.aissr_blender.batch.materials import source_meshes
from aissr.aissr_blender.store.arrays import read as read_array
from aissr.aissr_blender.store.arrays import translation
from aissr.engine.formats.dae_looks import write_obj

pytestmark = pytest.mark.usefixtures("registered")
QUAD = np.array([(0, 0, 0), (1.2, 0, 0), (1.2, 0.8, 0), (0, 0.8, 0.3)])
UTM = np.array([500000.3, 5400000.7, 312.4])
ROWS = [" ".join(map(str, point)) for point in (QUAD + UTM).tolist()]
DAE = f"""<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><up_axis>Z_UP</up_axis></asset>
<library_images><image id="i"><init_from>maps/old%20oak.png</init_from></image></library_images>
<library_effects><effect id="e"><profile_COMMON><technique sid="t"><phong>
<diffuse><texture texture="i" texcoord="uv"/></diffuse></phong></technique></profile_COMMON>
</effect></library_effects>
<library_materials><material id="m" name="Oak"><instance_effect url="#e"/></material>
<material id="broken"><instance_effect url="#lost"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array>{" ".join(ROWS)}</float_array><technique_common><accessor>
<param name="X"/><param name="Y"/><param name="Z"/></accessor></technique_common></source>
<source id="t"><float_array>0.25 0.75</float_array><technique_common><accessor>
<param name="S"/><param name="T"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<polylist material="s"><input semantic="VERTEX" source="#v" offset="0"/>
<input semantic="TEXCOORD" source="#t" offset="1"/><vcount>4</vcount><p>0 0 1 0 2 0 3 0</p>
</polylist></mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="s"><node name="Top"><instance_geometry url="#g">
<bind_material><technique_common><instance_material symbol="s" target="#m"/>
<instance_material symbol="other" target="#broken"/></technique_common></bind_material>
</instance_geometry></node></visual_scene></library_visual_scenes></COLLADA>"""


@pytest.fixture
def shown(read, tmp_path_factory):
    """The file's one owner, its mesh and the files that it needs. It must lie as it was read."""

    def shown(path):
        corners, folder = read(path, each_object=True), tmp_path_factory.mktemp("work")
        if path.suffix == ".dae":
            names, up = write_obj(path, folder / "collada.obj")
            read.found["collada"] = {"file": str(folder / "collada.obj"), "names": names, "up": up}
        found = read.found | {"imported": path.suffix == ".obj"}
        origin = corners[0, 0].round()
        empty_scene()
        meshes, needs = source_meshes(path, folder, None, found, translation(-origin))
        ((owner, (mesh,)),) = meshes.items()
        points = read_array(mesh.vertices, "co", 3) + origin
        assert abs(points[:, None] - corners.reshape(-1, 3)).max(2).min(0).max() < 1e-4
        return owner, mesh, set(filter(Path.is_file, needs))

    return shown


@pytest.fixture
def oak(tmp_path):
    (tmp_path / "maps").mkdir()
    Image.new("RGB", (4, 4), "brown").save(path := tmp_path / "maps" / "old oak.png")
    return path


def has_oak(mesh):
    (material,) = mesh.materials
    (image,) = (node.image for node in material.node_tree.nodes if node.type == "TEX_IMAGE")
    uv = read_array(mesh.uv_layers[0].uv, "vector", 2)
    packed = image.packed_file and image.size[:] == (4, 4)
    return material.name == "Oak" and packed and np.allclose(uv, (0.25, 0.75))


def is_red(mesh):
    return np.allclose(mesh.color_attributes[0].data[0].color, (1, 0, 0, 1), atol=1e-3)


def test_collada_keeps_its_texture(tmp_path, shown, oak):
    (tmp_path / "a.dae").write_text(DAE)
    owner, mesh, needs = shown(tmp_path / "a.dae")
    assert owner == "Top" and has_oak(mesh) and oak in needs


def test_a_far_obj_with_decimal_commas_keeps_its_texture_and_colours(tmp_path, shown, oak):
    (tmp_path / "oak.mtl").write_text("newmtl Oak\nmap_Kd maps\\old oak.png\n")
    rows = "".join(f"v {row} 1.0 0 0\n" for row in ROWS) + "vt 0.25 0.75\n"
    text = f"mtllib oak.mtl\n{rows.replace('.', ',')}usemtl Oak\nf 1/1 2/1 3/1 4/1\n"
    (tmp_path / "a.obj").write_text(text)
    _, mesh, needs = shown(tmp_path / "a.obj")
    assert has_oak(mesh) and is_red(mesh) and needs == {oak, tmp_path / "oak.mtl"}


def test_a_far_gltf_under_a_turned_root_keeps_its_texture(tmp_path, shown, oak):
    visual = trimesh.visual.TextureVisuals(uv=[(0.25, 0.75)] * 4, image=Image.open(oak))
    quad = trimesh.Trimesh(QUAD, [(0, 1, 2), (0, 2, 3)], visual=visual)
    tree = json.loads(quad.scene().export(file_type="gltf", embed_buffers=True)["model.gltf"])
    tree["images"], tree["materials"][0]["name"] = [{"uri": "maps/old%20oak.png"}], "Oak"
    tree["meshes"][0]["primitives"] *= 2
    tree["nodes"] = [
        {"rotation": [0.1, 0.5, 0.7, 0.5], "scale": [2, 2, 2], "children": [1]},
        {"name": "Top", "mesh": 0, "translation": UTM.tolist()},
    ]
    tree["scenes"] = [{"nodes": [0]}]
    (tmp_path / "a.gltf").write_text(json.dumps(tree), encoding="utf-8-sig")
    owner, mesh, needs = shown(tmp_path / "a.gltf")
    assert owner == "Top" and has_oak(mesh) and needs == {oak}


def test_a_far_ply_keeps_its_colours(tmp_path, shown):
    properties = [f"double {axis}" for axis in "xyz"] + ["uchar red", "uchar green", "uchar blue"]
    header = "".join(f"property {own}\n" for own in properties)
    rows = "".join(f"{row} 255 0 0\n" for row in ROWS)
    (tmp_path / "a.ply").write_text(
        f"ply\nformat ascii 1.0\nelement vertex 4\n{header}element face 1\n"
        f"property list uchar int vertex_indices\nend_header\n{rows}4 0 1 2 3\n"
    )
    assert is_red(shown(tmp_path / "a.ply")[1])
