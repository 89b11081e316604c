import numpy as np
import pytest

from aissr.engine.errors import AissrError
from aissr.engine.prepare.files import read_file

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
        b"# Caf\xe9 in Latin-1\n0.5 -1 2\n3 4.25 -5\n0.006 7 8\n",
    ],
)
def test_reads_xyz_as_scanners_and_spreadsheets_write_it(tmp_path, text):
    points, faces = read(tmp_path, "a.XYZ", text)
    assert points.tolist() == POINTS and faces is None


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
        ("a.xyz", "3\nwater\nO 0 0 0\nH 1 0 0\nH 0 1 0\n", "'O'"),
        ("a.xyz", "0,5;1,5;2,5\n", "0,5 has a decimal comma"),
        ("a.xyz", "0,5 1,5 2,5\n", "0,5 has a decimal comma"),
        ("a.xyz", "0,5\t1,5\t2,5\n", "0,5 has a decimal comma"),
    ],
)
def test_refuses_what_it_could_only_misread(tmp_path, name, text, cause):
    with pytest.raises(AissrError, match=cause):
        read(tmp_path, name, text)
