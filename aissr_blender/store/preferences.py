"""The add-on's preferences, which `ui.preferences` declares."""

from types import SimpleNamespace
from typing import Any

import bpy
from bpy.types import Addon

from ...engine.settings import DEVICES

PACKAGE = str(__package__).removesuffix(".aissr_blender.store")
_DEFAULTS = SimpleNamespace(use_own_python=False, python="", device=DEVICES[0], wheels="")


def preferences() -> Any:
    """The defaults stand in where the package is imported without being an add-on."""
    addon: Addon | None = bpy.context.preferences.addons.get(PACKAGE)
    return (addon and addon.preferences) or _DEFAULTS
