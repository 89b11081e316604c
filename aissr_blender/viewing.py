"""Show the source, the parts or both. Only the viewport's eye and the selection change."""

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from .results import parts_of, result_of, sources_of
from .transforms import world_of

VIEWS = ("SOURCE", "PARTS", "BOTH")


def view_of(result: Any) -> str:
    if not any(obj.visible_get() for obj in sources_of(result)):
        return "PARTS"
    return "BOTH" if any(obj.visible_get() for obj in parts_of(result)) else "SOURCE"


def switch_view(result: Any, view: str) -> None:
    """The selection moves to whatever stays in view, so that Abstract Selected still works."""
    sources = sources_of(result)
    set_visible(sources, view != "PARTS")
    set_visible(result.all_objects, view != "SOURCE")
    context: Any = bpy.context
    if view == "SOURCE":
        select_only(sources)
    elif view == "PARTS" and result_of(context.view_layer.objects.active) != result:
        select_only([result.aissr.root])


def present_new(made: list[Any], kept: list[Any], select: bool = True) -> None:
    """Show new results alone, in place of their sources and of older ones that lie under them."""
    under = [old for old in kept if not _was_moved(old)]
    set_visible([obj for old in under for obj in old.all_objects], False)
    set_visible([obj for result in made for obj in sources_of(result)], False)
    set_visible([obj for result in made for obj in result.objects], True)
    if select or not bpy.context.selected_objects:
        select_only([result.aissr.root for result in made])


def _was_moved(result: Any) -> bool:
    return not np.allclose(world_of(result.aissr.root).ravel(), result.aissr.home, atol=1e-5)


def set_visible(objects: Iterable[Any], visible: bool) -> None:
    context: Any = bpy.context
    space = context.space_data
    for obj in _in_view_layer(objects):
        obj.hide_set(not visible)
        if visible and getattr(space, "local_view", None):
            obj.local_view_set(space, True)


def select_only(objects: Iterable[Any]) -> None:
    """The first becomes the active one."""
    context: Any = bpy.context
    if not (chosen := _in_view_layer(objects)) or context.mode != "OBJECT":
        return
    for obj in list(context.view_layer.objects.selected):
        obj.select_set(False)
    for obj in chosen:
        obj.select_set(True)
    context.view_layer.objects.active = chosen[0]


def _in_view_layer(objects: Iterable[Any]) -> list[Any]:
    context: Any = bpy.context
    context.view_layer.update()
    present = set(context.view_layer.objects)
    return [obj for obj in objects if obj in present]
