"""Load a user's file into an empty Blender, with Blender's own importers."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...batch.mending import Mended, mark_strays
from ...batch.shapes import TO_Z_UP
from ...engine.errors import AissrError, last_line

# Validation is slow, and moves vertices that are not finite to zero.
IMPORTERS: dict[str, tuple[str, dict[str, Any]]] = {
    ".abc": ("wm.alembic_import", {"as_background_job": False}),
    ".blend": ("wm.open_mainfile", {"use_scripts": False, "load_ui": False}),
    ".fbx": ("wm.fbx_import", {"validate_meshes": False, "use_custom_normals": False}),
    ".glb": ("import_scene.gltf", {"import_shading": "FLAT"}),
    ".gltf": ("import_scene.gltf", {"import_shading": "FLAT", "import_pack_images": False}),
    ".obj": ("wm.obj_import", {"validate_meshes": False}),
    ".ply": ("wm.ply_import", {}),
    ".stl": ("wm.stl_import", {"use_mesh_validate": False}),
    ".usd": ("wm.usd_import", {"import_materials": False, "import_volumes": False}),
}
# These leave out materials and normals, which only a source that is exported again needs.
_PLAIN = ("use_custom_normals", "import_shading", "import_materials")
Y_UP = (".abc", ".glb", ".gltf", ".obj")  # the importers turn these to Z
ONLY_OBJECTS = (".obj", ".ply", ".stl")  # these importers change nothing else in a scene
LOOSE_VERTICES = 16  # a whole OBJ often has a few that no face uses


class Imported(NamedTuple):
    objects: list[bpy.types.Object]
    turn: np.ndarray  # (4, 4): from where the importer put them to where --up wants them
    needs: list[Path]  # other files that hold its geometry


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


def import_file(file: Mended, up: str | None, with_looks: bool = False) -> Imported:
    """The scene must be empty."""
    suffix = file.path.suffix.lower()
    suffix = ".usd" if suffix.startswith(".usd") else suffix
    name, options = IMPORTERS[suffix]
    if suffix == ".fbx" and not operator(name):
        if not _head(file.path).startswith(b"Kaydara"):
            raise AissrError("an ASCII FBX file needs Blender 4.5 or newer")
        name, options = "import_scene.fbx", {"use_image_search": False, "use_custom_normals": False}
    if with_looks:
        options = {key: value for key, value in options.items() if key not in _PLAIN}
    _run(name, options, file.path)

    needs, own_up = list(file.needs), "y" if suffix in Y_UP else "z"
    if suffix == ".obj":
        _check_obj(file)
    elif suffix == ".blend":
        needs = _libraries()
    elif suffix == ".usd":
        needs, own_up = _usd_layers_and_up(file.path, up)
    turn = np.eye(4)
    if up:  # take the importer's own turn back
        turn = TO_Z_UP[up] @ (_fbx_turn(file.path) if suffix == ".fbx" else TO_Z_UP[own_up]).T
    return Imported(_shown_objects(), turn, needs)


def _run(name: str, options: dict[str, Any], path: Path) -> None:
    label = path.suffix[1:].upper()
    if not (importer := operator(name)):
        raise AissrError(f"this build of Blender has no {label} importer")
    try:
        with _keeping_strays(name):
            finished = "FINISHED" in importer(filepath=str(path), **options)
    except RuntimeError as error:
        cause = last_line(str(error)).removeprefix("Error: ")
        cause = cause.replace(str(path), "it")
        raise AissrError(f"this {label} file is truncated or damaged. Blender: {cause}") from error
    if not finished:
        raise AissrError(f"this {label} file is truncated or damaged: Blender cannot import it")


@contextmanager
def _keeping_strays(name: str) -> Iterator[None]:
    """The importers written in Python always validate, so mark strays as their arrays are read."""
    if name == "import_scene.gltf":
        owner = import_module("io_scene_gltf2.io.imp.gltf2_io_binary").BinaryData
        member = "decode_accessor"
    elif name == "import_scene.fbx":
        owner, member = import_module("io_scene_fbx.import_fbx"), "parray_as_ndarray"
    else:
        yield
        return
    read = getattr(owner, member)
    setattr(owner, member, lambda *args, **options: mark_strays(read(*args, **options)))
    try:
        yield
    finally:
        setattr(owner, member, read)


def _check_obj(file: Mended) -> None:
    """OBJ has no counts and no end mark, so a cut shows only in what it leaves behind."""
    if not any(mesh.polygons for mesh in bpy.data.meshes):
        raise AissrError("it has no faces: the file is truncated, or is not an OBJ mesh")
    if not file.last_line or file.last_line.startswith("#"):
        return
    keyword, *corners = file.last_line.split()
    forms = {re.sub(r"-?\d+", "1", corner) for corner in corners}
    half_a_face = keyword == "f" and (len(corners) < 3 or len(forms) > 1)
    unused = file.vertices - file.strays - sum(len(mesh.vertices) for mesh in bpy.data.meshes)
    if half_a_face or unused > LOOSE_VERTICES or (keyword in ("vn", "vt") and unused > 0):
        raise AissrError(
            "the file is truncated: it ends within a line, before its last faces. "
            "If it is whole, add a line break at its end"
        )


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
    data: Any = bpy.data
    for block in (*data.collections, *data.objects, *data.meshes, *data.curves):
        if block.is_missing:
            raise AissrError(
                f"{block.name} is linked from {block.library.filepath}, but is missing"
            )
    return [Path(bpy.path.abspath(library.filepath)) for library in data.libraries]


def _usd_layers_and_up(path: Path, up: str | None) -> tuple[list[Path], str]:
    if hasattr(bpy.utils, "expose_bundled_modules"):
        bpy.utils.expose_bundled_modules()
    try:
        sdf, utilities = import_module("pxr.Sdf"), import_module("pxr.UsdUtils")
    except ImportError as error:
        if up:
            raise AissrError("--up needs Blender's pxr module to read USD") from error
        return [], "z"
    if str(path).encode(errors="replace") != os.fsencode(path):
        raise AissrError("USD cannot open a file whose path is not valid UTF-8: rename it")
    layers, _, unresolved = utilities.ComputeAllDependencies(str(path))
    for name in unresolved:
        if Path(name).suffix.lower().startswith(".usd"):
            raise AissrError(f"it refers to {name}, which is missing")
    root = sdf.Layer.FindOrOpen(str(path))
    others = [Path(layer.realPath) for layer in layers if layer != root]
    return others, root.pseudoRoot.GetInfo("upAxis").lower() if up else "z"


def _shown_objects() -> list[bpy.types.Object]:
    """Those that are both seen and rendered. The shapes that draw a rig's bones are not."""
    layer: Any = bpy.context.view_layer
    layer.update()
    shapes = {bone.custom_shape for obj in layer.objects if obj.pose for bone in obj.pose.bones}
    rendered = set(_rendered(layer.layer_collection.collection)) - shapes
    return [obj for obj in layer.objects if obj in rendered and obj.visible_get()]


def _rendered(collection: Any) -> Iterator[bpy.types.Object]:
    if not collection.hide_render:
        yield from (obj for obj in collection.objects if not obj.hide_render)
        for child in collection.children:
            yield from _rendered(child)
