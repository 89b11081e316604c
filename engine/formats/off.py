"""OFF, as two tables for numpy. trimesh takes a cut file for whole, and fans concave faces."""

import re
from pathlib import Path

import numpy as np

from ..errors import AissrError
from ..meshes.polygons import triangulate_lists
from ..prepare.source import MAX_POINTS, MAX_TRIANGLES, check_count
from .tables import data_rows, open_text, read_columns, read_lists, take


def read_off(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    with open_text(path) as file:
        rows = data_rows(file)
        keyword = re.fullmatch(r"([A-Z]*)(4?n?)OFF\s*(.*)", next(rows, ""))
        if keyword and (keyword[2] or keyword[3] == "BINARY"):
            raise AissrError("only text OFF files of three dimensions can be read")
        header = keyword and re.match(r"(\d+)\s+(\d+)", keyword[3] or next(rows, ""))
        if not header:
            raise AissrError("this is not an OFF file: it does not start with OFF and two counts")
        points, faces = map(int, header.groups())
        if not points:
            raise AissrError("there are no vertices")
        check_count(points, "vertices", MAX_POINTS)
        check_count(faces, "faces", MAX_TRIANGLES)
        vertices = np.concatenate([read_columns(block) for block in take(rows, points, "vertices")])
        found = [triangulate_lists(vertices, *read_lists(b)) for b in take(rows, faces, "faces")]
    if found and not any(map(len, found)):
        raise AissrError("the file is damaged: a face's row must start with its corner count")
    return vertices, np.concatenate(found) if found else None
