"""How each part type is fitted. There is one module for each in `primitives`."""

from importlib import import_module

from ...primitives import MODULES, PART_TYPES
from .base import Kernel

KERNELS: dict[str, Kernel] = {
    type: import_module(f".{name}", __name__).KERNEL
    for type, name in zip(PART_TYPES, MODULES, strict=True)
}
