import os
import struct

import pytest

from aissr.batch.converting.checks import check_file
from aissr.batch.formats import MAX_BYTES
from aissr.engine.errors import AissrError
from aissr.engine.prepare.source import MAX_TRIANGLES

TOO_MANY = MAX_TRIANGLES + 1


@pytest.mark.parametrize(
    ("name", "head", "size"),
    [
        ("a.obj", b"v 0 0 0\n", MAX_BYTES + 1),
        ("a.stl", bytes(80) + struct.pack("<I", TOO_MANY), 84 + 50 * TOO_MANY),
        ("a.ply", b"ply\nformat ascii 1.0\nelement face %d\nend_header\n" % TOO_MANY, 99),
    ],
)
def test_a_file_over_the_limit_is_refused_from_its_size_or_header(tmp_path, name, head, size):
    (tmp_path / name).write_bytes(head)
    os.truncate(tmp_path / name, size)  # sparse, so it takes no room
    with pytest.raises(AissrError, match="over the limit"):
        check_file(tmp_path / name)
    (tmp_path / name).unlink()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xyz", b"\xef\xbb\xbf \r\n", "empty"),
        ("a.fbx", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.obj", "v 0 0 0\n".encode("utf-16"), "save it as UTF-8"),
        ("a.xyz", b"OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n", "not XYZ"),
        ("a.max", b"data", r"\.max files cannot be read.*\.fbx"),
        ("README", b"words", "no extension"),
    ],
)
def test_what_is_no_model_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(AissrError, match=cause):
        check_file(tmp_path / name)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_without_waiting_on_it(tmp_path):
    os.mkfifo(tmp_path / "a.obj")
    with pytest.raises(AissrError, match="not a regular file"):
        check_file(tmp_path / "a.obj")
