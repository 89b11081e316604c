"""numpy, imported on first use. Enabling the add-on reads the part types' sliders, and must not
wait for it. A module that takes `np` from here must not use it while it loads."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np
else:

    class _Numpy:
        def __getattr__(self, name: str) -> Any:
            setattr(self, name, getattr(import_module("numpy"), name))
            return vars(self)[name]

    np = _Numpy()

__all__ = ["np"]
