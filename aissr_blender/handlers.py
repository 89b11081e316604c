"""What the add-on does when Blender loads, undoes, saves, duplicates, hides or renders."""

import sys

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Mesh, Scene

from .store.properties import is_bound, is_muted, kind_of, stored
from .ui.status import status


@persistent
def before_load(*_: object) -> None:
    status.cancel_run()
    status.notes.clear()
    if following := sys.modules.get(f"{__package__}.bind.following"):
        following.forget(rigs=True)


@persistent
def after_load(*_: object) -> None:
    watch_windows()
    if _has_results() and (scene := bpy.context.scene):
        from .build import duplicates
        from .view import rendering

        duplicates.adopt_results(scene)  # version 0.1 left them inside the first
        rendering.note_muted()
        rendering.follow(bpy.context.view_layer)


@persistent
def after_undo(*_: object) -> None:
    status.notes.clear()
    if sliders := sys.modules.get(f"{__package__}.edit.sliders"):  # else none has been used
        sliders.follow_undo()
    if following := sys.modules.get(f"{__package__}.bind.following"):
        following.forget(rigs=False)


@persistent
def before_save(*_: object) -> None:
    if _has_results():
        from .store.results import forget_deleted_objects

        forget_deleted_objects()


@persistent
def follow_parts(*_: object) -> None:
    for result in filter(is_bound, bpy.data.collections):
        from .bind.following import follow

        follow(result)


@persistent
def adopt_duplicates(scene: Scene, depsgraph: Depsgraph) -> None:
    if depsgraph.mode != "VIEWPORT" or not depsgraph.id_type_updated("COLLECTION"):
        return
    blocks = (update.id.original for update in depsgraph.updates if update.id)
    kinds = [b for b in blocks if isinstance(b, Mesh) and kind_of(b).version]
    if kinds or _has_results():
        from .build import duplicates

        duplicates.adopt_results(scene)
        duplicates.adopt_kinds(kinds, scene)


@persistent
def follow_view(scene: Scene, depsgraph: Depsgraph) -> None:
    updated = depsgraph.id_type_updated("SCENE") or depsgraph.id_type_updated("COLLECTION")
    if updated and depsgraph.mode == "VIEWPORT":
        _follow_view(depsgraph.view_layer)


@persistent
def before_render(scene: Scene, *_: object) -> None:
    """A script or the command line can render a scene that no window shows."""
    if not bpy.app.is_job_running("RENDER"):  # a job's thread must not change the file
        shown = scene == bpy.context.scene
        _follow_view(bpy.context.view_layer if shown else scene.view_layers[0])


def watch_windows() -> None:
    """Going to another scene updates no depsgraph. Loading a file ends these subscriptions."""
    unwatch_windows()
    for name in ("scene", "view_layer"):
        bpy.msgbus.subscribe_rna(
            key=(bpy.types.Window, name),  # type: ignore[arg-type]
            owner=HANDLERS,
            args=(),
            notify=lambda: _follow_view(bpy.context.view_layer),
        )


def unwatch_windows() -> None:
    bpy.msgbus.clear_by_owner(HANDLERS)


def _follow_view(layer: bpy.types.ViewLayer | None) -> None:
    if _has_results() or any(map(is_muted, bpy.data.objects)):
        from .view.rendering import follow

        follow(layer)


def _has_results() -> bool:
    return any(stored(collection).version for collection in bpy.data.collections)


HANDLERS = (
    (bpy.app.handlers.load_pre, before_load),
    (bpy.app.handlers.load_post, after_load),
    (bpy.app.handlers.undo_post, after_undo),
    (bpy.app.handlers.redo_post, after_undo),
    (bpy.app.handlers.save_pre, before_save),
    (bpy.app.handlers.render_init, before_render),
    (bpy.app.handlers.depsgraph_update_post, adopt_duplicates),
    (bpy.app.handlers.depsgraph_update_post, follow_view),
    (bpy.app.handlers.depsgraph_update_post, follow_parts),
)
