"""The add-on's preferences."""

from types import SimpleNamespace
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ...engine.settings import DEVICES

PACKAGE = str(__package__).removesuffix(".aissr_blender.store")
_DEVICES = {
    "auto": (
        "Automatic",
        "The processor or the graphics card, whichever proves quicker",
    ),
    "cpu": ("CPU", "The processor"),
    "cuda": ("NVIDIA GPU", "CUDA. Set-up then takes the large GPU build of torch"),
    "mps": ("Apple GPU", "Metal, on Apple silicon"),
}
_DEFAULTS = SimpleNamespace(use_own_python=False, python="", device=DEVICES[0], wheels="")


class AISSR_Preferences(bpy.types.AddonPreferences):
    bl_idname = PACKAGE

    use_own_python: BoolProperty(
        name="Use My Own Python",
        description="Run the engine in a Python that already has torch and the other libraries",
    )
    python: StringProperty(
        name="Python",
        description="The program, or the folder of a virtual environment. Python 3.11 or newer",
        subtype="FILE_PATH",
    )
    device: EnumProperty(name="Device", items=[(name, *_DEVICES[name]) for name in DEVICES])
    wheels: StringProperty(
        name="Wheel Folder",
        description="Set up from the packages in this folder, with no network. Empty to download",
        subtype="DIR_PATH",
    )

    def draw(self, context: Any) -> None:
        from ..ui.engine import draw_preferences

        draw_preferences(self.layout, context)


def preferences() -> Any:
    """The defaults stand in where the package is imported without being an add-on."""
    context: Any = bpy.context
    addon = context.preferences.addons.get(PACKAGE)
    return (addon and addon.preferences) or _DEFAULTS


CLASSES = (AISSR_Preferences,)
