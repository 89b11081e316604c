"""A slider's value as users see it, and the primitive's field behind it.

`scale` (3,) is the length of each of the primitive's axes in the mesh.
"""

import numpy as np
from numpy.typing import ArrayLike

from ...engine.primitives.base import Primitive
from ...engine.primitives.sliders import SIZE, Slider


def value_of(primitive: Primitive, slider: Slider, scale: np.ndarray) -> float | list[float]:
    value = np.array(getattr(primitive, slider.field))
    return (value * _factor(primitive, slider, scale) if is_length(slider) else value).tolist()


def with_value(
    primitive: Primitive, slider: Slider, value: ArrayLike, scale: np.ndarray
) -> Primitive:
    field = np.array(value)
    if slider.unit != "switch":
        factor = _factor(primitive, slider, scale) if is_length(slider) else 1
        field = (field / factor).clip(slider.low, slider.high)
    return primitive.adjusted(slider, field.tolist())


def is_length(slider: Slider) -> bool:
    return slider == SIZE or slider.unit == "length"


def _factor(primitive: Primitive, slider: Slider, scale: np.ndarray) -> np.ndarray:
    """Size shows the full size, where the field is half of it."""
    return 2 * scale if slider == SIZE else primitive.length_unit * np.median(scale)
