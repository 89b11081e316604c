"""The two segmentations: stored with a result, and put onto a copy of its source."""

import base64
import zlib
from typing import Any, Literal

import bpy
import numpy as np
from bpy.types import Collection, Mesh, Object

from ...engine.errors import AissrError
from ...engine.result.abstraction import Abstraction
from ..read.merging import acting_on, copy_meshes, face_of_each_triangle, joined
from ..read.reading import Shape, triangle_total
from ..read.sources import living_sources, source_under
from ..store import naming, palette
from ..store.arrays import data_of, read, transformed, write
from ..store.ownership import dependents, discard_materials, is_untouched
from ..store.properties import mesh_of, stored, tags
from ..store.results import parts_of
from ..store.transforms import world_of
from ..view import rendering

INSTANCE, SEMANTIC = "aissr_instance", "aissr_semantic"  # the attributes
MATERIAL = "aissr_material"  # each face's slot in the source, while the copy shows colours
NAMES = "aissr_parts"  # a custom property of the copy: each instance label's name
COLOURS = {INSTANCE: "Instance", SEMANTIC: "Semantic"}
Domain = Literal["POINT", "FACE", "CORNER"]


def pack(abstraction: Abstraction, shape: Shape) -> str:
    """The labels as text, behind a signature of the shape that they belong to."""
    labels = np.array([abstraction.instance_labels, abstraction.semantic_labels], "<i2")
    return f"{_signature(shape)} {base64.b64encode(zlib.compress(labels.tobytes(), 1)).decode()}"


def unpack(result: Collection, shape: Shape) -> dict[str, np.ndarray]:
    signature, _, text = stored(result).labels.partition(" ")
    if signature != _signature(shape):
        raise AissrError("the source's mesh has changed since the run: press Refit first")
    labels = np.frombuffer(zlib.decompress(base64.b64decode(text)), "<i2").reshape(2, -1)
    return dict(zip(COLOURS, labels.astype(np.int32), strict=True))


def _signature(shape: Shape) -> str:
    """Posing and mirroring do not change it, though they change how faces are triangulated."""
    return f"{len(shape[0])}/{triangle_total(shape)}"


def segmented_copy(result: Collection, shown: str) -> Object:
    """A copy of the source with both segmentations, coloured by the attribute `shown`."""
    shape, move = source_under(result)
    labels = unpack(result, shape)
    origin = world_of(stored(result).root)
    name = naming.unique(f"{stored(result).title}_Segments", bpy.data.objects)
    if shape[1] is None:
        meshes = [_cloud(name, transformed(np.linalg.pinv(origin), shape[0]), labels)]
    else:
        meshes = copy_meshes(living_sources(result), np.linalg.pinv(origin) @ move)
        _label_faces(meshes, labels)
    copy = joined(meshes, name, origin)
    parts = {tags(part).aissr_part: part.name for part in reversed(parts_of(result))}
    copy[NAMES] = {
        str(label): parts.get(label, f"{stored(result).title}_Part_{label + 1}")
        for label in np.unique(labels[INSTANCE]).tolist()
    }
    for attribute in COLOURS:
        _paint(mesh_of(copy), attribute)
        _group(copy, attribute)
    mesh_of(copy).color_attributes.active_color_name = COLOURS[shown]
    _show(copy, shown)
    return copy


def _cloud(name: str, points: np.ndarray, labels: dict[str, np.ndarray]) -> Mesh:
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(points))
    write(mesh.vertices, "co", points)
    for attribute, values in labels.items():
        _store(mesh, attribute, values)
    return mesh


def _label_faces(meshes: list[Mesh], labels: dict[str, np.ndarray]) -> None:
    """A face takes the labels of its largest triangle."""
    start = 0
    for mesh, faces in zip(meshes, face_of_each_triangle(meshes), strict=True):
        by_area = np.lexsort((read(mesh.loop_triangles, "area"), faces))
        largest = by_area[np.bincount(faces).cumsum() - 1]
        for attribute, values in labels.items():
            _store(mesh, attribute, values[start + largest])
        start += len(faces)


def _store(mesh: Mesh, name: str, values: np.ndarray) -> None:
    _drop(mesh, name)
    domain: Domain = "FACE" if mesh.polygons else "POINT"
    write(data_of(mesh.attributes.new(name, "INT", domain)), "value", values, np.int32)


def _load(mesh: Mesh, name: str) -> np.ndarray:
    return read(data_of(mesh.attributes[name]), "value", 1, np.int32)


def _drop(mesh: Mesh, name: str) -> None:
    if name in mesh.attributes:
        mesh.attributes.remove(mesh.attributes[name])


def _spread(mesh: Mesh, attribute: str) -> tuple[np.ndarray, np.ndarray]:
    """The label and the vertex of each corner, or of each point of a cloud."""
    labels = _load(mesh, attribute)
    if not mesh.polygons:
        return labels, np.arange(len(labels))
    sizes = read(mesh.polygons, "loop_total", 1, np.int32)
    return np.repeat(labels, sizes), read(mesh.loops, "vertex_index", 1, np.int32)


def _paint(mesh: Mesh, attribute: str) -> None:
    labels = _spread(mesh, attribute)[0]
    colours = np.array([palette.colour(index) for index in range(labels.max() + 1)], np.float32)
    _drop(mesh, COLOURS[attribute])
    domain: Domain = "CORNER" if mesh.polygons else "POINT"
    layer = mesh.color_attributes.new(COLOURS[attribute], "BYTE_COLOR", domain)
    write(data_of(layer), "color", colours[labels])


def _group(copy: Object, attribute: str) -> None:
    labels, vertices = _spread(mesh_of(copy), attribute)
    for label in np.unique(labels).tolist():
        name = copy[NAMES][str(label)] if attribute == INSTANCE else f"Class_{label + 1}"
        members = np.unique(vertices[labels == label]).tolist()
        copy.vertex_groups.new(name=name).add(members, 1.0, "REPLACE")


def _show(copy: Object, attribute: str) -> None:
    """Materials show in every viewport mode, which a colour attribute does not."""
    mesh = mesh_of(copy)
    if not mesh.polygons:
        return
    _store(mesh, MATERIAL, read(mesh.polygons, "material_index", 1, np.int32))
    labels, slots = np.unique(_load(mesh, attribute), return_inverse=True)
    first = copy[MATERIAL] = len(mesh.materials)
    for label in labels.tolist():
        mesh.materials.append(palette.new_material(f"{copy.name}_{label + 1}", label))
    write(mesh.polygons, "material_index", first + slots, np.int32)


def is_segmented(obj: Object) -> bool:
    return bool(
        obj
        and obj.type == "MESH"
        and obj.get(NAMES) is not None
        and INSTANCE in mesh_of(obj).attributes
    )


def is_expendable(copy: Object) -> bool:
    """Whether cutting it up loses nothing. Its pieces get its faces with all their edits."""
    alone = len(copy.users_collection) == len(copy.users_scene) == 1
    used = copy.children or dependents([copy])[copy]
    faces = isinstance(copy.data, Mesh) and len(copy.data.polygons) > 0
    return faces and alone and not used and is_untouched(copy) and is_untouched(copy.data)


def separate(copy: Object, use_up: bool) -> list[Object]:
    """Cut a segmented copy into an object a part, with the source's own materials again."""
    names, title = copy[NAMES].to_dict(), copy.name
    if not use_up:
        copy = copy.copy()
        rendering.unmute(copy)
        bpy.context.scene.collection.objects.link(copy)
    if copy.data.users > 1:
        copy.data = copy.data.copy()
    pieces = _separate_faces(copy) if mesh_of(copy).polygons else _separate_points(copy)
    collection = bpy.data.collections.new(naming.unique(title, bpy.data.collections))
    bpy.context.scene.collection.children.link(collection)
    for piece in pieces:
        name = names.get(str(_load(mesh_of(piece), INSTANCE)[0]), title)
        piece.name = piece.data.name = naming.unique(f"{name}_Cut", bpy.data.objects)
        for old in piece.users_collection:
            old.objects.unlink(piece)
        collection.objects.link(piece)
    return pieces


def _separate_faces(copy: Object) -> list[Object]:
    """Blender's Separate by Material does the cutting, with an empty slot for each part."""
    mesh, count = mesh_of(copy), copy.pop(MATERIAL, 0)
    del copy[NAMES]
    own, colours = mesh.materials[:count], mesh.materials[count:]
    labels, slots = np.unique(_load(mesh, INSTANCE), return_inverse=True)
    mesh.materials.clear()
    for _ in labels:
        mesh.materials.append(None)
    write(mesh.polygons, "material_index", slots, np.int32)
    before = set(bpy.data.objects)
    with acting_on([copy]):
        bpy.ops.mesh.separate(type="MATERIAL")
    pieces: list[Any] = [copy, *(obj for obj in bpy.data.objects if obj not in before)]
    for piece in pieces:
        piece.data.materials.clear()
        for material in own:
            piece.data.materials.append(material)
        if MATERIAL in piece.data.attributes:
            write(piece.data.polygons, "material_index", _load(piece.data, MATERIAL), np.int32)
            _drop(piece.data, MATERIAL)
    discard_materials(colours)
    return pieces


def _separate_points(copy: Object) -> list[Object]:
    mesh = mesh_of(copy)
    points, labels = read(mesh.vertices, "co", 3), {name: _load(mesh, name) for name in COLOURS}
    pieces = []
    for label in np.unique(labels[INSTANCE]):
        own = labels[INSTANCE] == label
        cloud = _cloud(copy.name, points[own], {name: all[own] for name, all in labels.items()})
        pieces.append(bpy.data.objects.new(copy.name, cloud))
        pieces[-1].matrix_world = copy.matrix_world
    bpy.data.batch_remove([copy, mesh])
    return pieces
