"""What Blender's process does for a batch. `engine.ipc` calls these by name.

Between them the scene is as new, but for any parts that were built in it.
"""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...batch.converting.scenes import load_pieces, save_scene
from ...engine.colliders.targets import COLLIDERS
from ...engine.errors import AissrError
from ...engine.formats.gltf import blender_misreads, open_gltf
from ...engine.prepare.origin import local_origin
from ...engine.result.abstraction import Abstraction
from ..build.building import build
from ..read.reading import Piece, merge, read_pieces
from ..store import naming, properties
from ..store.arrays import translation
from ..store.properties import tags
from .exporting import check_format, export
from .importing import GLTF, check_precision, empty_scene, import_file, remove_objects
from .picture import render
from .strays import restore_strays


def start(formats: list[str]) -> None:
    if bpy.app.version < (4, 2):
        raise AissrError(f"AISSR needs Blender 4.2 or newer, not {bpy.app.version_string}")
    properties.register()
    preferences = bpy.context.preferences
    preferences.filepaths.use_scripts_auto_execute = False
    for name in formats:
        check_format(name)
    empty_scene()


def read(source: str, folder: str, up: str | None, each_object: bool) -> dict[str, Any]:
    """See `save_scene`. A glTF that Blender would misread is left to the engine."""
    path, needs = Path(source), []
    if path.suffix.lower() in GLTF:
        gltf = open_gltf(path)
        needs = [str(file) for file in gltf.needs]
        if blender_misreads(gltf):
            return {"needs": needs}
        del gltf
    remove_objects()
    try:
        imported = import_file(path, Path(folder), up)
        shown = read_pieces(imported.objects, bpy.context.evaluated_depsgraph_get())
        objects: dict[str | None, list[Piece]] = {obj.name: own for obj, own in shown.items()}
    finally:
        if path.suffix.lower() == ".obj":  # whose importer changes nothing else in a scene
            remove_objects()
        else:
            empty_scene()
    pieces = [piece for own in objects.values() for piece in own]
    for vertices in {id(piece.vertices): piece.vertices for piece in pieces}.values():
        restore_strays(vertices)
    check_precision(path, pieces)
    found = save_scene(objects, imported.turn, Path(folder), each_object)
    needs += map(str, imported.needs)
    strays = max(found["strays"], imported.strays)
    return found | {"needs": needs, "notes": imported.notes, "strays": strays}


def write(
    result: str, stem: str, formats: list[str], owners: list[str | None], flip_mirrors: bool
) -> None:
    """Export each format beside the result. `owners` names each part's source object."""
    abstraction = Abstraction.from_json(Path(result).read_bytes())
    title = stem.encode(errors="replace").decode()
    near, origin = _near(abstraction)
    for name in formats:
        remove_objects()
        rooted = name == "blend"  # a root keeps the precision of the parts under it
        shown = abstraction if rooted else near
        collection = build(shown, title, root=rooted, flip_mirrored=flip_mirrors)
        objects = bpy.data.objects
        for part in [part for part in objects if part.data]:
            if owner := owners[tags(part).aissr_part]:
                part.name = naming.numbered(f"{naming.stem(owner)}_Part", objects)
        export(collection, name, Path(result).with_suffix(f".{name}"), origin * (not rooted))


def _near(abstraction: Abstraction) -> tuple[Abstraction, np.ndarray]:
    """Parts at survey coordinates brought near the origin, and where that was. Others stay."""
    origin = local_origin(np.concatenate([vertices for vertices, _ in abstraction.meshes()]))
    return abstraction.transformed(translation(-origin)) if origin.any() else abstraction, origin


def collide(
    result: str,
    stem: str,
    targets: list[str],
    owners: list[str | None],
    source: str,
    up: str | None,
    found: dict[str, Any],
) -> tuple[list[str], list[float], list[str]]:
    """Write each target's files beside the result.

    Gives their suffixes, their origin, and the textures and material files that they were made of.
    """
    from ...engine.colliders.bodies import bodies_of  # most batches need none of these
    from ..export.files import WITH_SOURCE, collider_files
    from .materials import source_meshes

    path, title = Path(result), stem.encode(errors="replace").decode()
    near, origin = _near(Abstraction.from_json(path.read_bytes()))  # physics is in single precision
    bodies = bodies_of(near, [o or title for o in owners])
    suffixes, needs = [], []
    remove_objects()
    try:
        shown = {}
        if WITH_SOURCE.keys() & targets:
            move = translation(-origin)
            meshes, files = source_meshes(Path(source), path.parent, up, found, move)
            needs = [str(file) for file in files if not file.is_relative_to(path.parent)]
            shown = {owner or title: own for owner, own in meshes.items()}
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
    return suffixes, origin.tolist(), needs


def draw(result: str, shapes: list[dict[str, Any]], path: str) -> None:
    near, origin = _near(Abstraction.from_json(Path(result).read_bytes()))
    pieces = [piece for _, piece in load_pieces(shapes, translation(-origin))]
    remove_objects()
    try:
        parts = build(near, "Picture", root=False)
        render(merge(pieces), parts, Path(path))
    finally:
        empty_scene()
