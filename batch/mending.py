"""Copy a file into the plain form that Blender's importers read correctly.

Left alone, they refuse a byte-order mark or lose the line after it, and they move a coordinate that
is not finite to zero, which would draw a spike. Here such a coordinate becomes STRAY.
"""

import codecs
import json
import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

import numpy as np

from ..engine.errors import AissrError
from .checks import stl_size

STRAY = 1e30
_NOT_FINITE = re.compile(r"(?<!\S)[-+]?(nan(\(\w*\))?|inf(inity)?|1\.#\w+)(?!\S)", re.IGNORECASE)
_PLY_TYPES = {
    **{"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2"},
    **{"int": "i4", "uint": "u4", "float": "f4", "double": "f8"},
}


class Mended(NamedTuple):
    path: Path
    needs: tuple[Path, ...] = ()  # other files that hold its geometry
    vertices: int = 0  # how many an OBJ lists, since the importer drops those that no face uses
    strays: int = 0  # how many of those are not finite
    last_line: str = ""  # an OBJ's, if no line break follows it


def mend(source: Path, folder: Path) -> Mended:
    suffix = source.suffix.lower()
    copy = folder / f"source{suffix}"
    with source.open("rb") as file:
        head = file.read(1 << 16)
    if suffix == ".ply" and re.search(rb"^format binary", head, re.MULTILINE):
        return _mend_binary_ply(source, copy, head)
    if suffix in (".obj", ".ply") or (suffix == ".stl" and b"\0" not in head[:4096]):
        return _mend_text(source, copy)
    if suffix == ".stl" and source.stat().st_size > (size := stl_size(head)[1]):  # it is padded
        os.truncate(shutil.copyfile(source, copy), size)
        return Mended(copy)
    if suffix == ".gltf":
        return _mend_gltf(source, copy)
    if suffix in (".usd", ".usda") and head.startswith(codecs.BOM_UTF8):
        text = source.read_text(encoding="utf-8-sig")
        text = re.sub(r"@([^@\n]+)@", lambda m: f"@{(source.parent / m[1]).as_posix()}@", text)
        copy.write_text(text, encoding="utf-8")
        return Mended(copy)
    if suffix == ".usdz" and source.suffix != suffix:  # USD knows a package only in lower case
        return Mended(shutil.copyfile(source, copy))
    return Mended(source)


def mark_strays(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind != "f" or np.isfinite(array).all():
        return array
    return np.nan_to_num(array, nan=STRAY, posinf=STRAY, neginf=STRAY)


def restore_strays(vertices: np.ndarray) -> None:
    """In place. A rig may have moved them, so anything near STRAY counts."""
    vertices[np.abs(vertices) > STRAY / 1e5] = np.nan


def _mend_text(source: Path, copy: Path) -> Mended:
    """The copy has no .mtl or textures beside it, so those are never loaded."""
    vertices = strays = 0
    text = ""
    with (
        source.open(encoding="utf-8-sig", errors="replace") as reader,
        copy.open("w", encoding="utf-8", newline="\n") as writer,
    ):
        while block := reader.read(1 << 20) + reader.readline():
            lower = block.lower()
            text = lower if copy.suffix == ".stl" else block  # some CAD programs write capitals
            if text.startswith("ply"):  # a header's lines may not end in a space
                text = re.sub(r"[ \t]+\n", "\n", text)
            if "nan" in lower or "inf" in lower or ".#" in lower:
                text = _NOT_FINITE.sub(f"{STRAY}", text)
                strays += len(re.findall(rf"(?m)^v\s.*{re.escape(str(STRAY))}", text))
            vertices += ("\n" + text).count("\nv ")
            writer.write(text)
        writer.write("\n")
    return Mended(copy, (), vertices, strays, text.rpartition("\n")[2].strip())


def _mend_binary_ply(source: Path, copy: Path, head: bytes) -> Mended:
    header = re.match(rb"(?s).*?end_header\r?\n", head)
    element = re.search(rb"(?ms)^element (\w+) (\d+)(.*?)^(element|end_header)", head)
    if not header or not element or element[1] != b"vertex" or b" list " in element[3]:
        return Mended(source)
    columns = re.findall(r"property (\w+) (\S+)", element[3].decode(errors="replace"))
    row = np.dtype([(name, _PLY_TYPES.get(kind, kind)) for kind, name in columns])
    row = row.newbyteorder(">" if b"binary_big_endian" in header[0] else "<")
    if source.stat().st_size < header.end() + row.itemsize * int(element[2]):
        raise AissrError(f"the file is truncated: it ends among its {int(element[2]):,} vertices")
    shutil.copyfile(source, copy)
    # Past the end of a file the importer makes faces up. It stops at a face with no corners.
    with copy.open("ab") as file:
        file.write(bytes(4096))
    rows = np.memmap(copy, row, "r+", header.end(), (int(element[2]),))
    for axis in {"x", "y", "z"}.intersection(row.names or ()):
        rows[axis] = mark_strays(rows[axis])
    rows.flush()
    return Mended(copy)


def _mend_gltf(source: Path, copy: Path) -> Mended:
    try:
        gltf = json.loads(source.read_text(encoding="utf-8-sig", errors="replace"))
    except ValueError as error:
        raise AissrError(f"the file is truncated, or is not glTF: {error}") from error
    needs = []
    for buffer in gltf.get("buffers", []):
        if not buffer.get("uri", "data:").startswith("data:"):
            needs.append(path := source.parent / unquote(buffer["uri"]).replace("\\", "/"))
            if not path.exists():
                raise AissrError(f"its geometry is in {path.name}, which is missing")
            if path.is_file() and path.stat().st_size < buffer["byteLength"]:
                raise AissrError(f"its geometry is in {path.name}, which is truncated")
            buffer["uri"] = quote(path.as_posix(), errors="surrogateescape")
    copy.write_text(json.dumps(gltf), encoding="utf-8")
    return Mended(copy, tuple(needs))
