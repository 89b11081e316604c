"""An OBJ in the plain form that Blender's importer reads rightly, and signs that it was cut off.

The importer rounds survey coordinates, runs a comment that ends in a backslash into the next line,
stops at decimal commas, and moves NaN to zero. trimesh shares the second and the third fault, and
fans concave polygons.
"""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import bpy
import numpy as np

from ...engine.errors import AissrError
from ...engine.formats.tables import open_text, read_columns
from ...engine.prepare.origin import local_origin
from .strays import mark_strays

LOOSE_VERTICES = 16  # a whole OBJ often has a few that no face uses
_VERTEX = re.compile(r"\n[ \t]*v[ \t]([^\n]*)")

_LIBRARY = re.compile(r"(?m)^mtllib[ \t]+(.+)")
_COMMAS = re.compile(r"(?m)^[ \t]*(v[tn]|K[ades]|N[is]|d)[ \t].*,.*")


@dataclass
class PlainObj:
    path: Path
    changed: bool = False
    origin: np.ndarray = field(default_factory=lambda: np.zeros(3))  # taken off its vertices
    vertices: int = 0  # how many it lists, since the importer drops those that no face uses
    strays: int = 0  # how many of those are not finite
    last_line: str = ""  # if no line break follows it
    libraries: list[Path] = field(default_factory=list)  # of materials


def plain_copy(source: Path, copy: Path, with_looks: bool) -> PlainObj:
    """`with_looks` keeps vertex colours, and puts its materials in one .mtl beside the copy."""
    with source.open("rb") as file:
        obj = PlainObj(copy, changed=file.read(3) == codecs.BOM_UTF8)
    with copy.open("w", encoding="utf-8", newline="\n") as writer:
        for block in _blocks(source):
            obj.last_line = block.rpartition("\n")[2].strip()
            if with_looks:
                names = (name.strip().strip('"') for name in _LIBRARY.findall(block))
                obj.libraries += [source.parent / name.replace("\\", "/") for name in names]
                block = _LIBRARY.sub(f"mtllib {copy.stem}.mtl", _with_decimal_points(block))
            writer.write(_plain(f"\n{block}\n", obj, with_looks))
    if with_looks:
        obj.libraries.append(source.with_suffix(".mtl"))  # which Blender loads unasked
        with copy.with_suffix(".mtl").open("w", encoding="utf-8") as writer:
            for library in filter(Path.is_file, dict.fromkeys(obj.libraries)):
                with open_text(library) as reader:
                    writer.write(_with_decimal_points(reader.read()) + "\n")
    return obj


def _with_decimal_points(text: str) -> str:
    """In UVs, normals and materials. Vertices go through `read_columns`."""
    return _COMMAS.sub(lambda line: line[0].replace(",", "."), text) if "," in text else text


def _blocks(source: Path) -> Iterator[str]:
    with open_text(source) as reader:
        while block := reader.read(1 << 22) + reader.readline():
            while block[-80:].rstrip().endswith("\\") and (line := reader.readline()):
                block += line
            yield block


def _plain(text: str, obj: PlainObj, with_looks: bool) -> str:
    if "\\" in text:  # only numbers continue a line
        text = re.sub(r"\\[ \t]*\n(?=[ \t]*[-+.\d])", " ", text)
        text, ends = re.subn(r"\\+[ \t]*\n", "\n", text)
        obj.changed |= bool(ends)
    pieces = _VERTEX.split(text)
    if not (rows := pieces[1::2]):
        return text
    if not obj.vertices:
        obj.origin = local_origin(read_columns(rows))
    obj.vertices += len(rows)
    if not (obj.origin.any() or re.search(r"[,#nN]", "".join(rows))):  # "nan" and "inf" have an n
        return text
    points = read_columns(rows) - obj.origin
    obj.changed = True
    obj.strays += int((~np.isfinite(points).all(1)).sum())
    plain = [f"\nv {x!r} {y!r} {z!r}" for x, y, z in mark_strays(points).tolist()]
    if with_looks:
        colours = (" ".join(row.split()[3:]).replace(",", ".") for row in rows)
        plain = [f"{row} {colour}" for row, colour in zip(plain, colours, strict=True)]
    pieces[1::2] = plain
    return "".join(pieces)


def signs_of_a_cut(obj: PlainObj) -> list[str]:
    """Notes, once it is imported. OBJ has no counts and no end mark, so few cuts are certain."""
    if not any(mesh.polygons for mesh in bpy.data.meshes):
        return ["it has no faces, so it is a point cloud, or else truncated"]
    unused = obj.vertices - obj.strays - sum(len(mesh.vertices) for mesh in bpy.data.meshes)
    if obj.last_line and not obj.last_line.startswith("#"):
        keyword, *corners = obj.last_line.split()
        forms = {re.sub(r"-?\d+", "1", corner) for corner in corners}
        half_a_face = keyword == "f" and (len(corners) < 3 or len(forms) > 1)
        if half_a_face or unused > LOOSE_VERTICES or (keyword in ("vn", "vt") and unused > 0):
            raise AissrError(
                "the file is truncated: it ends within a line, before its last faces. "
                "If it is whole, add a line break at its end"
            )
    if unused < 3:
        return []
    return [f"{unused:,} of its {obj.vertices:,} vertices have no face: it may be truncated"]
