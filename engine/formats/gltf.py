"""glTF: what keeps a file from being read, and trimesh for those that Blender would misread."""

import codecs
import json
import struct
from base64 import b64decode
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np

from ..errors import AissrError
from ..prepare.origin import FAR, SURVEY
from ..prepare.pieces import NO_TRIANGLES, Piece, Scene

FLOAT = 5126  # an accessor's componentType
COMPRESSIONS = ("draco", "meshopt")  # which trimesh lacks


class Gltf(NamedTuple):
    tree: dict[str, Any]
    buffers: list[bytes | bytearray | memoryview]
    needs: list[Path]  # other files that hold its geometry
    marked: bool  # with a byte-order mark


def open_gltf(path: Path) -> Gltf:
    text = content = path.read_bytes()
    chunk = memoryview(b"")
    try:
        if content.startswith(b"glTF"):
            version, size, length = struct.unpack_from("<3I", content, 4)
            _check_version(str(version))
            if size > len(content):
                raise ValueError(f"it has {len(content):,} of its {size:,} bytes")
            text, chunk = content[20 : 20 + length], memoryview(content)[28 + length :]
        tree = json.loads(text.decode("utf-8-sig", "replace"))
        _check_version(str(tree["asset"].get("version", 1)))
        gltf = Gltf(tree, [], [], text.startswith(codecs.BOM_UTF8))
        for buffer in tree.get("buffers", []):
            if "uri" not in buffer:
                gltf.buffers.append(chunk)
            elif buffer["uri"].startswith("data:"):
                gltf.buffers.append(b64decode(buffer["uri"].partition(",")[2]))
            else:
                gltf.needs.append(file := path.parent / unquote(buffer["uri"]).replace("\\", "/"))
                gltf.buffers.append(_read_buffer(file, buffer["byteLength"]))
    except AissrError:
        raise
    except (KeyError, ValueError, struct.error) as error:
        raise AissrError(f"the file is truncated, or is not glTF: {error}") from error
    return gltf


def _check_version(version: str) -> None:
    if not version.startswith("2"):
        raise AissrError(f"this is glTF {version:.9}, which cannot be read: convert it to glTF 2")


def _read_buffer(file: Path, size: int) -> bytes:
    if not file.exists():
        raise AissrError(f"its geometry is in {file.name}, which is missing")
    if not file.is_file():
        return b""
    if file.stat().st_size < size:
        raise AissrError(f"its geometry is in {file.name}, which is truncated")
    return file.read_bytes()


def blender_misreads(gltf: Gltf) -> bool:
    """It refuses a byte-order mark, rounds far translations, and moves NaN to the origin."""
    if any(name in str(gltf.tree.get("extensionsRequired")) for name in COMPRESSIONS):
        return False
    size = 0.0
    for mesh in gltf.tree.get("meshes", []):
        for primitive in mesh["primitives"]:
            if len(points := positions(gltf, primitive["attributes"].get("POSITION"))):
                if not np.isfinite(reach := abs(points).max()):
                    return True
                size = max(size, reach)
    nodes = gltf.tree.get("nodes", [])
    moves = [node.get("translation", node.get("matrix", [])[12:15]) for node in nodes]
    distance = max((abs(value) for move in moves for value in move), default=0)
    return gltf.marked or distance > min(SURVEY, max(SURVEY / 100, FAR * size))


def positions(gltf: Gltf, index: int | None) -> np.ndarray:
    """No rows, unless they are plain floats."""
    accessor = {} if index is None else gltf.tree["accessors"][index]
    if accessor.get("componentType") == FLOAT and "bufferView" in accessor:
        view = gltf.tree["bufferViews"][accessor["bufferView"]]
        start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        if buffer := gltf.buffers[view["buffer"]]:
            strides = view.get("byteStride", 12), 4
            return np.ndarray((accessor["count"], 3), "<f4", buffer, start, strides)
    return np.zeros((0, 3))


def node_names(tree: dict[str, Any]) -> list[str]:
    """One for each node, with none twice."""
    names: dict[str, None] = {}
    for index, node in enumerate(tree.get("nodes", [])):
        name = node.get("name") or "Node"
        while name in names:
            name = f"{name}.{index:03}"
        names[name] = None
    return list(names)


def read_gltf(path: Path) -> Scene:
    """Skins are in their bind pose."""
    import trimesh  # Blender imports this module, and lacks it

    tree, buffers, _, _ = open_gltf(path)
    files = {str(index): bytes(buffer) for index, buffer in enumerate(buffers)}
    tree["buffers"] = [{"uri": name, "byteLength": len(data)} for name, data in files.items()]
    names = {f"n{index}n": name for index, name in enumerate(node_names(tree))}
    for node, key in zip(tree.get("nodes", []), names, strict=True):
        node["name"] = key
    text = BytesIO(json.dumps(tree).encode())
    scene = trimesh.load_scene(text, "gltf", files, process=False, skip_materials=True)  # type: ignore[arg-type]
    arrays = {
        name: (np.array(shown.vertices), np.array(getattr(shown, "faces", NO_TRIANGLES), np.int32))
        for name, shown in scene.geometry.items()
        if isinstance(shown, trimesh.Trimesh | trimesh.PointCloud)
    }
    objects: dict[str | None, list[Piece]] = {}
    for node in scene.graph.nodes_geometry:
        matrix, geometry = scene.graph[node]
        if geometry in arrays:  # a mesh with several materials has a child node for each
            name = names.get(node) or names[scene.graph.transforms.parents[node]]
            objects.setdefault(name, []).append(Piece(matrix, *arrays[geometry]))
    return objects, "y"
