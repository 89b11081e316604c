"""Add > Mesh has an operator, `aissr.add_TYPE`, for each part type that has an example."""

import re
from typing import ClassVar

import bpy
from bpy.types import Context, Menu, Operator

from ...engine.primitives import PART_TYPES
from ...engine.primitives.base import Primitive
from ..store.properties import is_local, stored
from .actions import Action
from .controls import slider_property


class AddPart(Action):
    part_type: ClassVar[type[Primitive]]

    def act(self, context: Context) -> None:
        import numpy as np

        from ..store import naming, palette
        from ..store.arrays import translation
        from ..store.kinds.meshes import new_mesh
        from ..store.results import result_at
        from ..store.transforms import set_world
        from ..view.viewing import select_only, set_visible

        result = result_at(context, context.scene.cursor.location)
        root = stored(result).root if result else None
        primitive = self.primitive(
            root.empty_display_size * root.matrix_world.median_scale if root else 1
        )
        name = f"{stored(result).title}_Part" if result else primitive.type.title()
        name = naming.unique(name, bpy.data.meshes)
        mesh = new_mesh(name, primitive, np.eye(4))
        part = bpy.data.objects.new(naming.numbered(name, bpy.data.objects), mesh)
        naming.give(part, part.name)
        holders = (result, context.collection, context.scene.collection)
        next(holder for holder in holders if holder and is_local(holder)).objects.link(part)
        mesh.materials.append(palette.new_material(name, palette.unused_index([part])))
        part.parent = root
        set_world(part, translation(np.array(context.scene.cursor.location)))
        set_visible([part], True)
        select_only([part])

    def primitive(self, size: float) -> Primitive:
        """The example, with the sliders that the call sets. The others then show its values."""
        import numpy as np

        from ..edit.values import value_of, with_value

        example = self.part_type.example()
        assert example
        primitive, scale = example.scaled(size), np.ones(3)
        for slider in primitive.sliders:
            if self.properties.is_property_set(slider.name):
                primitive = with_value(primitive, slider, getattr(self, slider.name), scale)
            else:
                setattr(self, slider.name, value_of(primitive, slider, scale))
        primitive.grid()  # so that values which give no shape are refused before a mesh is made
        return primitive


def _operator(part_type: type[Primitive]) -> type[Operator]:
    name = "add_" + re.sub(r"\W", "_", part_type.type)
    sliders = {s.name: slider_property(s, options={"SKIP_SAVE"}) for s in part_type.sliders}
    members = {
        "bl_idname": f"aissr.{name}",
        "bl_label": part_type.type.title(),
        "bl_description": "Add a part at the 3D cursor."
        " It joins the active part's result, or the one it lies in",
        "part_type": part_type,
        "__annotations__": sliders,
    }
    return type(f"AISSR_OT_{name}", (AddPart,), members)


def _has_example(part_type: type[Primitive]) -> bool:
    """Calling `example` would load numpy."""
    return any("example" in vars(cls) for cls in part_type.mro() if cls is not Primitive)


def add_menu(menu: Menu, context: Context) -> None:
    for cls in CLASSES:
        menu.layout.operator(cls.bl_idname, icon="META_CUBE")


CLASSES = tuple(map(_operator, filter(_has_example, PART_TYPES.values())))
