"""Read the formats that Blender has no importer for: OFF meshes and XYZ point clouds.

Both are tables, which numpy reads. trimesh takes a truncated OFF for a whole one, refuses an XYZ
with a title or a column of words, and needs several times the memory.
"""

import re
from collections.abc import Iterator
from itertools import chain, compress, islice
from pathlib import Path

import numpy as np

from ..errors import AissrError
from ..meshes.triangles import triangulate
from .source import MAX_POINTS, MAX_TRIANGLES

_NUMBER = re.compile(r"[-+]?([\d.]+(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)


def read_file(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """Vertices (V, 3), and triangles (T, 3) or None for a cloud, in the file's own axes."""
    name = path.suffix[1:].upper()
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        rows = filter(None, (line.partition("#")[0].strip().rstrip(",;") for line in file))
        try:
            return _read_off(rows) if name == "OFF" else (_read_xyz(rows), None)
        except AissrError:
            raise
        except ValueError as error:
            raise AissrError(f"this {name} file is truncated or damaged: {error}") from error


def _read_off(rows: Iterator[str]) -> tuple[np.ndarray, np.ndarray | None]:
    keyword = re.fullmatch(r"[A-Z]*OFF\s*(.*)", next(rows, ""))
    header = keyword and re.match(r"(\d+)\s+(\d+)", keyword[1] or next(rows, ""))
    if not header:
        raise AissrError("this is not an OFF file: it does not start with OFF and two counts")
    vertices = np.loadtxt(
        _take(rows, int(header[1]), "vertices", MAX_POINTS), usecols=(0, 1, 2), ndmin=2
    )
    if not int(header[2]):
        return vertices, None
    faces = _take(rows, int(header[2]), "faces", MAX_TRIANGLES)
    sizes = np.loadtxt(faces, np.int32, usecols=0, ndmin=1)
    if sizes.max() < 3 or sizes.max() > max(map(len, faces)):
        raise AissrError("this OFF file is damaged: a face's row must start with its corner count")
    triangles, owners = [], []
    for size in np.unique(sizes[sizes >= 3]):
        alike = compress(faces, sizes == size)
        triangles.append(triangulate(np.loadtxt(alike, int, usecols=range(1, size + 1), ndmin=2)))
        owners.append(np.flatnonzero(sizes == size).repeat(size - 2))
    return vertices, np.concatenate(triangles)[np.concatenate(owners).argsort(kind="stable")]


def _take(rows: Iterator[str], count: int, name: str, limit: int) -> list[str]:
    if not count:
        raise AissrError(f"there are no {name}")
    if count > limit:
        raise AissrError(f"{count:,} {name} are over the limit of {limit:,}")
    if len(taken := list(islice(rows, count))) < count:
        raise AissrError(f"the file is truncated: it has {len(taken):,} of its {count:,} {name}")
    return taken


def _read_xyz(rows: Iterator[str]) -> np.ndarray:
    """The first three columns, after any title, column names or count."""
    if not (first := next(filter(_has_numbers, rows), None)):
        raise AissrError("this is not an XYZ file: it has no rows of x, y and z")
    if re.search(r";|,\d+\s+[-+\d]", first) and "," in (text := re.split(r"[\s;]", first)[0]):
        raise AissrError(f"{text} has a decimal comma: save the file with decimal points")
    delimiter = ";" if ";" in first else "," if "," in first.split()[0] else None
    rows = chain([first], rows)
    return np.loadtxt(rows, delimiter=delimiter, usecols=(0, 1, 2), ndmin=2, quotechar='"')


def _has_numbers(row: str) -> bool:
    """Two are enough, so that a first point with a bad value is refused and not passed over."""
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in re.split(r'[\s,;"]+', row)) >= 2
