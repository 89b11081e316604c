"""Bind, apply and unbind."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import Collection, Object

from ...engine.errors import AissrError
from ..read.merging import copy_meshes, joined
from ..read.reading import read_pieces
from ..read.sources import living_sources, source_under, unhidden
from ..store import naming, results
from ..store.arrays import transformed
from ..store.kinds.storage import dumps, primitive_of
from ..store.properties import BINDING_VERSION, binding_of, is_bound, is_local, mesh_of, stored
from ..store.transforms import world_of
from ..view import rendering
from ..view.viewing import set_visible
from . import following
from .keys import add_key, key_of, mixed, remove_key
from .poses import pose_numbers

# These modifiers build on the mesh where it lies, so they follow a shape key.
FOLLOWERS = {
    *("BEVEL", "DECIMATE", "EDGE_SPLIT", "MASK", "MIRROR", "MULTIRES", "REMESH", "SMOOTH"),
    *("SOLIDIFY", "SUBSURF", "TRIANGULATE", "WELD", "WIREFRAME"),
}
HANDLE_LOOK = {"display_type": "WIRE", "show_in_front": True, "hide_render": True}
PLAIN_LOOK = {"display_type": "TEXTURED", "show_in_front": False, "hide_render": False}


def bind(result: Collection) -> None:
    """The parts as they are now are the handles' rest."""
    results.check_unbound(result, "Bind Source")
    sources, root = living_sources(result), stored(result).root
    for obj in sources:
        if reason := _obstacle(obj):
            raise AissrError(f"{obj.name} cannot be bound, because {reason}: use Bind a Copy")
    collections = bpy.data.collections
    for other in (collection for collection in collections if is_bound(collection)):
        for target in binding_of(other).targets:
            if key_of(target) and target.object in sources:
                raise AissrError(
                    f"{target.object.name} is bound to {other.name}: unbind that first"
                )
    to_root = np.linalg.pinv(world_of(root)) @ source_under(result)[1]

    binding = binding_of(result)
    for obj in sources:
        add_key(binding.targets.add(), obj, to_root @ world_of(obj))
    for part in results.parts_of(result):
        rendering.unmute(part)  # so that the handle notes the user's own setting
        handle = binding.handles.add()
        handle.part, handle.primitive = part, dumps(primitive_of(mesh_of(part)))
        handle.rest = handle.last = pose_numbers(part, root)
        for name, value in HANDLE_LOOK.items():
            setattr(handle, name, getattr(part, name))
            setattr(part, name, value)
    binding.version = BINDING_VERSION
    following.follow(result)


def copy_source(result: Collection) -> Object:
    """Make one plain mesh of what the sources show, and let the result have that as its source."""
    results.check_unbound(result, "Bind a Copy")
    sources, root = living_sources(result), stored(result).root
    origin = world_of(root)
    if not (meshes := copy_meshes(sources, np.linalg.pinv(origin) @ source_under(result)[1])):
        raise AissrError("the source has no faces to copy")
    copy = joined(meshes, naming.unique(f"{stored(result).title}_Bound", bpy.data.objects), origin)
    bpy.context.view_layer.update()
    set_visible(sources, False)
    results.add_copies(result, sources)  # which keeps their old shape out of renders
    stored(result).sources.clear()
    results.set_sources(result, [copy])
    return copy


def unbind(result: Collection, keep_shape: bool) -> None:
    """The parts stay as they are."""
    following.follow(result)
    for target in binding_of(result).targets:
        remove_key(target, keep_shape)
    forget_binding(result)


def forget_binding(result: Collection) -> None:
    """End it on the parts' side, and leave the sources alone."""
    binding = binding_of(result)
    restore_looks(results.parts_of(result), result)
    binding.targets.clear()
    binding.handles.clear()
    binding.version, binding.signature, binding.weights = 0, "", ""
    following.release(result)


def restore_looks(parts: list[Object], result: Collection) -> None:
    """For a bound result's handles, and copies of them. What the user has set since stays."""
    handles = {handle.part: handle for handle in binding_of(result).handles if handle.part}
    for part in {*parts, *(obj for obj in handles if not results.result_of(obj))}:
        names = [name for name, value in HANDLE_LOOK.items() if getattr(part, name) == value]
        if part in handles or len(names) == len(HANDLE_LOOK):
            for name in names:
                setattr(part, name, getattr(handles.get(part), name, PLAIN_LOOK[name]))


@contextmanager
def at_rest(bound: Iterable[Collection]) -> Iterator[None]:
    """Meanwhile, these results' sources have their own shape."""
    targets = (target for result in bound for target in binding_of(result).targets)
    keys = [key for key in map(key_of, targets) if key and not key.mute]
    for key in keys:
        key.mute = True
    try:
        yield
    finally:
        for key in keys:
            key.mute = False


def _obstacle(obj: Object) -> str:
    """Why a shape key cannot move what the object shows. Empty if it can."""
    if obj.type != "MESH":
        return "it is not a mesh"
    if not (is_local(obj) and is_local(obj.data)):
        return "it is linked from another file"
    if mesh_of(obj).shape_keys and not mesh_of(obj).shape_keys.use_relative:
        return "its shape keys are absolute"
    active = [modifier for modifier in obj.modifiers if modifier.show_viewport]
    followers = [modifier for modifier in active if modifier.type in FOLLOWERS]
    try:
        for modifier in followers:
            modifier.show_viewport = False
        with unhidden([obj]) as depsgraph:
            pieces = read_pieces([obj], depsgraph)[obj]
    finally:
        for modifier in followers:
            modifier.show_viewport = True
    own = transformed(world_of(obj), mixed(obj))
    if len(pieces) == 1 and 0 < len(own) == len(pieces[0].vertices):
        gaps = abs(transformed(pieces[0].matrix, pieces[0].vertices) - own)
        if not np.nanmax(gaps) > 1e-3 * np.nanmax(np.nanmax(own, 0) - np.nanmin(own, 0)):
            return ""
    others = ", ".join(modifier.name for modifier in active if modifier not in followers)
    return (
        f"a modifier ({others}) moves or adds vertices" if others else "it shows more than its mesh"
    )
