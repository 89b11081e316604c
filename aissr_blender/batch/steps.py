"""What Blender's process does for a batch. `engine.ipc` calls these by name.

Between them the scene is as new, but for any parts that were built in it.
"""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...batch.mending import mend, restore_strays
from ...batch.shapes import count_strays, load_shape, save_shape
from ...engine.colliders.targets import COLLIDERS
from ...engine.errors import AissrError
from ...engine.prepare.source import MAX_POINTS, MAX_TRIANGLES
from ...engine.result.abstraction import Abstraction
from .. import naming, properties
from ..building import build
from ..reading import Piece, merge, read_pieces
from ..transforms import rigid
from .exporting import check_format, export
from .importing import ONLY_OBJECTS, empty_scene, import_file, remove_objects
from .picture import render


def start(formats: list[str]) -> None:
    if bpy.app.version < (4, 2):
        raise AissrError(f"AISSR needs Blender 4.2 or newer, not {bpy.app.version_string}")
    properties.register()
    preferences: Any = bpy.context.preferences
    preferences.filepaths.use_scripts_auto_execute = False
    for name in formats:
        check_format(name)
    empty_scene()


def read(source: str, folder: str, up: str | None, each_object: bool) -> dict[str, Any]:
    """Save the file's shapes. Each has copies: a name, and a rigid move to its place."""
    file = mend(Path(source), Path(folder))
    remove_objects()
    try:
        imported = import_file(file, up)
        found = read_pieces(imported.objects, bpy.context.evaluated_depsgraph_get())
        objects = {obj.name: pieces for obj, pieces in found.items()}
    finally:
        if file.path.suffix.lower() in ONLY_OBJECTS:
            remove_objects()
        else:
            empty_scene()

    strays = 0
    for vertices in {id(p.vertices): p.vertices for own in objects.values() for p in own}.values():
        restore_strays(vertices)
        strays += count_strays(vertices)
    objects = {
        name: [piece._replace(matrix=imported.turn @ piece.matrix) for piece in pieces]
        for name, pieces in objects.items()
        if any(len(piece.vertices) for piece in pieces)
    }
    everything = [piece for pieces in objects.values() for piece in pieces]
    _check_size(everything)
    shapes = []
    groups = _group(objects) if each_object else [(everything, [(None, np.eye(4))])]
    for index, (pieces, copies) in enumerate(groups):
        path = Path(folder, f"shape{index}.npz")
        save_shape(path, *merge(pieces))
        shapes.append({"file": str(path), "copies": [(n, m.tolist()) for n, m in copies]})
    needs = [str(path) for path in imported.needs]
    return {"shapes": shapes, "needs": needs, "strays": max(strays, file.strays)}


def _check_size(pieces: list[Piece]) -> None:
    """Before instances are multiplied out, which could take all the memory."""
    if not pieces:
        raise AissrError("it has no visible faces or points")
    if (count := sum(len(piece.triangles) for piece in pieces)) > MAX_TRIANGLES:
        raise AissrError(f"{count:,} triangles are over the limit of {MAX_TRIANGLES:,}")
    if (count := sum(len(piece.vertices) for piece in pieces)) > 3 * MAX_POINTS:
        raise AissrError(f"{count:,} vertices are over the limit of {3 * MAX_POINTS:,}")


def _group(objects: dict[str, list[Piece]]) -> list[tuple[list[Piece], list[tuple[Any, Any]]]]:
    """Objects that show the same meshes, moved but not resized, are copies of one shape."""
    groups: dict[tuple[int, ...], list[tuple[list[Piece], list[tuple[Any, Any]]]]] = {}
    for name, pieces in objects.items():
        alike = groups.setdefault(tuple(id(piece.vertices) for piece in pieces), [])
        for first, copies in alike:
            if (move := _rigid_move(first, pieces)) is not None:
                copies.append((name, move))
                break
        else:
            alike.append((pieces, [(name, np.eye(4))]))
    return [group for alike in groups.values() for group in alike]


def _rigid_move(first: list[Piece], second: list[Piece]) -> np.ndarray | None:
    a, b = (np.array([piece.matrix for piece in pieces]) for pieces in (first, second))
    if not (np.isfinite(a).all() and np.isfinite(b).all()):
        return None
    move = np.eye(4)
    move[:3, :3] = rigid(b[0, :3, :3] @ a[0, :3, :3].T)
    move[:3, 3] = b[0, :3, 3] - move[:3, :3] @ a[0, :3, 3]
    tolerance = 1e-5 * np.abs(np.concatenate([a, b])[:, :3]).max(axis=(0, 1))
    return move if (np.abs(move @ a - b)[:, :3] <= tolerance).all() else None


def write(
    result: str, stem: str, formats: list[str], owners: list[str | None], flip_mirrors: bool
) -> None:
    """Export each format beside the result. `owners` names each part's source object."""
    abstraction = Abstraction.from_json(Path(result).read_bytes())
    title = stem.encode(errors="replace").decode()
    for name in formats:
        remove_objects()
        collection = build(abstraction, title, root=name == "blend", flip_mirrored=flip_mirrors)
        objects: Any = bpy.data.objects
        for part in [part for part in objects if part.data]:
            if owner := owners[part.aissr_part]:
                part.name = naming.numbered(f"{naming.stem(owner)}_Part", objects)
        export(collection, name, Path(result).with_suffix(f".{name}"))


def collide(
    result: str,
    stem: str,
    targets: list[str],
    owners: list[str | None],
    source: str,
    up: str | None,
    shape: str,
) -> list[str]:
    """Write each target's files beside the result, and return their suffixes."""
    from ...engine.colliders.bodies import bodies_of  # most batches need none of these
    from ..colliders.files import WITH_SOURCE, collider_files
    from .looks import source_meshes

    path, title = Path(result), stem.encode(errors="replace").decode()
    bodies = bodies_of(Abstraction.from_json(path.read_bytes()), [o or title for o in owners])
    suffixes = []
    remove_objects()
    try:
        shown = {}
        if WITH_SOURCE.keys() & targets:
            found = source_meshes(Path(source), path.parent, up, Path(shape), owners)
            shown = {owner or title: meshes for owner, meshes in found.items()}
        for target in targets:
            for suffix, content in collider_files(target, stem, bodies, shown).items():
                file = path.parent / (path.stem + suffix)
                file.parent.mkdir(exist_ok=True)
                file.write_bytes(content)
                suffixes.append(suffix)
        if "blender" in targets:  # so far it has no window, which Blender warns of on opening
            blend = str(path.with_suffix(COLLIDERS["blender"]))
            bpy.ops.wm.open_mainfile(filepath=blend, use_scripts=False, load_ui=False)
            bpy.ops.wm.save_mainfile(compress=True)
    finally:
        empty_scene()
    return suffixes


def draw(result: str, shapes: list[dict[str, Any]], path: str) -> None:
    pieces = []
    for shape in shapes:
        vertices, triangles = load_shape(Path(shape["file"]))
        triangles = np.zeros((0, 3), np.int32) if triangles is None else triangles
        pieces += [Piece(np.array(matrix), vertices, triangles) for _, matrix in shape["copies"]]
    remove_objects()
    try:
        parts = build(Abstraction.from_json(Path(result).read_bytes()), "Picture", root=False)
        render(merge(pieces), parts, Path(path))
    finally:
        empty_scene()
