import struct

import numpy as np
import pytest

from aissr.engine.errors import AissrError
from aissr.engine.formats.files import read_file, read_scene
from aissr.engine.meshes.triangles import area_vectors
from aissr.engine.prepare.pieces import merge

POINTS = [[0.5, -1, 2], [3, 4.25, -5], [6e-3, 7, 8]]
PYRAMID = "5 2 0\n0 0 0\n1 0 0\n1 1 0\n0 1 0\n0 0 1\n4 0 1 2 3\n3 0 1 4\n"


def read(tmp_path, name, text):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_file(tmp_path / name)


@pytest.mark.parametrize(
    "text",
    [
        "0.5 -1 2\n3 4.25 -5\n6e-3 7 8",
        "\ufeff.5\t-1\t2\r\n3\t4.25\t-5\r\n\r\n6E-3\t+7\t8.\r\n",
        "0.5 -1 2 255 0 0 0.1 floor\n3 4.25 -5 1 2 3 0.2 wall\n0.006 7 8 0 0 0 nan wall\n",
        "x,y,z,what\n0.5,-1,2,oak leg\n3,4.25,-5,top\n0.006,7,8,top\n,,,\n",
        "0.5, -1, 2\n3, 4.25, -5\n0.006, 7, 8\n",
        '"0.5";"-1";"2"\n"3";"4.25";"-5"\n"0.006";"7";"8"\n',
        "//X Y Z\n3\n  0.5 -1 2\n# a note\n  3 4.25 -5\n  0.006 7 8\n",
        "0,5;-1;2\n3;4,25;-5\n0,006;7;8\n",
        "0,5 -1 2\n3 4,25 -5\n0,006 7 8\n",
        "ID,Z,X,Y\n1,2,0.5,-1\n2,-5,3,4.25\n3,8,0.006,7\n",
        "Point;Easting (m);Northing (m);Height (m)\nP1;0.5;-1;2\nP2;3;4.25;-5\nP3;0.006;7;8\n",
        "1 0.5 -1 2\n2 3 4.25 -5\n3 0.006 7 8\n",
        "Scan 3 of 12\n0.5 -1 2\n3 4.25 -5\n0.006 7 8\n",
        "2\n0.5 -1 2\n3 4.25 -5\n1\n0.006 7 8\n",
        "ID,X,Y,Z\n1,0.5,-1,2\n2,3,4.25,-5\n3,0.006,7,8\nTotal,3.506,10.25,5\nMean,1.2,3.4,1.7\n",
        "0.5 -1 2\n3 4.25 -5\n0.006 7 8\nSum: 3.506 10.25 5\n",
        "Id,X_m,Y_m,Z_m\n70,0.5,-1,2\n12,3,4.25,-5\n31,0.006,7,8\n",
        "Point ID X Y Z\n70 0.5 -1 2\n12 3 4.25 -5\n31 0.006 7 8\n",
        "ID;X;Y;Z\n70;0.5;-1;2;oak;\n12;3;4.25;-5;oak;\n31;0.006;7;8;ash;\n",
        '"x" "y" "z"\n"1" 0.5 -1 2\n"2" 3 4.25 -5\n"3" 0.006 7 8\n',  # R
        '"U","Points:0","Points:1","Points:2"\n0.1,0.5,-1,2\n0.1,3,4.25,-5\n0.2,0.006,7,8\n',
        b"# Caf\xe9 in Latin-1\n0.5 -1 2\n3 4.25 -5\n0.006 7 8\n",
    ],
)
def test_reads_xyz_as_scanners_and_spreadsheets_write_it(tmp_path, text):
    points, faces = read(tmp_path, "a.XYZ", text)
    assert points.tolist() == POINTS and faces is None


SCAN = np.random.default_rng(0).random((40, 3)).round(4)
GRID = np.array([(x, y, x * y % 7 / 10) for y in range(4) for x in range(10)])


@pytest.mark.parametrize(
    ("points", "before", "after", "last"),
    [
        (SCAN, range(1000, 1200, 5), ",TREE", ""),
        (SCAN, [*range(1, 39), "CP1", "CP2"], "", ""),
        (SCAN, [*range(20), *range(20)], ",255", ""),
        (SCAN, range(40), "", "Summe,{},{},{}".format(*SCAN.sum(0))),
        (GRID, None, ",255,0,0", ""),
        (GRID, None, ",0.6,0.1,0.79", ""),
        (GRID, range(40), "", ""),
    ],
)
def test_an_xyz_with_no_header_loses_its_points_names_and_no_more(
    tmp_path, points, before, after, last
):
    starts = [f"{name}," for name in before] if before else [""] * len(points)
    lines = [f"{s}{x:g},{y:g},{z:g}{after}\n" for s, (x, y, z) in zip(starts, points, strict=True)]
    assert read(tmp_path, "a.xyz", "".join(lines) + last)[0].tolist() == points.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "OFF\n" + PYRAMID,
        "OFF" + PYRAMID,  # as in ModelNet
        "\ufeff# made by hand\r\nOFF\r\n\r\n" + PYRAMID.replace("\n", " # a note\r\n"),
        "COFF\n" + PYRAMID.replace("\n", " 9 9 9\n").replace("5 2 0 9 9 9", "5 2 0"),
    ],
)
def test_reads_off_with_comments_colours_and_polygons(tmp_path, text):
    vertices, faces = read(tmp_path, "a.OFF", text)
    assert vertices.shape == (5, 3) and vertices[4].tolist() == [0, 0, 1]
    assert faces.tolist() == [[0, 1, 2], [0, 2, 3], [0, 1, 4]]


def test_an_off_with_no_faces_is_a_cloud_and_keeps_its_strays(tmp_path):
    vertices, faces = read(tmp_path, "a.off", "OFF\n2 0 0\n1 2 3\nnan 0 inf\n")
    assert faces is None and np.isfinite(vertices).all(1).tolist() == [True, False]


def test_a_stray_in_the_first_row_of_an_xyz_is_not_taken_for_a_title(tmp_path):
    points, _ = read(tmp_path, "a.xyz", "NaN NaN -inf\n1 2 3\n")
    assert np.isfinite(points).all(1).tolist() == [False, True]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.off", "OFF\n" + PYRAMID[:20], "truncated"),
        ("a.off", "OFF\n" + PYRAMID[:-8], "truncated: it has 1 of its 2 faces"),
        ("a.off", "OFF\n" + PYRAMID[:-3], "truncated"),
        ("a.off", "OFF\n" + PYRAMID.replace("\n3 ", "\n999999999 "), "corner count"),
        ("a.off", "OFF\n999999999 1 0\n", "over the limit"),
        ("a.off", "v 0 0 0\n", "not an OFF file"),
        ("a.xyz", "1 2 3\n4 5", "truncated"),
        ("a.xyz", "x y z\n", "not an XYZ file"),
        ("a.xyz", "x,y,z\nn/a,1,2\n1,2,3\n", "n/a"),
        ("a.xyz", "ID,X,Y\n1,0.5,2\n2,3,4\n", "none for z"),
        ("a.xyz", "0 0 0.1 0.2 0.3 9\n0 1 0.4 0.5 0.6 9\n", "a scan's rows and columns"),
        ("a.xyz", "1,500;2,250;3,000\n", "decimal comma or a thousands separator"),
        ("a.xyz", "1,234.5;2;3\n", "thousands separator"),
    ],
)
def test_refuses_what_it_could_only_misread(tmp_path, name, text, cause):
    with pytest.raises(AissrError, match=cause):
        read(tmp_path, name, text)


U = [(0, 0), (3, 0), (3, 2), (2, 2), (2, 1), (1, 1), (1, 2), (0, 2)]  # an area of 5
UTM = np.array([500000.3, 5400000.7, 312.4])
PLY = """ply
format {} 1.0
comment Stühle
element vertex 8
property {} x
property {} y
property {} z
element face 2
property list uchar int vertex_indices
end_header
"""
DAE = """<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="{unit}"/><up_axis>Z_UP</up_axis></asset>
<library_materials><material id="m"><instance_effect url="#lost"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array id="a" count="24">{points}</float_array><technique_common>
<accessor source="#a" count="8" stride="3"><param name="X"/><param name="Y"/><param name="Z"/>
</accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>{faces}
</mesh></geometry></library_geometries>
<library_nodes><node id="n" name="Link"><instance_geometry url="#g"><bind_material>
<technique_common><instance_material symbol="m" target="#m"/></technique_common>
</bind_material></instance_geometry></node></library_nodes>
<library_visual_scenes><visual_scene id="s">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#s"/></scene></COLLADA>"""
INPUT = '<input semantic="VERTEX" source="#v" offset="0"/>'
POLYLIST = f"<polylist>{INPUT}<vcount>8</vcount><p>0 1 2 3 4 5 6 7</p></polylist>"


def rows(points):
    return "".join(" ".join(map(str, point)) + "\n" for point in np.asarray(points).tolist())


def covered(vertices, triangles):
    """The area, where no triangle may be folded over."""
    areas = area_vectors(vertices[triangles])[:, 2]
    assert areas.min() > -1e-6
    return pytest.approx(areas.sum())


def dae(points=U, faces=POLYLIST, nodes='<node><instance_node url="#n"/></node>', unit=1):
    points = np.c_[points, np.zeros(8)] if np.shape(points)[1] == 2 else points
    return DAE.format(points=rows(points), faces=faces, nodes=nodes, unit=unit)


def read_dae(tmp_path, text):
    (tmp_path / "a.dae").write_text(text, encoding="utf-8")
    objects, up = read_scene(tmp_path / "a.dae")
    assert up == "z"
    return merge([piece for pieces in objects.values() for piece in pieces])


@pytest.mark.parametrize("form", ["off", "text ply", "binary ply", "dae"])
def test_a_concave_face_at_survey_coordinates_keeps_its_outline(tmp_path, form):
    points, faces = np.c_[U, np.zeros(8)] + UTM, "8 0 1 2 3 4 5 6 7\n3 0 0 1\n"
    if form == "off":
        shape = read(tmp_path, "a.off", "OFF\n8 2 0\n" + rows(points) + faces)
    elif form == "text ply":  # as a German Windows writes it
        text = PLY.format("ascii", *["float"] * 3) + rows(points).replace(".", ",") + "\n" + faces
        shape = read(tmp_path, "a.ply", "\ufeff" + text.replace("\n", " \r\n"))
    elif form == "binary ply":
        header = PLY.format("binary_big_endian", *["double"] * 3).encode("cp1252")
        lists = struct.pack(">B8iB3i", *map(int, faces.split()))
        shape = read(tmp_path, "a.ply", header + points.astype(">f8").tobytes() + lists)
    else:
        shape = read_dae(tmp_path, dae(points))
    assert (shape[0] == points).all() and covered(*shape) == 5


@pytest.mark.parametrize("flag", ["", "7 "], ids=["as two tables", "with plyfile"])
def test_a_text_ply_may_have_other_properties_in_any_order(tmp_path, flag):
    header = PLY.format("ascii", *["float"] * 3).replace("vertex 8", "vertex 8\nproperty int id")
    header = header.replace("face 2", "face 2\nproperty int flag" if flag else "face 2")
    header = header.replace("end_header", "property uchar red\nend_header")
    points = "".join(f"9 {x} {y} 0\n" for x, y in U)
    text = f"{header}{points}{flag}4 0 1 4 5 255\n{flag}3 1 2 3 255\n"
    vertices, triangles = read(tmp_path, "a.ply", text)
    assert (vertices[:, :2] == U).all() and triangles.tolist() == [[0, 1, 4], [0, 4, 5], [1, 2, 3]]
    with pytest.raises(AissrError, match="truncated"):
        read(tmp_path, "a.ply", text[:-8])


def test_reads_a_plys_triangle_strips(tmp_path):
    header = PLY.format("ascii", *["float"] * 3).replace("face 2", "tristrips 1")
    text = header + rows(np.c_[U, np.zeros(8)]) + "9 0 1 5 4 -1 1 2 4 3\n"
    assert covered(*read(tmp_path, "a.ply", text)) == 3.5


def test_collada_has_its_unit_instances_and_holes_whatever_its_materials(tmp_path):
    frame = [(0, 0), (4, 0), (4, 4), (0, 4), (1, 1), (1, 3), (3, 3), (3, 1)]
    faces = f"<polygons>{INPUT}<ph><p>0 1 2 3</p><h>4 5 6 7</h></ph></polygons>"
    nodes = """<node><instance_node url="#n"/></node>
    <node><translate>10800001.4 0 0</translate><rotate>0 0 1 90</rotate>
    <instance_node url="#n"/></node>"""
    text = "\ufeff" + dae(frame, faces, nodes, unit=0.5).replace("\n", "\r\n")
    vertices, triangles = read_dae(tmp_path, text)
    assert covered(vertices, triangles) == 2 * 12 / 4
    assert vertices.max(0) == pytest.approx([5400000.7, 2, 0], abs=1e-6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (dae()[:400], "truncated"),
        (dae().replace('url="#g"', 'url="arm.dae#g"'), "its geometry is in arm.dae"),
        (dae(nodes="<node><skew>45 0 1 0 1 0 0</skew></node>"), "cannot be read.*skew"),
    ],
)
def test_collada_that_cannot_be_read_gets_its_reason(tmp_path, text, cause):
    with pytest.raises(AissrError, match=cause):
        read_dae(tmp_path, text)


def test_a_collada_skin_is_in_its_bind_pose(tmp_path):
    def source(name, kind, values, param):
        return f"""<source id="{name}"><{kind}_array>{values}</{kind}_array><technique_common>
        <accessor><param name="{param}"/></accessor></technique_common></source>"""

    joint, pose = '<input semantic="JOINT" source="#j" offset="0"/>', np.diag([2, 2, 2, 1])
    skin = f"""<library_controllers><controller id="c"><skin source="#g">
    <bind_shape_matrix>{rows(pose)}</bind_shape_matrix>{source("j", "Name", "Bone", "JOINT")}
    {source("i", "float", rows(np.eye(4)), "TRANSFORM")}{source("w", "float", 1, "WEIGHT")}
    <joints>{joint}<input semantic="INV_BIND_MATRIX" source="#i"/></joints>
    <vertex_weights>{joint}<input semantic="WEIGHT" source="#w" offset="1"/>
    <vcount>{"1 " * 8}</vcount><v>{"0 0 " * 8}</v></vertex_weights>
    </skin></controller></library_controllers><library_nodes>"""
    text = dae(nodes='<node><instance_controller url="#c"/></node>')
    assert covered(*read_dae(tmp_path, text.replace("<library_nodes>", skin))) == 20
