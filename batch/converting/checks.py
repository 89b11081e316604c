"""Refuse a file before a reader sees it, where the reader would be slow, vague or silent."""

import codecs
import re
from pathlib import Path

from ...engine.errors import AissrError
from ...engine.formats.stl import binary_count
from ...engine.prepare.source import MAX_POINTS, MAX_TRIANGLES, check_count
from ..formats import INPUTS, MAX_BYTES

_USD_TEXT, _USD_BINARY = rb"#usda", rb"PXR-USDC"
SIGNATURES = {
    ".abc": rb"Ogawa",
    ".blend": rb"BLENDER|\x28\xb5\x2f\xfd|\x1f\x8b",  # plain, zstd or gzip
    ".dae": rb"\s*<",
    ".fbx": rb"Kaydara FBX|\s*(;|FBXHeader)",
    ".glb": rb"glTF",
    ".gltf": rb"\s*\{",
    ".obj": rb"[^\0]*\Z",  # any text
    ".ply": rb"ply",
    ".usd": _USD_TEXT + b"|" + _USD_BINARY,
    ".usda": _USD_TEXT,
    ".usdc": _USD_BINARY,
    ".usdz": rb"PK",
    ".xyz": rb"(?!ply\s|[A-Z]*OFF|solid\s)[^\0]*\Z",  # other formats have rows of numbers too
}


def check_file(path: Path) -> None:
    suffix = path.suffix.lower()
    if path.is_dir():
        raise AissrError("this folder cannot be read")
    if suffix not in INPUTS:
        kind = f"{suffix} files" if suffix else "files with no extension"
        raise AissrError(f"{kind} cannot be read. These can: {', '.join(INPUTS)}")
    size = path.stat().st_size
    if not path.is_file():
        raise AissrError("this is not a regular file")
    if size > MAX_BYTES:
        raise AissrError(f"the file has {size:,} bytes, over the limit of {MAX_BYTES:,}")
    with path.open("rb") as file:
        head = file.read(4096)
    start = head.removeprefix(codecs.BOM_UTF8)
    if size == len(head) and not start.strip():
        raise AissrError("the file is empty")
    if start.startswith(b"version https://git-lfs"):
        raise AissrError("this is a Git LFS pointer, not the model: run git lfs pull")
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise AissrError("this is UTF-16 text: save it as UTF-8")
    if suffix == ".stl":
        binary_count(path)
    elif suffix == ".abc" and start.startswith(b"\x89HDF"):
        raise AissrError("this is Alembic in HDF5, which Blender cannot read: save it as Ogawa")
    elif not re.match(SIGNATURES.get(suffix, b""), start):
        raise AissrError(f"the content is not {suffix[1:].upper()}, whatever the extension says")
    elif suffix == ".ply":
        _check_count(rb"element face (\d+)", head, "faces", MAX_TRIANGLES)
        _check_count(rb"element vertex (\d+)", head, "vertices", MAX_POINTS)


def _check_count(pattern: bytes, head: bytes, name: str, limit: int) -> None:
    if found := re.search(pattern, head):
        check_count(int(found[1]), name, limit)
