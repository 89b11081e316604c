"""Read the formats that Blender has no importer for: OFF meshes and XYZ point clouds."""

import io
import re
import warnings
from pathlib import Path

import numpy as np
from trimesh.exchange.off import load_off

from .errors import AissrError


def read_file(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """Vertices (V, 3), and triangles (T, 3) or None for a cloud, in the file's own axes."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    return _read_off(text) if path.suffix.lower() == ".off" else (_read_xyz(text), None)


def _read_off(text: str) -> tuple[np.ndarray, np.ndarray | None]:
    text = re.sub("#.*", "", text)
    header = re.match(r"\s*[A-Z]*OFF\s*(\d+)\s+(\d+).*", text)
    if not header:
        raise AissrError("this is not an OFF file: it does not start with OFF and two counts")
    # trimesh takes a file that ends among its faces for a whole one.
    rows = sum(1 for _ in re.finditer(r"\n[ \t]*\S", text[header.end() :]))
    if rows < (promised := int(header[1]) + int(header[2])):
        raise AissrError(f"the file is truncated: it has {rows:,} of its {promised:,} rows")
    try:
        mesh = load_off(io.StringIO(text))
    except (ValueError, IndexError, TypeError) as error:
        raise AissrError(f"this OFF file is damaged or truncated: {error}") from error
    return mesh["vertices"], mesh["faces"] if int(header[2]) else None


def _read_xyz(text: str) -> np.ndarray:
    """The first three columns. trimesh would refuse titles, comments and columns of words."""
    number = r'"?[-+]?\.?\d[^\s,;]*'
    row = re.search(rf"^[ \t]*{number}([ \t,;]+{number}){{2}}.*", text, re.MULTILINE)
    if not row:
        raise AissrError("this is not an XYZ file: it has no rows of x, y and z")
    # In "1,5;2,5;3,5" or "1,5 2,5 3,5" a comma is a decimal mark, and loadtxt will refuse it.
    commas = "," in row[0] and not re.search(r";|,\d+\s+[-+\d]", row[0])
    delimiter = "," if commas else ";" if ";" in row[0] else None
    try:
        with warnings.catch_warnings(action="ignore"):
            rows = io.StringIO(text[row.start() :])
            return np.loadtxt(rows, delimiter=delimiter, usecols=(0, 1, 2), ndmin=2, quotechar='"')
    except ValueError as error:
        raise AissrError(
            f"this XYZ file is truncated, or is not rows of x, y and z like 1.5 0 -2: {error}"
        ) from error
