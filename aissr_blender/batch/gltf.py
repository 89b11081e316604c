"""A glTF that Blender would misread, in a form from which it can take the materials."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from ...engine.formats.gltf import node_names, open_gltf, positions
from .strays import mark_strays


def near_copy(source: Path, copy: Path, origin: np.ndarray) -> list[str]:
    """Less `origin`, and in its bind pose. Nodes are called 0, 1 and so on: gives their names."""
    gltf = open_gltf(source)
    tree, nodes, names = gltf.tree, gltf.tree["nodes"], node_names(gltf.tree)
    gltf.buffers[:] = map(bytearray, gltf.buffers)
    for primitive in (own for mesh in tree["meshes"] for own in mesh["primitives"]):
        points = positions(gltf, primitive["attributes"].get("POSITION"))
        points[:] = mark_strays(points)
        primitive.pop("targets", None)
    for index, (buffer, content) in enumerate(zip(tree["buffers"], gltf.buffers, strict=True)):
        buffer["uri"] = f"buffer{index}.bin"
        copy.with_name(buffer["uri"]).write_bytes(content)
    for image in tree.get("images", []):
        if not image.get("uri", "data:").startswith("data:"):
            image["uri"] = quote((source.parent / unquote(image["uri"])).as_posix(), safe="/:")
    for owner in (tree, *nodes, *tree["meshes"]):
        for key in ("skin", "skins", "animations", "weights"):
            owner.pop(key, None)
    for index, node in enumerate(nodes):
        node["name"] = str(index)
    children = {child for node in nodes for child in node.get("children", [])}
    for root in set(range(len(nodes))) - children:
        _bring_near(nodes, root, origin)
    copy.write_text(json.dumps(tree), encoding="utf-8")
    return names


def _bring_near(nodes: list[dict[str, Any]], index: int, origin: np.ndarray) -> None:
    """A node with no mesh hands its far translation down, to where it cancels out."""
    node = nodes[index]
    if matrix := node.get("matrix"):
        axes, place = np.reshape(matrix, (4, 4)).T[:3, :3], matrix[12:15] - origin
    else:
        axes = _rotation(node.get("rotation", (0, 0, 0, 1))) * node.get("scale", 1)
        place = node.get("translation", 0) - origin
    if "mesh" not in node:
        for child in node.get("children", []):
            _bring_near(nodes, child, -np.linalg.pinv(axes) @ place)
        place = np.zeros(3)
    if matrix:
        matrix[12:15] = place.tolist()
    else:
        node["translation"] = place.tolist()


def _rotation(quaternion: list[float]) -> np.ndarray:
    """In double precision, which mathutils lacks."""
    *vector, w = np.divide(quaternion, np.linalg.norm(quaternion))
    cross = np.cross(np.eye(3), vector)
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross
