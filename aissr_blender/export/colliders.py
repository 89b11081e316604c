"""The colliders of a result in the scene, as the user has edited it."""

import uuid
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object

from ...engine.colliders.bodies import Body, Placed, make_bodies
from ...engine.colliders.targets import COLLIDERS
from ...engine.colliders.urdf import foreign_meshes
from ...engine.errors import AissrError
from ...engine.meshes.triangles import Mesh
from ..read.merging import copy_meshes
from ..read.reading import Piece, read_pieces
from ..read.sources import source_under, unhidden
from ..store.arrays import scaling, transformed, translation
from ..store.kinds.state import has_sliders, read_state
from ..store.kinds.transfer import same_points
from ..store.properties import mesh_of, stored
from ..store.results import parts_of, sources_of
from ..store.transforms import world_of
from .files import WITH_SOURCE, collider_files


def export(result: Collection, target: str, path: Path) -> Body:
    """`path` ends with the target's suffix. The file's origin is the source's, or the root's."""
    if bpy.data.filepath and path.resolve() == Path(bpy.data.filepath).resolve():
        raise AissrError(f"{path.name} is the open file: choose another name")
    sources = sources_of(result)
    move = source_under(result)[1] if sources else np.eye(4)
    origin = move @ world_of(sources[0] if sources else stored(result).root)
    frame = translation(-origin[:3, 3])
    if target in ("mujoco", "urdf"):  # which are in metres
        frame = scaling(bpy.context.scene.unit_settings.scale_length) @ frame
    stem = path.name.removesuffix(COLLIDERS[target])
    (body,) = make_bodies({stem: [(mesh, frame @ matrix) for mesh, matrix in _placed(result)]})
    meshes = copy_meshes(sources, frame @ move) if target in WITH_SOURCE else []
    try:
        taken = foreign_meshes(path.parent, stem) if target == "urdf" else ()
        files = collider_files(target, stem, [body], {stem: meshes}, taken)
    finally:
        bpy.data.batch_remove(meshes)
    try:
        for suffix, content in files.items():
            _write(path.parent / (stem + suffix), content)
    except OSError as error:
        raise AissrError(f"cannot write {path}: {error.strerror}") from error
    return body


def _write(path: Path, content: bytes) -> None:
    """The file appears whole or not at all."""
    path.parent.mkdir(exist_ok=True)
    partial = path.with_name(f"{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _placed(result: Collection) -> list[Placed]:
    """In world space. Parts that show the same mesh share its arrays."""
    parts = sorted(parts_of(result), key=lambda part: part.name)
    with unhidden(parts) as depsgraph:
        shown = read_pieces(parts, depsgraph)
    kinds: dict[Any, tuple[list[Mesh], np.ndarray]] = {}
    placed = []
    for part, pieces in shown.items():
        for piece in (piece for piece in pieces if len(piece.triangles)):
            key = id(piece.vertices) if part.modifiers else part.data
            if key not in kinds:
                kinds[key] = _unframed(part, piece)
            meshes, frame = kinds[key]
            placed += [(mesh, piece.matrix @ frame) for mesh in meshes]
    if not placed:
        raise AissrError(f"the result {result.name} has no parts")
    return placed


def _unframed(part: Object, piece: Piece) -> tuple[list[Mesh], np.ndarray]:
    """The part's meshes along its kind's own axes, and the matrix from there to the object's."""
    mesh = mesh_of(part)
    if not has_sliders(mesh):
        return [(piece.vertices.astype(float), piece.triangles)], np.eye(4)
    state = read_state(mesh)
    unit, faces = state.base.grid()
    whole = len(faces) == len(mesh.polygons) and same_points(unit, state.unit)
    if whole and not (state.is_edited or part.modifiers or mesh.shape_keys):
        return state.primitive.convex_pieces(), state.frame
    return [(transformed(np.linalg.inv(state.frame), piece.vertices), piece.triangles)], state.frame
