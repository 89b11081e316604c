"""The part types, on numpy alone. docs/architecture.md says how to add one."""

from importlib import import_module

from .base import Primitive

# Each is a module here with a `PRIMITIVE`, and one in `fit/kernels` with a `KERNEL`.
# Add at the end: a .blend stores the setting `shapes` by their places.
MODULES = (
    "superquadric",
    "box",
    "free_form",
    "lathe",
    "extrusion",
    "sweep",
)

_classes = (import_module(f".{name}", __name__).PRIMITIVE for name in MODULES)
PART_TYPES: dict[str, type[Primitive]] = {cls.type: cls for cls in _classes}
