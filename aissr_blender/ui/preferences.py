"""The add-on's page in the preferences."""

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context

from ...engine.settings import DEVICES
from ..store.preferences import PACKAGE
from .engine import draw_preferences

_DEVICES = {
    "auto": (
        "Automatic",
        "The processor or the graphics card, whichever proves quicker",
    ),
    "cpu": ("CPU", "The processor"),
    "cuda": ("NVIDIA GPU", "CUDA. Set-up then takes the large GPU build of torch"),
    "mps": ("Apple GPU", "Metal, on Apple silicon"),
}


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

    def draw(self, context: Context) -> None:
        draw_preferences(self.layout, context)


CLASSES = (AISSR_Preferences,)
