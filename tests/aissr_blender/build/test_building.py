import json
import struct

import bpy
import numpy as np
import pytest

from aissr.aissr_blender.build.building import build
from aissr.aissr_blender.store.results import parts_of
from aissr.engine.primitives.box import Box
from aissr.engine.primitives.free_form import FreeForm
from aissr.engine.primitives.superquadric import Superquadric
from aissr.engine.result.abstraction import Abstraction, Part

from ..scenes import corner_normals, gap, points, pose, table_abstraction, table_result, volume

pytestmark = pytest.mark.usefixtures("addon")

TETRAHEDRON = FreeForm(
    (1, 2, 3),
    ((0, 0, 1), (1, 0, -1), (-1, 1, -1), (-1, -1, -1)),
    ((0, 1, 2), (0, 2, 3), (0, 3, 1), (1, 3, 2)),
)
BENT = Superquadric((0.2, 0.3, 1), (0.3, 0.9), (0.3, -0.2), (0.8, 0.4))
EVERY_TYPE = pytest.mark.parametrize(
    "kind", [BENT, Box((1, 2, 3)), TETRAHEDRON], ids=lambda k: k.type
)


def one_part(kind):
    return parts_of(build(Abstraction([kind], [Part(0, pose())], 1.0), "Thing"))[0]


@EVERY_TYPE
@pytest.mark.parametrize("flip", [False, True])
def test_parts_lie_where_the_abstraction_puts_them_and_face_outward(kind, flip):
    poses = [pose(1, 2, 3), pose(1, 2, 4.5, (1, -1, 1)), pose(9, 0, 0, (-1, -1, -1))]
    abstraction = Abstraction([kind], [Part(0, matrix) for matrix in poses], 1.0)
    parts = parts_of(build(abstraction, "Thing", flip_mirrored=flip))
    for part, (vertices, _) in zip(parts, abstraction.meshes(), strict=True):
        assert points(part) == pytest.approx(vertices, abs=1e-5)
        assert volume(part) > 0
    assert [min(part.scale) for part in parts] == ([1, 1, 1] if flip else [1, -1, -1])
    assert len({part.data for part in parts}) == (2 if flip else 1)


@EVERY_TYPE
def test_every_type_can_be_resized(kind):
    part = one_part(kind)
    width = np.ptp(points(part)[:, 1])
    part.data.aissr.size[1] *= 2
    assert np.ptp(points(part)[:, 1]) == pytest.approx(2 * width, rel=0.2)


def test_a_kind_is_one_mesh_with_a_colour_of_its_own():
    _, top, legs = table_result()
    assert {leg.data for leg in legs} == {legs[0].data} != {top.data}
    assert top.active_material.diffuse_color[:] != legs[0].active_material.diffuse_color[:]


def test_names_are_readable_and_need_no_suffix():
    for _ in range(2):
        build(table_abstraction(), "Table.001")
    blocks = [*bpy.data.objects, *bpy.data.meshes, *bpy.data.materials, *bpy.data.collections]
    assert not [block.name for block in blocks if "." in block.name]
    assert {"Table_001_Slab_1", "Table_001_Post_4"} <= set(bpy.data.objects.keys())


def test_the_root_stands_on_the_floor_and_moves_everything():
    result, top, legs = table_result()
    assert result.aissr.root.location[:] == pytest.approx((0, 0, 0), abs=1e-6)
    before = points(top, *legs)
    result.aissr.root.location.x += 5
    assert points(top, *legs) == pytest.approx(before + np.array([5, 0, 0]), abs=1e-5)


def test_a_legs_origin_is_where_it_meets_the_top():
    _, top, legs = table_result()
    assert legs[0].matrix_world.translation[:] == pytest.approx((0.8, 0.45, 0.8))
    assert top.matrix_world.translation[:] == pytest.approx((0, 0, 0.85))


def test_a_box_shades_flat_and_a_ball_shades_round():
    box, ball = one_part(Superquadric((1, 2, 0.5), (0.02, 0.02))), one_part(Superquadric((1, 1, 1)))
    large = [face for face in box.data.polygons if face.area > 0.1]
    assert (
        min((corner_normals(box)[f.loop_indices] @ np.array(f.normal)).min() for f in large) > 0.999
    )
    outward = points(ball)[[loop.vertex_index for loop in ball.data.loops]]
    assert (corner_normals(ball) * outward).sum(axis=1).min() > 0.995


@pytest.mark.parametrize("flip", [False, True])
def test_uvs_are_even_unmirrored_and_do_not_overlap(flip):
    kind = Superquadric((0.2, 0.3, 1), (0.05, 0.05))
    mirrored = Abstraction([kind], [Part(0, pose(scale=(-1, 1, 1)))], 1.0)
    mesh = parts_of(build(mirrored, "Beam", flip_mirrored=flip))[0].data
    uvs = np.array([uv.vector[:] for uv in mesh.uv_layers[0].uv]).reshape(-1, 4, 2)
    (ax, ay), (bx, by) = (uvs[:, 2] - uvs[:, 0]).T, (uvs[:, 3] - uvs[:, 1]).T
    density = (ax * by - ay * bx) / 2 / [face.area for face in mesh.polygons]
    assert uvs.min() >= 0 and uvs.max() <= 1
    assert density.min() > 0
    flat = density[[max(map(abs, face.normal)) > 0.999 for face in mesh.polygons]]
    assert flat.max() < 1.3 * flat.min()
    centres = uvs.mean(axis=1)[:, None]
    inside = ((uvs.min(axis=1) < centres) & (centres < uvs.max(axis=1))).all(axis=2)
    assert (inside.sum(axis=1) == 1).all()


@pytest.mark.parametrize("colours", ["KIND", "SOURCE"])
def test_gltf_keeps_one_mesh_for_each_kind(tmp_path, colours):
    result, *_ = table_result()
    bpy.ops.aissr.colour(by=colours)
    bpy.data.objects.remove(bpy.data.objects["Table"])
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "table.glb"))
    data = (tmp_path / "table.glb").read_bytes()
    document = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    assert len(document["meshes"]) == 2
    assert sum("mesh" in node for node in document["nodes"]) == len(parts_of(result))


def test_json_imports_as_editable_parts(tmp_path):
    (tmp_path / "desk.json").write_text(table_abstraction().to_json())
    bpy.ops.aissr.import_json(filepath=str(tmp_path / "desk.json"))
    parts = parts_of(bpy.data.collections["desk_Parts"])
    assert gap(points(*parts), np.concatenate([v for v, _ in table_abstraction().meshes()])) < 1e-5
    assert parts[0].data.aissr.size[:] == pytest.approx((2, 1.2, 0.1))


@pytest.mark.parametrize(
    ("text", "cause"), [("{}", "an AISSR abstraction"), ("[", "annot read"), (None, "No such")]
)
def test_a_file_that_is_not_an_abstraction_is_refused(tmp_path, text, cause):
    if text:
        (tmp_path / "bad.json").write_text(text)
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.aissr.import_json(filepath=str(tmp_path / "bad.json"))
    assert not bpy.data.objects


@pytest.mark.parametrize(
    ("parts", "resolution", "cause"),
    [(5000, 4, "5,000 parts are over the limit"), (100, 64, "faces are over the limit")],
)
def test_a_json_that_would_hang_blender_is_refused(tmp_path, parts, resolution, cause):
    kind = Superquadric((1, 1, 1), (1, 1), resolution=resolution)
    (tmp_path / "big.json").write_text(Abstraction([kind], [Part(0, np.eye(4))] * parts).to_json())
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.aissr.import_json(filepath=str(tmp_path / "big.json"))
    assert not bpy.data.objects
