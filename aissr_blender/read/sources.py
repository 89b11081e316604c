"""From a selection to the shapes to solve, and from a result back to its source's shape."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Depsgraph, Object

from ...engine.errors import AissrError
from ..store.arrays import distance_between, is_similarity, read, transformed
from ..store.properties import mesh_of, stored
from ..store.results import parts_of, result_of, sources_of
from ..store.transforms import world_of
from ..view import rendering
from ..view.viewing import set_visible
from .reading import SURFACE_TYPES, Shape, merge, read_objects, read_pieces, triangle_total

Group = tuple[str, list[Object]]  # a name, and objects that are solved as one shape
Skipped = list[tuple[str, str]]  # names, each with the reason
_GEOMETRY = {*SURFACE_TYPES, "POINTCLOUD", "CURVES"}


@dataclass
class Source:
    """It holds no Blender data, which an undo would invalidate."""

    name: str
    uids: list[int]  # the objects' `session_uid`s
    matrix: np.ndarray  # the first object's, when it was read
    shape: Shape
    same_as: "Source | None" = None  # an earlier source that differs only in its matrix


def group_selection(selected: list[Object], as_one: bool) -> tuple[list[Group], Skipped]:
    """Parts stand for their source, and an empty or a rig for its children."""
    groups: dict[frozenset[Any], Group] = {}
    skipped: dict[str, str] = {}
    for obj in selected:
        name, members = obj.name, [obj]
        if result := result_of(obj):
            name, members = stored(result).title, sources_of(result)
            if not members:
                skipped[result.name] = "these parts have no source in the scene"
        elif not _has_geometry(obj):
            below = [o for o in obj.children_recursive if _has_geometry(o) and o.visible_get()]
            members = [] if set(below) & set(selected) else below
            if not below:
                kind = bpy.types.UILayout.enum_item_name(obj, "type", obj.type).lower()
                skipped[name] = f"this {kind} has no surface"
        if members:
            groups.setdefault(frozenset(members), (name, members))
    found = list(groups.values())
    if as_one and len(found) > 1:
        everything = dict.fromkeys(obj for _, members in found for obj in members)
        found = [(found[0][0], list(everything))]
    return found, list(skipped.items())


def _has_geometry(obj: Object) -> bool:
    return obj.type in _GEOMETRY or bool(
        obj.instance_type == "COLLECTION" and obj.instance_collection
    )


def read_groups(groups: list[Group]) -> tuple[list[Source], Skipped]:
    objects = [obj for _, members in groups for obj in members]
    with unhidden(objects) as depsgraph:
        pieces = read_pieces(objects, depsgraph)
    sources, skipped = [], []
    originals: dict[Any, list[Source]] = {}  # by the data that they show
    for name, members in groups:
        try:
            shape = merge([piece for obj in members for piece in pieces[obj]])
        except AissrError as error:
            bare = members[0].type in ("CURVE", "CURVES")
            skipped.append(
                (name, "this curve has no surface: give it a bevel" if bare else str(error))
            )
            continue
        source = Source(name, [obj.session_uid for obj in members], world_of(members[0]), shape)
        alike = originals.setdefault(members[0].data or members[0].instance_collection, [])
        source.same_as = next((other for other in alike if _is_copy(source, other)), None)
        if source.same_as is None:
            alike.append(source)
        sources.append(source)
    return sources, skipped


def _is_copy(source: Source, other: Source) -> bool:
    """Modifiers, or an uneven scale, make another shape of the same mesh."""
    move = source.matrix @ np.linalg.pinv(other.matrix)
    ours, theirs = source.shape[0], other.shape[0]
    if ours.shape != theirs.shape or triangle_total(source.shape) != triangle_total(other.shape):
        return False
    tolerance = 1e-5 * np.ptp(ours, axis=0).max()
    return is_similarity(move) and bool(abs(transformed(move, theirs) - ours).max() <= tolerance)


@contextmanager
def unhidden(objects: list[Object]) -> Iterator[Depsgraph]:
    """A depsgraph with these objects in view. Blender does not keep others up to date."""
    unseen = [obj for obj in objects if not obj.visible_get()]
    hidden = [obj for obj in unseen if obj.hide_get()]
    with rendering.paused():
        set_visible(unseen, True)
        try:
            if disabled := [obj.name for obj in unseen if not obj.visible_get()]:
                raise AissrError(f"{disabled[0]} is disabled, or its collection is: enable it")
            yield bpy.context.evaluated_depsgraph_get()
        finally:
            set_visible(hidden, False)


def living_sources(result: Collection) -> list[Object]:
    if not (sources := sources_of(result)):
        raise AissrError(f"the result {result.name} has no source in the scene")
    return sources


def source_under(result: Collection) -> tuple[Shape, np.ndarray]:
    """The source's shape laid onto the parts, and the move (4, 4) that took it there.

    Since the run, the user may have moved the source or the root, or applied either's transform.
    """
    sources = living_sources(result)
    with unhidden(sources) as depsgraph:
        vertices, triangles = read_objects(sources, depsgraph)
    home, source_home = (
        np.reshape(m, (4, 4)) for m in (stored(result).home, stored(result).source_home)
    )
    with_root = world_of(stored(result).root) @ np.linalg.pinv(home)
    moves = [np.eye(4), with_root, with_root @ source_home @ np.linalg.pinv(world_of(sources[0]))]
    placed = [
        transformed(world_of(p), read(mesh_of(p).vertices, "co", 3)) for p in parts_of(result)
    ]
    if not placed:
        raise AissrError(f"the result {result.name} has no parts")
    sample = vertices[:: max(1, len(vertices) // 1000)]
    sample, points = sample[np.isfinite(sample).all(axis=1)], np.concatenate(placed)
    move = min(moves, key=lambda m: distance_between(transformed(m, sample), points, 1000))
    return (transformed(move, vertices), triangles), move
