"""Collada as an OBJ with its materials, UVs and normals, since Blender 5 cannot import it."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import numpy as np
from collada import Collada
from collada.common import DaeError
from collada.material import Map, Material
from collada.polylist import Polylist
from collada.triangleset import TriangleSet

from .dae import UNUSED, Instance, holed_faces, instances, vertices_of, without


def write_obj(source: Path, path: Path) -> tuple[list[str], str]:
    """Its objects are called 0, 1 and so on. Gives their names, and the axis that points up."""
    document = Collada(without(source, UNUSED), ignore=[DaeError])
    named = instances(document)
    titles: dict[str, str] = {}
    with path.with_suffix(".mtl").open("w", encoding="utf-8") as file:
        for material in document.materials:
            title = " ".join((material.name or material.id).split())
            titles[material.id] = f"{title}.{len(titles):03}" if title in titles.values() else title
            file.write(f"newmtl {titles[material.id]}\n{_diffuse(material)}\n")
    counts = np.ones(3, int)  # OBJ numbers its vertices, UVs and normals through the whole file
    with path.open("w", encoding="utf-8") as file:
        file.write(f"mtllib {path.stem}.mtl\n")
        for index, instance in enumerate(named.values()):
            if instance.geometry.primitives:
                file.write(f"o {index}\n")
                file.writelines(_lines(instance, titles, counts))
    return list(named), document.assetInfo.upaxis[0].lower()


def _diffuse(material: Material) -> str:
    if not isinstance(diffuse := material.effect.diffuse, Map):
        return "Kd {} {} {}".format(*diffuse) if diffuse else ""
    image = diffuse.sampler.surface.image.xmlnode.find("{*}init_from")
    return "map_Kd " + unquote("".join(image.itertext()).strip()).removeprefix("file://")


def _lines(instance: Instance, titles: dict[str, str], counts: np.ndarray) -> Iterator[str]:
    bindings = instance.element.iterfind(".//{*}instance_material")
    bound = {own.get("symbol"): own.get("target", "").lstrip("#") for own in bindings}
    vertices, axes = vertices_of(instance.geometry), instance.matrix[:3, :3]
    step = -1 if np.linalg.det(axes) < 0 else 1
    yield from _rows("v", vertices @ axes.T + instance.matrix[:3, 3])
    for faces in instance.geometry.primitives:
        yield f"usemtl {titles.get(bound.get(faces.material, faces.material), 'Material')}\n"
        for triangles in holed_faces(faces, vertices):
            yield from _rows("f", triangles[:, ::step] + counts[0])
        if len(faces):
            yield from _faces(faces, axes, step, counts)
    counts[0] += len(vertices)


def _faces(
    faces: TriangleSet | Polylist, axes: np.ndarray, step: int, counts: np.ndarray
) -> Iterator[str]:
    columns, form = [faces.vertex_index.ravel() + counts[0]], "{}/"
    if faces.texcoordset:
        yield from _rows("vt", faces.texcoordset[0])
        columns.append(faces.texcoord_indexset[0].ravel() + counts[1])
        counts[1] += len(faces.texcoordset[0])
        form += "{}"
    if faces.normal is not None:
        yield from _rows("vn", faces.normal @ np.linalg.pinv(axes))
        columns.append(faces.normal_index.ravel() + counts[2])
        counts[2] += len(faces.normal)
        form += "/{}"
    corners = [form.rstrip("/").format(*own) for own in np.column_stack(columns).tolist()]
    sizes = np.full(len(faces), 3) if isinstance(faces, TriangleSet) else faces.vcounts
    for end, size in zip(sizes.cumsum().tolist(), sizes.tolist(), strict=True):
        yield f"f {' '.join(corners[end - size : end][::step])}\n"


def _rows(keyword: str, table: np.ndarray) -> Iterator[str]:
    return (f"{keyword} {' '.join(map(str, row))}\n" for row in table.tolist())
