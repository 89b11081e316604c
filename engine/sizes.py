"""Limits on a network's sizes, which may come from a user's file or command."""

from typing import Any

from .errors import AissrError
from .network.model import LIMITS

_LIMITS = LIMITS | {"hidden": (2, 2048), "layers": (3, 24), "image": (32, 1024)}


def check_sizes(config: Any) -> None:
    for name, value in vars(config).items():
        if name not in _LIMITS:
            continue
        low, high = _LIMITS[name]
        if value not in range(low, high + 1):
            raise AissrError(f"{name} must be a whole number from {low} to {high}: {value!r}")
