"""The add-on deletes only what it made, what is unchanged since, and what nothing else uses."""

from collections.abc import Iterable
from functools import cache

import bpy
from bpy.types import ID, Collection, Material, Object, Scene

from . import naming, palette
from .properties import is_local, is_muted
from .rna import custom_references, settings

Users = dict[ID, set[ID]]


def is_untouched(block: ID | None) -> bool:
    """Whether it has the name and the settings that the add-on made it with."""
    if block is None or not is_local(block) or not naming.is_generated(block):
        return False
    made_here = palette.is_generated(block) or not isinstance(block, Material)
    return made_here and not changed_settings(block)


def changed_settings(block: ID) -> list[tuple[str, object]]:
    """How an object, a mesh, a collection or a generated material differs from a new one."""
    now = settings(block)
    if isinstance(block, Object) and is_muted(block):
        now[".hide_render"] = False
    has_data = isinstance(block, Object) and block.data is not None
    new = _new_settings(block.id_type, has_data, block.get(palette.INDEX, 0))
    return [(path, now.get(path)) for path in sorted(now | new) if now.get(path) != new.get(path)]


@cache
def _new_settings(id_type: str, has_data: bool, colour: int) -> dict[str, object]:
    """Blender's declared defaults are not always what a new block gets, so this makes one."""
    mesh = bpy.data.meshes.new("aissr")
    block: ID = mesh
    if id_type == "OBJECT":
        block = bpy.data.objects.new("aissr", mesh if has_data else None)
    elif id_type == "COLLECTION":
        block = bpy.data.collections.new("aissr")
    elif id_type == "MATERIAL":
        block = palette.new_material("aissr", colour)
    found = settings(block)
    bpy.data.batch_remove({block, mesh})
    return found


def users_of(blocks: Iterable[ID]) -> Users:
    """All that refers to each block, including what adds no user to its count, such as a driver."""
    subset = list(blocks)
    users: Users = bpy.data.user_map(subset=subset) if subset else {}
    return {block: found - {block} for block, found in users.items()}


def dependents(objects: Iterable[Object]) -> Users:
    """What refers to each object, other than by holding it or by being its child."""
    return {
        obj: {user for user in users if _depends(user, obj)}
        for obj, users in users_of(objects).items()
    }


def _depends(user: ID, obj: ID) -> bool:
    if isinstance(user, Scene):  # which counts as a user of all that it holds
        curves = user.animation_data.drivers if user.animation_data else ()
        variables = (v for curve in curves if curve.driver for v in curve.driver.variables)
        targets = (target.id for variable in variables for target in variable.targets)
        return obj in targets or obj in custom_references(user)
    if isinstance(user, Object) and user.parent == obj:
        return obj.name_full in settings(user).values()  # a constraint's target, say
    return not isinstance(user, Collection)


def discard_materials(materials: Iterable[Material | None]) -> None:
    """For materials that the add-on has just taken off something.

    Blender does not save a material with no user, so the user's own get a fake one.
    """
    unused = {m for m in materials if m and is_local(m) and not m.users}
    for material, users in users_of(unused).items():
        if users or not is_untouched(material):
            material.use_fake_user = True
        else:
            bpy.data.batch_remove([material])
