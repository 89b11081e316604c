"""Take a result away, and leave all that is the user's where it is."""

import bpy
import numpy as np
from bpy.types import Collection, Mesh, Object, Scene

from ..bind.binder import unbind
from ..store.ownership import discard_materials, users_of
from ..store.properties import binding_of, is_bound, is_local
from ..store.results import holders_of, members_of, outside_users
from ..store.transforms import world_of


def is_removable(result: Collection) -> bool:
    """Not while a second scene, an instance or a modifier uses the collection."""
    users = users_of([result])[result] - set(members_of(result))
    scenes = [user for user in users if isinstance(user, Scene)]
    holders = holders_of(result, scenes[0]) if scenes else []
    instanced = any(obj.instance_collection in holders for obj in bpy.data.objects)
    newer = binding_of(result).version and not is_bound(result)  # it cannot be unbound
    return not (users - {*scenes[:1], *holders} or instanced or newer)


def leave_scene(result: Collection, scene: Scene) -> bool:
    """Take a result out of this scene alone, if another has it too. Returns whether it could."""
    others = (other for other in bpy.data.scenes if other != scene)
    shared = any(result in other.collection.children_recursive for other in others)
    bare = not result.children and len(result.objects) == len(members_of(result))
    if not (shared and bare) or is_bound(result) or holders_of(result, scene) != [scene.collection]:
        return False
    scene.collection.children.unlink(result)
    return True


def remove(result: Collection, scene: Scene) -> None:
    """Delete a result. Its sources, the user's other objects, and data in use elsewhere stay."""
    if is_bound(result):
        unbind(result, keep_shape=False)
    members = set(members_of(result))
    children = [obj for obj in bpy.data.objects if obj.parent in members]
    if not members.issuperset(children):  # an update is slow in a large scene
        bpy.context.view_layer.update()
    doomed = _unneeded(result, children)
    for obj in children:
        if obj.parent in doomed and obj not in doomed:
            world = obj.matrix_world.copy()
            obj.parent, obj.matrix_world = None, world
    outside = holders_of(result, scene)[0]
    for obj in result.objects:
        if obj not in doomed and not _is_held_elsewhere(obj, result, scene):
            outside.objects.link(obj)
    for child in result.children:
        if holders_of(child, scene) == [result]:
            outside.children.link(child)
    meshes = {obj.data for obj in doomed if isinstance(obj.data, Mesh)}
    materials = {slot.material for obj in doomed for slot in obj.material_slots}
    materials |= {material for mesh in meshes for material in mesh.materials}
    bpy.data.batch_remove([*doomed, result])
    unused = users_of(mesh for mesh in meshes if is_local(mesh) and not mesh.users)
    for mesh in (mesh for mesh, users in unused.items() if users):  # a driver reads it
        mesh.use_fake_user = True
    bpy.data.batch_remove([mesh for mesh in unused if not mesh.users])
    discard_materials(materials)


def _unneeded(result: Collection, children: list[Object]) -> set[Object]:
    """The members that nothing uses, and that carry nothing which would move without them."""
    users = outside_users(result)
    doomed = {obj for obj in members_of(result) if not users[obj]}
    tied = [obj for obj in children if obj.parent in doomed and _needs_parent(obj)]
    while needed := {obj.parent for obj in tied if obj not in doomed} & doomed:
        doomed -= needed
    return doomed


def _needs_parent(obj: Object) -> bool:
    """Keyframes are relative to it, and an object cannot hold a shear by itself."""
    axes = world_of(obj)[:3, :3]
    products = axes.T @ axes
    sheared = abs(products - np.diag(np.diag(products))).max() > 1e-5 * products.max()
    return bool(obj.animation_data or obj.constraints or sheared or not is_local(obj))


def _is_held_elsewhere(obj: Object, result: Collection, scene: Scene) -> bool:
    in_scene = {scene.collection, *scene.collection.children_recursive}
    return bool(set(obj.users_collection) & in_scene - {result})
