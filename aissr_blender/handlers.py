"""What the add-on does when Blender loads, undoes, saves or duplicates."""

import re
import sys
from typing import Any

import bpy
from bpy.app.handlers import persistent

from .properties import FORMAT_VERSION, is_bound
from .ui.status import status

_COPY = re.compile(r"\.\d{3,}$")


@persistent
def before_load(*_: Any) -> None:
    status.cancel_run()
    status.notes.clear()
    if following := sys.modules.get(f"{__package__}.binding.following"):
        following.forget(rigs=True)


@persistent
def after_undo(*_: Any) -> None:
    status.notes.clear()
    if sliders := sys.modules.get(f"{__package__}.kinds.sliders"):  # else none has been used
        sliders.follow_undo()
    if following := sys.modules.get(f"{__package__}.binding.following"):
        following.forget(rigs=False)


@persistent
def before_save(*_: Any) -> None:
    if any(collection.aissr.version for collection in bpy.data.collections):  # type: ignore[attr-defined]
        from .results import forget_deleted_objects

        forget_deleted_objects()


@persistent
def follow_parts(*_: Any) -> None:
    for result in filter(is_bound, bpy.data.collections):
        from .binding.following import follow

        follow(result)


@persistent
def after_update(scene: Any, depsgraph: Any) -> None:
    """Shift+D copies a kind's mesh as NAME.001. Name and colour that as the new kind it is."""
    if not (depsgraph.id_type_updated("MESH") and depsgraph.id_type_updated("COLLECTION")):
        return
    for update in depsgraph.updates:
        mesh = update.id.original
        if not isinstance(mesh, bpy.types.Mesh) or not _COPY.search(mesh.name):
            continue
        original = bpy.data.meshes.get(_COPY.sub("", mesh.name))
        if original and _is_fresh_copy(mesh, original):
            from .kinds.links import christen

            if parts := [obj for obj in scene.objects if obj.data == mesh]:
                christen(mesh, parts)


def _is_fresh_copy(mesh: Any, original: Any) -> bool:
    """An appended kind can have such a name too, but it comes with a material of its own."""
    ours = mesh.aissr.version == FORMAT_VERSION and not mesh.library
    return ours and mesh.materials[:] == original.materials[:]


HANDLERS = (
    (bpy.app.handlers.load_pre, before_load),
    (bpy.app.handlers.undo_post, after_undo),
    (bpy.app.handlers.redo_post, after_undo),
    (bpy.app.handlers.save_pre, before_save),
    (bpy.app.handlers.depsgraph_update_post, after_update),
    (bpy.app.handlers.depsgraph_update_post, follow_parts),
)
