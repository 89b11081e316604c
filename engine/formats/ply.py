"""PLY, with plyfile. Blender's importer rounds doubles, and trimesh refuses mixed polygons."""

import re
import shutil
from contextlib import suppress
from io import BytesIO
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np
from plyfile import PlyData, PlyParseError

from ..errors import AissrError
from ..meshes.polygons import check_indices, triangulate_lists, triangulate_strips
from ..prepare.origin import single_unless_far
from ..prepare.pieces import Shape
from .tables import read_lists, take
from .welding import valid_triangles

LONGEST_HEADER = 1 << 20
CORNERS = ("vertex_indices", "vertex_index")


def read_ply(path: Path) -> Shape:
    with TemporaryFile() as copy:
        header = _copy_plainly(path, copy)
        with suppress(PlyParseError, ValueError, AissrError):  # plyfile then names the fault
            if "format ascii" in header and (shape := _read_plain_text(header, copy)):
                return shape
        try:
            tables = {element.name: element.data for element in _parse(copy)}
        except (PlyParseError, ValueError, OverflowError) as error:
            raise AissrError(f"this PLY file is truncated or damaged: {error}") from error
    if "vertex" not in tables or not {*"xyz"} <= {*tables["vertex"].dtype.names}:
        raise AissrError("it has no vertex element with x, y and z")
    vertices = single_unless_far(np.column_stack([tables["vertex"][axis] for axis in "xyz"]))
    if len(tables.get("face", ())):
        triangles = triangulate_lists(vertices, *_corners(tables["face"]))
        return vertices, valid_triangles(triangles)
    if len(tables.get("tristrips", ())):
        indices, sizes = _corners(tables["tristrips"])
        triangles = triangulate_strips(np.insert(indices.astype(int), sizes.cumsum(), -1))
        check_indices(triangles, len(vertices))
        return vertices, triangles
    return vertices, None


def _read_plain_text(header: str, file: IO[bytes]) -> Shape | None:
    """Vertices and then faces as two tables, since plyfile reads text number by number."""
    counts = re.findall(r"(?m)^element\s+(\w+)\s+(\d+)$", header)
    empty = PlyData.read(
        BytesIO(re.sub(r"(?m)^(element\s+\w+\s+)\d+$", r"\g<1>0", header).encode())
    )
    used = [(name, int(count)) for name, count in counts if int(count)]
    if [name for name, _ in used] not in (["vertex"], ["vertex", "face"]):
        return None
    if len(used) == 2 and not any(own.name in CORNERS for own in empty["face"].properties[:1]):
        return None
    names = [own.name for own in empty["vertex"].properties]
    file.seek(0)
    rows = islice((row.decode("ascii") for row in file), header.count("\n"), None)
    blocks = []
    for block in take(rows, used[0][1], "vertices"):
        if (table := np.loadtxt(block, ndmin=2, comments=None)).shape[1] != len(names):
            return None
        blocks.append(table[:, [names.index(axis) for axis in "xyz"]])
    vertices = single_unless_far(np.concatenate(blocks))
    if len(used) == 1:
        return vertices, None
    found = [triangulate_lists(vertices, *read_lists(b)) for b in take(rows, used[1][1], "faces")]
    return vertices, valid_triangles(np.concatenate(found))


def _copy_plainly(path: Path, copy: IO[bytes]) -> str:
    """Gives the header. plyfile takes only ASCII, with no spare spaces and no decimal commas."""
    with path.open("rb") as file:
        if not (end := re.search(rb"\send_header[ \t]*(\r\n?|\n)", file.read(LONGEST_HEADER))):
            raise AissrError("the file is truncated: its header has no end")
        lines = end.string[: end.end()].decode("ascii", "ignore").splitlines()
        header = "".join(f"{line.strip()}\n" for line in lines if line.strip())
        file.seek(end.end())
        if "format ascii" not in header:
            copy.write(header.encode())
            shutil.copyfileobj(file, copy)
            return header
        # Survey coordinates are often declared as float, but have a double's digits.
        copy.write(re.sub(r"property float(32)? ", "property double ", header).encode())
        while block := file.read(1 << 22) + file.readline():
            rows = re.sub(rb"1\.#\w+", b"nan", block.replace(b",", b".")).splitlines()
            copy.write(b"".join(row + b"\n" for row in rows if row.strip()))
    return header


def _parse(file: IO[bytes]) -> PlyData:
    """Binary faces are mapped at once if all are triangles, and else read one by one."""
    file.seek(0)
    try:
        return PlyData.read(file, known_list_len={"face": dict.fromkeys(CORNERS, 3)})
    except PlyParseError as error:
        if "list length" not in str(error):
            raise
    file.seek(0)
    return PlyData.read(file)


def _corners(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All the lists' indices, and each list's size."""
    if not (names := [name for name in table.dtype.names or () if name in CORNERS]):
        raise AissrError("its faces have no vertex_indices")
    if (lists := table[names[0]]).ndim == 2:
        return lists.ravel(), np.full(len(lists), 3)
    return np.concatenate(list(lists)), np.array([len(own) for own in lists])
