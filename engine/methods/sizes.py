"""Limits on a network's sizes, which may come from a user's file or command."""

from typing import Any

from ..errors import AissrError

LIMITS = {
    "points": (64, 65_536),
    "parts": (1, 128),
    "semantics": (1, 128),
    "features": (2, 2048),
    "width": (2, 256),
    "group": (1, 256),
    "hidden": (2, 2048),
    "layers": (3, 24),
    "image": (32, 1024),
}


def check_sizes(config: Any) -> None:
    for name, value in vars(config).items():
        if name not in LIMITS:
            continue
        low, high = LIMITS[name]
        if value not in range(low, high + 1):
            raise AissrError(f"{name} must be a whole number from {low} to {high}: {value!r}")
