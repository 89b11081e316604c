"""STL, with numpy. Blender and trimesh refuse a padded file, and read half of a cut text."""

import re
from pathlib import Path

import numpy as np

from ..errors import AissrError
from ..prepare.origin import single_unless_far
from ..prepare.source import MAX_TRIANGLES, check_count
from .tables import open_text, read_columns
from .welding import weld

PADDING = 1024  # bytes that some programs leave after the last triangle
FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def binary_count(path: Path) -> int | None:
    """A binary file's triangles, or None for a text. Refuses one that is cut or too large."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(4096)
        file.seek(max(0, size - 4096))
        tail = file.read()
    count = int.from_bytes(head[80:84], "little")
    promised = 84 + FACET.itemsize * count
    if promised <= size <= promised + PADDING * (count > 0):
        check_count(count, "triangles", MAX_TRIANGLES)
        return count
    if b"\0" in head or not re.search(rb"(?im)^\W*solid", head):
        raise AissrError(
            f"the file is truncated, or is not STL: its header promises {count:,} triangles, "
            f"which take {promised:,} bytes, but it has {size:,}"
        )
    if not re.search(rb"(?is)end ?solid(?!.*\sfacet\s+normal)", tail):
        raise AissrError("the file is truncated: it does not end with endsolid")
    return None


def read_stl(path: Path) -> tuple[np.ndarray, np.ndarray]:
    if (count := binary_count(path)) is None:
        corners = single_unless_far(_text_corners(path))
    else:
        corners = np.fromfile(path, FACET, count, offset=84)["corners"].reshape(-1, 3)
    return weld(corners)


def _text_corners(path: Path) -> np.ndarray:
    blocks, facets = [], 0
    with open_text(path) as file:
        while text := (file.read(1 << 22) + file.readline()).lower():
            blocks.append(read_columns(re.findall(r"(?m)^[ \t]*vertex[ \t](.*)", text)))
            facets += len(re.findall(r"end ?loop\s", text))
            check_count(facets, "triangles", MAX_TRIANGLES)
    if len(corners := np.concatenate(blocks)) != 3 * facets:
        raise AissrError(f"it is damaged: its {facets:,} facets have {len(corners):,} corners")
    return corners
