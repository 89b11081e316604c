"""Show the source, the parts or both, with the viewport's eye. `rendering` follows that."""

from collections.abc import Iterable

import bpy
import numpy as np
from bpy.types import Collection, Object

from ..store.properties import stored
from ..store.results import add_copies, copies_of, members_of, parts_of, result_of, sources_of
from ..store.transforms import world_of
from . import rendering

VIEWS = ("SOURCE", "PARTS", "BOTH")


def view_of(result: Collection) -> str:
    layer = bpy.context.view_layer
    if rendering.all_hidden(sources_of(result), layer):
        return "PARTS"
    return "SOURCE" if rendering.all_hidden(parts_of(result), layer) else "BOTH"


def switch_view(result: Collection, view: str) -> None:
    """The selection moves to whatever stays in view, so that Abstract Selected still works."""
    sources = sources_of(result)
    _show(
        [*(sources if view != "PARTS" else ()), *(members_of(result) if view != "SOURCE" else ())],
        [result],
    )
    context = bpy.context
    if view == "SOURCE":
        select_only(sources)
    elif view == "PARTS" and result_of(context.view_layer.objects.active) != result:
        select_only([stored(result).root])


def present_new(made: list[Collection], kept: list[Collection], select: bool = True) -> None:
    """Show new results alone, in place of their sources and of older ones that lie under them."""
    under = [old for old in kept if not _was_moved(old)]
    _show([obj for result in made for obj in members_of(result)], [*made, *under])
    if select or not bpy.context.selected_objects:
        select_only([stored(result).root for result in made])


def present_copies(copies: list[Object], result: Collection) -> None:
    """What is made from a result lies on it, so it is shown alone."""
    add_copies(result, copies)
    _show(copies, [result])
    select_only(copies)


def present_in_place(copy: Object, result: Collection) -> None:
    """For a copy that is only to look at. The root is selected, so that the buttons still work."""
    add_copies(result, [copy])
    roots = [root] if (root := stored(result).root) else []
    _show([copy, *roots], [result])
    select_only(roots)


def _show(shown: list[Object], results: list[Collection]) -> None:
    """Hide whatever else lies in these results' places."""
    bpy.context.view_layer.update()
    others = {obj for result in results for obj in _layers(result)} - set(shown)
    with rendering.paused():
        set_visible(others, False)
        set_visible(shown, True)
    rendering.follow(bpy.context.view_layer)


def _layers(result: Collection) -> list[Object]:
    """A copy that the user has moved aside is not among them."""
    place = world_of(stored(result).root)
    copies = [obj for obj in copies_of(result) if np.allclose(world_of(obj), place, atol=1e-4)]
    return [*sources_of(result), *members_of(result), *copies]


def _was_moved(result: Collection) -> bool:
    return not np.allclose(world_of(stored(result).root).ravel(), stored(result).home, atol=1e-5)


def set_visible(objects: Iterable[Object], visible: bool) -> None:
    context = bpy.context
    space = context.space_data
    for obj in _in_view_layer(objects):
        obj.hide_set(not visible)
        if visible and isinstance(space, bpy.types.SpaceView3D) and space.local_view:
            obj.local_view_set(space, True)


def select_only(objects: Iterable[Object]) -> None:
    """The first becomes the active one."""
    context = bpy.context
    if not (chosen := _in_view_layer(objects)) or context.mode != "OBJECT":
        return
    for obj in list(context.view_layer.objects.selected):
        obj.select_set(False)
    for obj in chosen:
        obj.select_set(True)
    context.view_layer.objects.active = chosen[0]


def _in_view_layer(objects: Iterable[Object]) -> list[Object]:
    context = bpy.context
    context.view_layer.update()
    present = set(context.view_layer.objects)
    return [obj for obj in objects if obj in present]
