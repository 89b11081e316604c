"""Neural Parts makes free-form parts itself. The refiner can only move and resize them."""

from ...primitives.free_form import FreeForm
from .base import Kernel

KERNEL: Kernel[FreeForm] = Kernel()
