"""Limits on a network's sizes, which may come from a user's file or command."""

from typing import Any

from .errors import AissrError
from .network.model import LIMITS

_LIMITS = LIMITS | {"hidden": (2, 2048), "layers": (3, 24), "image": (32, 1024)}


def check_sizes(config: Any) -> None:
    for name, value in vars(config).items():
        if name in _LIMITS and value not in range(_LIMITS[name][0], _LIMITS[name][1] + 1):
            low, high = _LIMITS[name]
            raise AissrError(f"{name} must be a whole number from {low} to {high}: {value!r}")
