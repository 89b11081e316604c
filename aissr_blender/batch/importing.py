"""Load a user's file into an empty Blender, with Blender's own importers."""

import re
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Collection, Object

from ...batch.converting.shapes import TO_Z_UP
from ...engine.errors import AissrError, last_line
from ...engine.prepare.origin import SURVEY, coarse_step, local_origin
from ...engine.prepare.outliers import sample_distinct
from ...engine.prepare.pieces import Piece
from ..store.arrays import translation
from . import usd
from .obj import plain_copy, signs_of_a_cut
from .strays import old_fbx_keeping_strays

# Validation is slow, and moves vertices that are not finite to zero.
IMPORTERS: dict[str, tuple[str, dict[str, Any]]] = {
    ".abc": ("wm.alembic_import", {"as_background_job": False}),
    ".blend": ("wm.open_mainfile", {"use_scripts": False, "load_ui": False}),
    ".fbx": ("wm.fbx_import", {"validate_meshes": False, "use_custom_normals": False}),
    ".glb": ("import_scene.gltf", {"import_shading": "FLAT"}),
    ".gltf": ("import_scene.gltf", {"import_shading": "FLAT", "import_pack_images": False}),
    ".obj": ("wm.obj_import", {"validate_meshes": False}),
    ".ply": ("wm.ply_import", {}),  # only for its colours
    ".usd": ("wm.usd_import", {"import_materials": False, "import_volumes": False}),
}
# These leave out materials and normals, which only a source that is exported again needs.
_PLAIN = ("use_custom_normals", "import_shading", "import_materials")
GLTF = (".glb", ".gltf")
Y_UP = (".abc", *GLTF)  # the importers turn these to Z
# What an importer says of a valid file that it cannot read.
_LACKING = r"(?i)not available|unsupported|not supported|newer version|requires a newer|draco"


class Imported(NamedTuple):
    objects: list[Object]
    turn: np.ndarray  # (4, 4): from where the importer put them to where they belong
    needs: list[Path]  # other files that hold its geometry, or the materials that were asked for
    notes: Sequence[str] = ()
    strays: int = 0  # vertices that are not finite, where the importer may have dropped them


def empty_scene() -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def remove_objects() -> None:
    """Many times quicker than `empty_scene`, where the scene has gained only mesh objects."""
    data = bpy.data
    data.batch_remove([*data.objects, *data.meshes, *data.materials, *data.collections])


def operator(name: str) -> Any:
    """None where this Blender was built without it."""
    group, _, member = name.partition(".")
    operators = getattr(bpy.ops, group)
    return getattr(operators, member) if member in dir(operators) else None


def import_file(source: Path, folder: Path, up: str | None, with_looks: bool = False) -> Imported:
    """The scene must be empty. `folder` is for scratch files."""
    suffix = source.suffix.lower()
    if suffix == ".obj":
        return _import_obj(source, folder, up, with_looks)
    if suffix.startswith(".usd"):
        return _import_usd(source, folder, up, with_looks)
    _run(suffix, source, with_looks)
    turn = _turn(up, "y" if suffix in Y_UP else "z")
    if up and suffix == ".fbx":
        turn = TO_Z_UP[up] @ _fbx_turn(source).T
    return Imported(_shown_objects(), turn, _libraries() if suffix == ".blend" else [])


def check_precision(source: Path, pieces: list[Piece]) -> None:
    """Refuse survey coordinates that the importer has rounded. A .blend never had more."""
    suffix = source.suffix.lower()
    if suffix in (".blend", ".obj") or not pieces:
        return
    samples = [p._replace(vertices=p.vertices[:: 1 + len(p.vertices) // 100]) for p in pieces]
    points = np.concatenate([piece.placed() for piece in samples])
    # Only FBX has its vertices in double precision too.
    rounded = points if suffix == ".fbx" else np.array([piece.matrix[:3, 3] for piece in pieces])
    if (origin := local_origin(points)).any() and (abs(rounded) > SURVEY).any():
        size = np.linalg.norm(np.ptp(sample_distinct(points), axis=0))
        if step := coarse_step(origin, float(size)):
            raise AissrError(
                f"Blender would round its survey coordinates to steps of {step:g}: "
                "export it nearer the origin, or as OBJ, PLY or uncompressed glTF"
            )


def _turn(up: str | None, own_up: str) -> np.ndarray:
    """It takes the importer's own turn back."""
    return TO_Z_UP[up] @ TO_Z_UP[own_up].T if up else np.eye(4)


def _import_obj(source: Path, folder: Path, up: str | None, with_looks: bool) -> Imported:
    obj = plain_copy(source, folder / "source.obj", with_looks)
    _run(".obj", source if with_looks and not obj.changed else obj.path, with_looks)
    turn = _turn(up, "y") @ translation(TO_Z_UP["y"][:3, :3] @ obj.origin)
    return Imported(_shown_objects(), turn, obj.libraries, signs_of_a_cut(obj), obj.strays)


def _import_usd(source: Path, folder: Path, up: str | None, with_looks: bool) -> Imported:
    _run(".usd", path := usd.readable(source, folder), with_looks)
    try:
        needs, own_up = usd.layers_and_up(path)
    except ImportError as error:
        if up:
            raise AissrError("--up needs Blender's pxr module to read USD") from error
        return Imported(_shown_objects(), np.eye(4), [])
    turn, objects = _turn(up, own_up), _shown_objects()
    if any(obj.matrix_world.translation.length > SURVEY / 100 for obj in objects):
        origin, unit = usd.bring_near(path, layer := folder / "near.usda")
        if origin.any():
            empty_scene()
            _run(".usd", layer, with_looks)
            if "apply_unit_conversion_scale" in operator("wm.usd_import").get_rna_type().properties:
                origin *= unit
            turn, objects = turn @ translation(TO_Z_UP[own_up][:3, :3] @ origin), _shown_objects()
    return Imported(objects, turn, needs)


def _run(suffix: str, path: Path, with_looks: bool) -> None:
    label, (name, options) = suffix[1:].upper(), IMPORTERS[suffix]
    if suffix == ".fbx" and not operator(name):
        if not _head(path).startswith(b"Kaydara"):
            raise AissrError("an ASCII FBX file needs Blender 4.5 or newer")
        name, options = "import_scene.fbx", {"use_image_search": False, "use_custom_normals": False}
    if with_looks:
        options = {key: value for key, value in options.items() if key not in _PLAIN}
    if not (importer := operator(name)):
        raise AissrError(f"this build of Blender has no {label} importer")
    try:
        with old_fbx_keeping_strays() if name == "import_scene.fbx" else nullcontext():
            finished = "FINISHED" in importer(filepath=str(path), **options)
    except RuntimeError as error:
        cause = last_line(str(error)).removeprefix("Error: ").replace(str(path), "it")
        if re.search(_LACKING, cause):
            version = bpy.app.version_string
            raise AissrError(f"Blender {version} cannot read this {label} file: {cause}") from error
        raise AissrError(f"this {label} file is truncated or damaged. Blender: {cause}") from error
    if not finished:
        raise AissrError(f"this {label} file is truncated or damaged: Blender cannot import it")


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1 << 20)


def _fbx_turn(path: Path) -> np.ndarray:
    """What the importer did to the file's axes. It takes none, and does not tell."""
    head = _head(path)

    def setting(name: bytes) -> int:
        if text := re.search(rb'"%b",.*,\s*(-?\d+)' % name, head):
            return int(text[1])
        if binary := re.search(rb"(?s)\0%bS.{1,30}?S\0\0\0\0I(.{4})" % name, head):
            return int.from_bytes(binary[1], "little", signed=True)
        raise AissrError("--up cannot be applied: this FBX file does not state its own axes")

    turn = np.diag([0, 0, 0, 1])
    for row, (axis, sign) in enumerate(((b"CoordAxis", 1), (b"FrontAxis", -1), (b"UpAxis", 1))):
        turn[row, setting(axis)] = sign * setting(axis + b"Sign")
    return turn


def _libraries() -> list[Path]:
    data = bpy.data
    for block in (*data.collections, *data.objects, *data.meshes, *data.curves):
        if block.is_missing:
            raise AissrError(
                f"{block.name} is linked from {block.library.filepath}, but is missing"
            )
    return [Path(bpy.path.abspath(library.filepath)) for library in data.libraries]


def _shown_objects() -> list[Object]:
    """Those that are both seen and rendered. The shapes that draw a rig's bones are not."""
    layer = bpy.context.view_layer
    layer.update()
    shapes = {bone.custom_shape for obj in layer.objects if obj.pose for bone in obj.pose.bones}
    rendered = set(_rendered(layer.layer_collection.collection)) - shapes
    shown = (obj for obj in layer.objects if obj in rendered and obj.visible_get())
    return sorted(shown, key=lambda obj: obj.name_full)  # FBX's importer has no fixed order


def _rendered(collection: Collection) -> Iterator[Object]:
    if not collection.hide_render:
        yield from (obj for obj in collection.objects if not obj.hide_render)
        for child in collection.children:
            yield from _rendered(child)
