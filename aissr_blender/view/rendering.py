"""What renders is what the Source, Parts and Both switch shows.

The switch is the viewport's eye, which each scene has for itself. Renders go by `hide_render`,
which all scenes share and which comes along on appending. So the second follows the first. An
object is *muted* while the add-on has turned its rendering off. The user's own flag is never reset.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import cast

import bpy
from bpy.types import ID, Collection, Object, Scene

from ..store.ownership import users_of
from ..store.properties import binding_of, is_muted, tags
from ..store.results import copies_of, members_of, parts_of, results_in, sources_of

_known: set[int] = set()  # the muted objects that have not just been appended, by `session_uid`
_paused = False


def follow(layer: bpy.types.ViewLayer | None) -> None:
    if _paused or layer is None:
        return
    present = set(layer.objects)
    results = results_in(cast(Scene, layer.id_data))
    muted = [obj for obj in present if obj and is_muted(obj)]
    if arrived := {obj for obj in muted if obj.session_uid not in _known}:
        for result in results:  # appending opens every eye
            for obj in arrived & {*sources_of(result), *members_of(result), *copies_of(result)}:
                obj.hide_set(True, view_layer=layer)
        _known.update(obj.session_uid for obj in arrived)
    groups = (group for result in results for group in _groups(result))
    hidden = {obj for group in groups if all_hidden(group, layer) for obj in group} & present
    instanced = _instanced()
    shown = (obj for obj in muted if not obj.hide_get(view_layer=layer))
    for obj in (*shown, *instanced):
        unmute(obj)
    for obj in hidden - instanced:
        if not (obj.hide_render or is_muted(obj)):
            obj.hide_render = tags(obj).aissr_muted = True
            _known.add(obj.session_uid)


def all_hidden(objects: Iterable[Object], layer: bpy.types.ViewLayer | None) -> bool:
    """Local view does not count, and neither does hiding just some of them."""
    return not layer or all(
        obj.hide_get(view_layer=layer) or obj.name not in layer.objects for obj in objects
    )


def _groups(result: Collection) -> list[list[Object]]:
    """Those that the switch shows or hides as one."""
    parts, copies = parts_of(result), copies_of(result)
    groups = [parts, *([copy] for copy in copies)]
    renders = not result.hide_render and any(is_muted(p) or not p.hide_render for p in parts)
    # Parts that the user has taken out of renders are a viewport proxy for the source.
    is_proxy = not (renders or copies or binding_of(result).version)
    return groups if is_proxy else [*groups, sources_of(result)]


def _instanced() -> set[Object]:
    """Muting one of these would take its instances out of renders too."""
    users = users_of(bpy.data.collections)
    used = (c for c in bpy.data.collections if any(_instances(user, c) for user in users[c]))
    return {obj for collection in used for obj in collection.all_objects}


def _instances(user: ID, collection: Collection) -> bool:
    if isinstance(user, Object):
        has_nodes = any(modifier.type == "NODES" for modifier in user.modifiers)
        return user.instance_collection == collection or has_nodes
    return isinstance(user, bpy.types.ParticleSettings | bpy.types.GeometryNodeTree)


def unmute(obj: Object) -> None:
    if is_muted(obj):
        obj.hide_render = tags(obj).aissr_muted = False


def note_muted() -> None:
    """After loading a file, whose eyes are as the user left them."""
    _known.clear()
    _known.update(obj.session_uid for obj in bpy.data.objects if is_muted(obj))


@contextmanager
def paused() -> Iterator[None]:
    """For opening eyes that will be closed again."""
    global _paused
    before, _paused = _paused, True
    try:
        yield
    finally:
        _paused = before
