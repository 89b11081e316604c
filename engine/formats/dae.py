"""Collada, with pycollada: the meshes that its scene shows, in metres and in its own axes.

pycollada keeps single precision, so positions and translations are taken from the XML again.
"""

from collections.abc import Iterator
from functools import cache
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from collada import Collada, controller, scene
from collada.common import DaeError, DaeUnsupportedError
from collada.geometry import Geometry
from collada.polylist import Polylist
from collada.triangleset import TriangleSet

from ..errors import AissrError
from ..meshes.polygons import triangulate_lists, triangulate_rings
from ..prepare.pieces import Piece, Scene
from .tables import read_columns

MAX_INSTANCES = 1_000_000
# A fault in one of these, such as a missing effect, would cost the geometry too.
UNUSED = {
    *("contributor", "extra", "instance_camera", "instance_light", "lines", "linestrips"),
    *("library_animations", "library_cameras", "library_lights"),
}
LOOKS = {"library_effects", "library_images", "library_materials"}


class Instance(NamedTuple):
    matrix: np.ndarray
    geometry: Geometry
    element: ElementTree.Element  # which binds its materials


def read_collada(path: Path) -> Scene:
    try:
        document = Collada(without(path, UNUSED | LOOKS))
        meshes = cache(lambda geometry: list(_meshes(geometry)))
        objects: dict[str | None, list[Piece]] = {
            name: [Piece(own.matrix, *arrays) for arrays in meshes(own.geometry)]
            for name, own in instances(document).items()
        }
    except DaeUnsupportedError as error:
        raise AissrError(f"it uses a part of Collada that cannot be read: {error.msg}") from error
    except (DaeError, ElementTree.ParseError, RecursionError) as error:
        if other := next(iter(str(error).partition("Invalid url in ")[2].split()[2:]), None):
            raise AissrError(f"its geometry is in {other}: export it as one file") from error
        raise AissrError(f"this DAE file is truncated or damaged: {error}") from error
    return objects, document.assetInfo.upaxis[0].lower()


def without(path: Path, tags: set[str]) -> BytesIO:
    root = ElementTree.parse(path).getroot()
    if root.find(".//{*}skew") is not None:
        raise DaeUnsupportedError("<skew>")
    for parent in root.iter():
        parent[:] = [child for child in parent if child.tag.rpartition("}")[2] not in tags]
    for binding in root.findall(".//{*}bind_material"):
        binding.tag = "bound"  # or pycollada drops the geometry of a missing material
    return BytesIO(ElementTree.tostring(root))


def instances(document: Collada) -> dict[str, Instance]:
    """What its scene shows, each under a name of its own."""
    if not (shown := document.scene or next(iter(document.scenes), None)):
        raise AissrError("it has no visual scene")
    metres = np.diag([document.assetInfo.unitmeter or 1] * 3 + [1])
    found = list(islice(_instances(shown.nodes, metres, "Node"), MAX_INSTANCES + 1))
    if len(found) > MAX_INSTANCES:
        raise AissrError(f"its instances are over the limit of {MAX_INSTANCES:,}")
    named: dict[str, Instance] = {}
    for name, instance in found:
        named[f"{name}.{len(named):03}" if name in named else name] = instance
    return named


def _instances(
    nodes: list[scene.SceneNode], matrix: np.ndarray, name: str
) -> Iterator[tuple[str, Instance]]:
    """A skin is read in its bind pose, and a morph as its base."""
    for node in nodes:
        if isinstance(node, scene.NodeNode):
            yield from _instances([node.node], matrix, name)
        elif isinstance(node, scene.Node):
            own = matrix
            for transform in node.transforms:
                own = own @ _matrix(transform)
            yield from _instances(node.children, own, node.name or node.id or name)
        elif isinstance(node, scene.GeometryNode):
            yield name, Instance(matrix, node.geometry, node.xmlnode)
        elif isinstance(deformer := node.controller, controller.Skin):
            bound = matrix @ deformer.bind_shape_matrix
            yield name, Instance(bound, deformer.geometry, node.xmlnode)
        else:
            yield name, Instance(matrix, deformer.source_geometry, node.xmlnode)


def _matrix(transform: scene.Transform) -> np.ndarray:
    matrix = transform.matrix.astype(float)
    if isinstance(transform, scene.MatrixTransform):
        matrix = _numbers(transform.xmlnode).reshape(4, 4)
    elif isinstance(transform, scene.TranslateTransform):
        matrix[:3, 3] = _numbers(transform.xmlnode)
    return matrix


def _meshes(geometry: Geometry) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    if not (primitives := geometry.primitives):
        return
    vertices = vertices_of(geometry)
    if found := [own for faces in primitives for own in _triangles(faces, vertices)]:
        yield vertices, np.concatenate(found, dtype=np.int32)


def vertices_of(geometry: Geometry) -> np.ndarray:
    source = geometry.primitives[0].sources["VERTEX"][0][4]
    return _numbers(source.xmlnode.find("{*}float_array")).reshape(-1, 3)


def _triangles(faces: TriangleSet | Polylist, vertices: np.ndarray) -> Iterator[np.ndarray]:
    if len(faces) and isinstance(faces, TriangleSet):
        yield faces.vertex_index
    elif len(faces):
        yield triangulate_lists(vertices, faces.vertex_index, faces.vcounts)
    yield from holed_faces(faces, vertices)


def holed_faces(faces: TriangleSet | Polylist, vertices: np.ndarray) -> Iterator[np.ndarray]:
    """The triangles of each polygon with holes, which pycollada passes over."""
    offset = faces.sources["VERTEX"][0][0]
    for polygon in faces.xmlnode.findall("{*}ph"):
        rings = [_numbers(ring).astype(int)[offset :: faces.nindices] for ring in polygon]
        yield triangulate_rings(vertices, rings)


def _numbers(element: ElementTree.Element) -> np.ndarray:
    return read_columns((element.text or "").split(), [0]).ravel()
