"""Copies of a mesh's materials that lead to no object, which a .blend would take along."""

import bpy
from bpy.types import ID, Collection, Mesh, Object, Scene

from ..store.rna import blocks_in
from .stage import Stage

_FOREIGN = (Object, Collection, Scene, Mesh)
Copies = dict[ID, ID]


def detach(mesh: Mesh, stage: Stage, copies: Copies) -> None:
    """The mesh must be the stage's own. `copies` has those that are already made."""
    _cut_references(mesh, stage, copies)
    for index, material in enumerate(mesh.materials):
        if material:
            mesh.materials[index] = _copy(material, stage, copies)  # type: ignore[call-overload]


def _copy(block: ID, stage: Stage, copies: Copies) -> ID:
    """Of a material or a node group."""
    if block not in copies:
        blocks = bpy.data.materials if block.id_type == "MATERIAL" else bpy.data.node_groups
        copy = copies[block] = stage.name(block.copy(), block.name, blocks)
        _cut_references(copy, stage, copies)
    return copies[block]


def _cut_references(owner: bpy.types.bpy_struct, stage: Stage, copies: Copies) -> None:
    """In a data-block, its nodes, and the property groups that other add-ons keep on them."""
    for key in [key for key, value in owner.items() if any(blocks_in(value))]:
        del owner[key]
    if animation := getattr(owner, "animation_data", None):
        for curve in list(animation.drivers):
            if any(t.id for variable in curve.driver.variables for t in variable.targets):
                animation.drivers.remove(curve)
    inner = list(getattr(owner, "nodes", ()))
    for prop in owner.bl_rna.properties:  # type: ignore[attr-defined]
        name = prop.identifier
        if prop.type not in ("POINTER", "COLLECTION") or name in ("original", "rna_type"):
            continue
        if prop.is_runtime and not owner.is_property_set(name):
            continue
        value = getattr(owner, name)
        if prop.type == "COLLECTION":
            inner += list(value) if prop.is_runtime else []
        elif isinstance(value, _FOREIGN) and not prop.is_readonly:
            setattr(owner, name, None)
        elif isinstance(value, bpy.types.NodeTree) and not value.is_embedded_data:
            setattr(owner, name, _copy(value, stage, copies))
        elif isinstance(value, bpy.types.NodeTree | bpy.types.PropertyGroup):
            inner.append(value)
    for struct in inner:
        _cut_references(struct, stage, copies)
