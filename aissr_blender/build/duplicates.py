"""What Shift+D and Alt+D make: of a root with its parts a second result, and of a mesh a kind."""

import bpy
import numpy as np
from bpy.types import Collection, Mesh, Object, Scene

from ..bind.binder import forget_binding, restore_looks
from ..bind.keys import key_of
from ..edit.links import by_kind, christen, name_copy
from ..store import naming
from ..store.flaws import copy_flaws
from ..store.properties import binding_of, is_bound, is_kind, is_local, is_part, stored, tags
from ..store.results import holders_of, is_result, members_of, results_in
from ..store.transforms import world_of
from .building import new_result


def adopt_results(scene: Scene) -> None:
    for result in filter(is_local, results_in(scene)):
        roots = [obj for obj in members_of(result) if not is_part(obj)]
        for root in roots[1:]:
            if _is_copy(root, roots[0]):
                _split_off(root, result, scene)
    _end_copied_bindings()


def _is_copy(root: Object, first: Object) -> bool:
    """The user may also have moved another result's root here."""
    holders = filter(is_result, root.users_collection)
    if not is_local(root) or any(stored(holder).root == root for holder in holders):
        return False
    alike = naming.without_suffix(root.name) == naming.without_suffix(first.name)
    return alike or all(stored(c).root for c in bpy.data.collections if is_result(c))


def _split_off(root: Object, original: Collection, scene: Scene) -> None:
    inside = [original, *(c for c in original.children_recursive if not is_result(c))]
    family = [root, *root.children_recursive]
    objects = [obj for obj in family if any(c in inside for c in obj.users_collection)]
    if not (parts := list(filter(is_part, objects))):
        tags(root).aissr_root = False
        return
    old = stored(original)
    result = new_result(old.title, old.fit, holders_of(original, scene)[0])
    new = stored(result)
    for name in ("home", "source_home", "labels", "colours"):
        setattr(new, name, getattr(old, name))
    copy_flaws(original, result, np.eye(4))
    for source in old.sources:
        new.sources.add().object = source.object and _copied_along(source.object, original, root)
    new.kept = True  # it is the user's, so no run replaces it
    for obj in objects:
        result.objects.link(obj)  # first, so that it stays selected
        for collection in set(obj.users_collection) & set(inside):
            collection.objects.unlink(obj)
    if is_bound(original):
        restore_looks(parts, original)
    if naming.is_generated(root) or naming.without_suffix(root.name) == original.name:
        naming.give(root, result.name)
    for mesh, twins in by_kind(parts).items():
        if _is_fresh_copy(mesh):
            name_copy(mesh)
        for part in twins:
            naming.name_part(part)


def _copied_along(source: Object, original: Collection, root: Object) -> Object:
    """The source's copy, if it was duplicated with the root. Otherwise the source."""
    name = naming.without_suffix(source.name)
    layers = (layer for scene in root.users_scene for layer in scene.view_layers)
    selected = (obj for layer in layers for obj in layer.objects.selected)
    copies = (obj for obj in selected if naming.without_suffix(obj.name) == name)
    place = np.linalg.pinv(world_of(stored(original).root)) @ world_of(source)
    expected = world_of(root) @ place
    return next((obj for obj in copies if np.allclose(world_of(obj), expected, atol=1e-4)), source)


def _end_copied_bindings() -> None:
    """Duplicating a bound result's collection must not give one shape key two masters."""
    taken: set[tuple[Object, str]] = set()
    for result in sorted(filter(is_bound, bpy.data.collections), key=lambda c: c.session_uid):
        targets = binding_of(result).targets
        keys = {(target.object, target.key) for target in targets if key_of(target)}
        if keys & taken:
            forget_binding(result)
        taken |= keys


def adopt_kinds(meshes: list[Mesh], scene: Scene) -> None:
    """Shift+D copies a kind's mesh as NAME.001. Name and colour that as the new kind it is."""
    for mesh in filter(_is_fresh_copy, meshes):
        if parts := [obj for obj in scene.objects if obj.data == mesh]:
            christen(mesh, parts)


def _is_fresh_copy(mesh: Mesh) -> bool:
    """An appended kind can have such a name too, but it comes with a material of its own."""
    original: Mesh | None = bpy.data.meshes.get(naming.without_suffix(mesh.name))
    ours = is_kind(mesh) and is_local(mesh)
    if not ours or original is None or original == mesh:
        return False
    return mesh.materials[:] == original.materials[:]
