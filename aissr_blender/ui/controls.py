"""The properties that act when they are set: sliders, the active point, Blend and Show.

The modules behind them load numpy, so they are imported on first use.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from bpy import props
from bpy.types import Context

from ...engine.errors import AissrError
from ...engine.primitives import PART_TYPES
from ...engine.primitives.sliders import RESOLUTION, SIZE, Slider
from ..store.properties import (
    STATIC,
    AISSR_Binding,
    AISSR_Kind,
    AISSR_Result,
    is_bound,
    is_kind,
    is_local,
)

SLIDERS = {slider.name: slider for cls in PART_TYPES.values() for slider in cls.sliders}
Value = float | list[float]


def slider_property(slider: Slider, **more: Any) -> object:
    """Its definition, for a kind or for an operator."""
    define: Callable[..., object]
    options: dict[str, Any] = {"min": slider.low, "max": slider.high, "default": _default(slider)}
    if slider.unit == "switch":
        define = props.BoolVectorProperty if slider.labels else props.BoolProperty
        del options["min"], options["max"]
    elif slider.unit == "count":
        define = props.IntVectorProperty if slider.labels else props.IntProperty
        options |= {"min": int(slider.low), "max": int(slider.high)}
    else:
        define = props.FloatVectorProperty if slider.labels else props.FloatProperty
    if slider == SIZE:
        options |= {
            "subtype": "XYZ_LENGTH",
            "min": 1e-6,
            "soft_min": 1e-3,
            "step": 1,
            "precision": 3,
        }
    elif slider == RESOLUTION:
        options |= {"soft_max": 24}
    elif slider.unit == "length":  # its limits are in the primitive's own unit
        options |= {"unit": "LENGTH", "step": 0.1, "precision": 3, "max": 1e30}
        options["min"] = 0 if slider.low >= 0 else -1e30
    elif slider.unit == "angle":
        options |= {"unit": "ROTATION", "step": 100, "precision": 1}
    if slider.labels:
        options["size"] = len(slider.labels)
    return define(name=title(slider), description=slider.description, **options, **more)


def title(slider: Slider) -> str:
    return slider.name.replace("_", " ").title()


def _default(slider: Slider) -> Value:
    """Of the first type that has it."""
    cls = next(cls for cls in PART_TYPES.values() if slider in cls.sliders)
    one = min(max(1, slider.low), slider.high)
    return getattr(cls, slider.field, [one] * len(slider.labels) or one)


def _kind_slider(slider: Slider) -> object:
    """A view of one of the primitive's fields. On a type that lacks it, it does nothing."""

    def applies(kind: AISSR_Kind) -> bool:
        return is_kind(kind.id_data) and slider in PART_TYPES[kind.type].sliders

    def get(kind: AISSR_Kind) -> Value:
        from ..edit.sliders import get_slider

        return get_slider(kind.id_data, slider) if applies(kind) else _default(slider)

    def put(kind: AISSR_Kind, value: Value) -> None:
        from ..edit.sliders import set_slider

        if applies(kind):
            set_slider(kind.id_data, slider, value)

    return slider_property(slider, get=get, set=put, options=STATIC)


def _of_curve(attribute: str, default: object) -> dict[str, Any]:
    """The options for a view of the kind's `Curve`. A value that gives no shape is left out."""

    def get(kind: AISSR_Kind) -> object:
        from ..edit.curves import Curve, has_curve

        return getattr(Curve(kind.id_data), attribute) if has_curve(kind.id_data) else default

    def put(kind: AISSR_Kind, value: object) -> None:
        from ..edit.curves import Curve

        if is_local(kind.id_data):
            with suppress(AissrError):
                setattr(Curve(kind.id_data), attribute, value)

    return {"get": get, "set": put, "options": STATIC}


def _follow(binding: AISSR_Binding, context: Context) -> None:
    from ..bind.following import follow

    if is_bound(binding.id_data):
        follow(binding.id_data)


def _get_view(result: AISSR_Result) -> int:
    from ..view.viewing import VIEWS, view_of

    return VIEWS.index(view_of(result.id_data))


def _set_view(result: AISSR_Result, index: int) -> None:
    from ..view.viewing import VIEWS, switch_view

    switch_view(result.id_data, VIEWS[index])


_BLEND = props.FloatProperty(
    name="Blend",
    description="How far a joint's blend reaches, as a share of the source's diagonal",
    subtype="PERCENTAGE",
    min=0.1,
    soft_max=20,
    max=100,
    default=3,
    precision=1,
    update=_follow,
    options=STATIC,
)
_VIEW = props.EnumProperty(
    name="Show",
    items=[
        ("SOURCE", "Source", "Show the source alone"),
        ("PARTS", "Parts", "Show the parts alone"),
        ("BOTH", "Both", "Show the parts on the source"),
    ],
    get=_get_view,
    set=_set_view,
    options=STATIC,
)
_POINT = {
    "point": props.IntProperty(
        name="Point",
        description="The active point, counted from 0 through all the part's curves",
        min=0,
        **_of_curve("active", 0),
    ),
    "point_count": props.IntProperty(name="Points", get=_of_curve("count", 0)["get"]),
    "point_location": props.FloatVectorProperty(
        name="Location",
        description="Of the active point, along the object's axes. It stays in its curve's plane",
        subtype="XYZ_LENGTH",
        step=0.1,
        precision=3,
        **_of_curve("location", (0, 0, 0)),
    ),
    "point_arc": props.BoolProperty(
        name="Arc",
        description="The curve runs through the active point in an arc, and not round a corner",
        **_of_curve("arc", False),
    ),
    "point_radius": props.FloatProperty(
        name="Radius",
        description="Of the cross-section at the active point",
        unit="LENGTH",
        min=0,
        step=0.1,
        precision=3,
        **_of_curve("radius", 0),
    ),
}
_CONTROLS = [
    *((AISSR_Kind, name, definition) for name, definition in _POINT.items()),
    *((AISSR_Kind, name, _kind_slider(slider)) for name, slider in SLIDERS.items()),
    (AISSR_Binding, "blend", _BLEND),
    (AISSR_Result, "view", _VIEW),
]


def register() -> None:
    for owner, name, definition in _CONTROLS:
        setattr(owner, name, definition)


def unregister() -> None:
    for owner, name, _ in _CONTROLS:
        delattr(owner, name)
