"""One shape's files to at most `count` points in the files' own axes, and their labels."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import trimesh

from ...engine.errors import AissrError
from ...engine.formats.files import read_file
from ...engine.prepare.source import clean
from ...engine.prepare.surface import outer_surface

Points = tuple[np.ndarray, dict[str, np.ndarray]]
# The axis that Blender takes as up in each format.
UP = {".obj": "y", ".glb": "y", ".gltf": "y", ".ply": "z", ".stl": "z", ".off": "z", ".xyz": "z"}
OVERSAMPLING = 4  # since hidden samples are dropped


def mesh(count: int, path: Path) -> Points:
    """The surface that can be seen from outside, which is what the network gets when it is used."""
    source = clean(*_vertices_and_faces(path))
    if source.triangles is None:
        return _subset(count, source.vertices)
    return outer_surface(source, OVERSAMPLING * count).points[:count], {}


def _vertices_and_faces(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    if path.suffix.lower() in (".off", ".xyz"):
        return read_file(path)
    pieces = trimesh.load_scene(path, process=False, skip_materials=True).dump()
    if meshes := [piece for piece in pieces if isinstance(piece, trimesh.Trimesh)]:
        return trimesh.util.append_faces([m.vertices for m in meshes], [m.faces for m in meshes])
    if clouds := [piece.vertices for piece in pieces if isinstance(piece, trimesh.PointCloud)]:
        return np.concatenate(clouds), None
    raise AissrError("it has no faces or points")


def shapenet_part(count: int, *files: Path) -> Points:
    """One file of rows that end in a label, or one of points and one of labels."""
    table = np.column_stack([np.loadtxt(path, ndmin=2) for path in files])
    if table.shape[1] not in (4, 7):
        raise AissrError("a row must hold a point, perhaps a normal, and a label")
    return _subset(count, table[:, :3], semantic=table[:, -1])


def partnet(count: int, points: Path, labels: Path, tree: Path, merged_tree: Path) -> Points:
    """Instances are the leaves of the merged hierarchy, and a class is a leaf's path of names."""
    merged = list(_leaves(json.loads(merged_tree.read_bytes())))
    classes = sorted({path for path, _ in merged})
    owners = {
        obj: (instance, classes.index(path))
        for instance, (path, leaf) in enumerate(merged)
        for obj in leaf["objs"]
    }
    # The points' labels are leaves of the first hierarchy. The two share the names of the meshes.
    unknown = (-1, -1)
    by_id = {
        leaf["id"]: next((owners[obj] for obj in leaf["objs"] if obj in owners), unknown)
        for _, leaf in _leaves(json.loads(tree.read_bytes()))
    }
    instance, semantic = np.transpose([by_id.get(i, unknown) for i in np.loadtxt(labels, int)])
    return _subset(count, np.loadtxt(points)[:, :3], instance=instance, semantic=semantic)


def _leaves(nodes: list[dict], above: str = "") -> Iterator[tuple[str, dict]]:
    for node in nodes:
        path = f"{above}/{node['name']}"
        yield from _leaves(node["children"], path) if node.get("children") else [(path, node)]


def _subset(count: int, points: np.ndarray, **labels: np.ndarray) -> Points:
    if any(len(values) != len(points) for values in labels.values()):
        raise AissrError("its points and its labels differ in number")
    kept = np.random.default_rng(0).permutation(len(points))[:count]
    return points[kept], {name: values[kept].astype(np.int32) for name, values in labels.items()}
