"""The panel's settings, on `scene.aissr`. The operator has the same ones, for scripts."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import OperatorProperties, Scene

from ...engine.registry import METHODS
from ...engine.settings import (
    ABSTRACTIONS,
    INTERIORS,
    MOST_NEURAL_PARTS,
    MOST_PARTS,
    SHAPES,
    Settings,
)
from .preferences import preferences

# A name, a tooltip, and the number that a .blend stores, which must never change.
_CHOICES = {
    **{name: (m.title, m.description, m.number) for name, m in METHODS.items()},
    "repeated": ("Repeated Parts", "Parts of one class share one shape", 0),
    "semantic": ("Semantic", "Each part's shape comes from its class", 1),
    "instance": ("Instance", "Each part has a shape of its own", 2),
    "auto": ("Auto", "Keep the sealed spaces that the source models, with what stands in them", 0),
    "keep": ("Keep", "Also keep sealed spaces whose faces point the wrong way", 1),
    "fill": ("Fill", "Fit only what can be seen from outside", 2),
}
_PER_CALL: Any = {"SKIP_SAVE"}
BLEND_RELATIVE: Any = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5, 0) else set()


def _choice(name: str, allowed: tuple[str, ...]) -> object:
    items = [(value, *_CHOICES[value]) for value in allowed]
    return EnumProperty(name=name, items=items, default=allowed[0], options=_PER_CALL)


class Options:
    detail: FloatProperty(
        name="Detail",
        description="0 gives the fewest parts, and 1 the closest fit",
        min=0,
        max=1,
        default=Settings.detail,
        subtype="FACTOR",
        options=_PER_CALL,
    )
    max_parts: IntProperty(
        name="Max Parts",
        description="The most parts that a shape may get",
        min=1,
        max=MOST_PARTS,
        default=Settings.max_parts,
        options=_PER_CALL,
    )
    parts: IntProperty(
        name="Parts",
        description="Exactly so many neural parts, up to Max Parts. 0 leaves it to Detail",
        min=0,
        max=MOST_NEURAL_PARTS,
        default=Settings.parts,
        options=_PER_CALL,
    )
    refine: BoolProperty(
        name="Refine",
        description="Fit the parts to this shape. Turn it off to see the network's own output",
        default=Settings.refine,
        options=_PER_CALL,
    )
    method: _choice("Method", (*METHODS,))
    abstraction: _choice("Abstraction", ABSTRACTIONS)
    shapes: EnumProperty(
        name="Shapes",
        description="The part types that may be used",
        items=[(name, name.title(), f"Allow {name} parts") for name in SHAPES],
        default=set(SHAPES),
        options=_PER_CALL | {"ENUM_FLAG"},
    )
    interior: _choice("Interior", INTERIORS)
    link_repeats: BoolProperty(
        name="Link Repeats",
        description="Make repeated parts linked duplicates of one mesh",
        default=Settings.link_repeats,
        options=_PER_CALL,
    )
    grouping: EnumProperty(
        name="Solve",
        items=[
            ("EACH", "Each Object", "Every selected object gets its own parts"),
            ("ALL", "All as One", "The selected objects are pieces of one shape"),
        ],
        options=_PER_CALL,
    )
    flip_mirrored: BoolProperty(
        name="No Negative Scale",
        description="Give mirror twins a flipped mesh of their own, for tools that mishandle a"
        " negative scale. They then no longer follow their twins",
        options=_PER_CALL,
    )
    weights: StringProperty(
        name="Weights",
        description="A network of your own, as a .safetensors file. Empty for the built-in one",
        subtype="FILE_PATH",
        options=_PER_CALL | BLEND_RELATIVE,
    )


class AISSR_Options(Options, bpy.types.PropertyGroup):
    pass


def options_of(scene: Scene) -> AISSR_Options:
    """`scene.aissr`"""
    return scene.aissr  # type: ignore[attr-defined]


def chosen(scene: Scene, operator: OperatorProperties | None = None) -> dict[str, Any]:
    """The scene's options, except for those that the call of `operator` names."""
    return {
        name: getattr(
            operator if operator and operator.is_property_set(name) else options_of(scene), name
        )
        for name in Options.__annotations__
    }


def engine_settings(options: dict[str, Any]) -> Settings:
    same = {field.name for field in fields(Settings)} & options.keys() - {"weights"}
    weights = options["weights"] and str(Path(bpy.path.abspath(options["weights"])).absolute())
    return Settings(
        **{name: options[name] for name in same},
        weights=weights or None,
        device=preferences().device,
    )


CLASSES = (AISSR_Options,)
