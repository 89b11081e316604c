"""Put an exported file at its survey coordinates, in the double precision that Blender lacks."""

import json
import re
import struct
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Collection

from ...batch.converting.outputs import check_whole
from ...engine.errors import AissrError
from . import usd

ROOT = "Origin"  # the node that holds the coordinates


def add_root(collection: Collection) -> None:
    root = bpy.data.objects.new(ROOT, None)
    root.location = 1e-9, 1e-9, 1e-9  # so that FBX does not leave it out
    for part in collection.objects:
        part.parent = root
    collection.objects.link(root)


def place(path: Path, origin: np.ndarray) -> None:
    """Move all that the file holds by `origin`, which is in Blender's axes."""
    check_whole(path.suffix, path.read_bytes())
    y_up = origin[[0, 2, 1]] * (1, 1, -1)
    if path.suffix == ".usd":
        try:
            usd.move_stage(path, origin)
        except ImportError as error:
            raise AissrError("USD at survey coordinates needs Blender's pxr module") from error
    else:
        move = {".fbx": _move_fbx, ".glb": _move_glb, ".obj": _move_obj}[path.suffix]
        path.write_bytes(move(path.read_bytes(), y_up))


def _move_obj(content: bytes, origin: np.ndarray) -> bytes:
    pieces = re.split(rb"(?<=\nv )(.*)", content)
    points = np.loadtxt(pieces[1::2], ndmin=2) + origin
    pieces[1::2] = (b"%.6f %.6f %.6f" % tuple(point) for point in points)
    return b"".join(pieces)


def _move_glb(content: bytes, origin: np.ndarray) -> bytes:
    end = 20 + struct.unpack_from("<I", content, 12)[0]
    tree = json.loads(content[20:end])
    next(node for node in tree["nodes"] if node["name"] == ROOT)["translation"] = origin.tolist()
    text = json.dumps(tree).encode()
    text += b" " * (-len(text) % 4)
    sizes = struct.pack("<II", 20 + len(text) + len(content) - end, len(text))
    return content[:8] + sizes + b"JSON" + text + content[end:]


def _move_fbx(content: bytes, origin: np.ndarray) -> bytes:
    """The root's translation is three doubles, in centimetres."""
    root = content.index(ROOT.encode() + b"\0\1Model")
    at = content.index(b"A", content.index(b"Lcl Translation", root)) + 1
    numbers = b"".join(struct.pack("<cd", b"D", 100 * value) for value in origin)
    return content[:at] + numbers + content[at + len(numbers) :]
