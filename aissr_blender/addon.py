"""Turn the add-on on and off. Nothing that is imported here may load numpy, which is slow."""

import sys
from typing import Any

import bpy
from bpy.types import Scene

from . import command
from .handlers import HANDLERS, unwatch_windows, watch_windows
from .store import options, properties
from .store.preferences import PACKAGE
from .ui import (
    adding,
    assets,
    binding,
    colliders,
    controls,
    curves,
    engine,
    flaws,
    gizmos,
    panels,
    parts,
    preferences,
    solving,
)
from .ui.status import status

CLASSES: list[Any] = [
    cls
    for module in (
        preferences,
        options,
        engine,
        solving,
        parts,
        adding,
        assets,
        panels,
        curves,
        gizmos,
        flaws,
        binding,
        colliders,
    )
    for cls in module.CLASSES
]
MENUS: dict[str, Any] = {
    "VIEW3D_MT_mesh_add": adding.add_menu,
    "TOPBAR_MT_file_import": assets.import_menu,
}


def register() -> None:
    properties.register()
    controls.register()
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    Scene.aissr = bpy.props.PointerProperty(type=options.AISSR_Options)  # type: ignore[attr-defined]
    for menu, draw in MENUS.items():
        getattr(bpy.types, menu).append(draw)
    for handlers, handler in HANDLERS:
        handlers.append(handler)
    watch_windows()
    command.register()


def unregister() -> None:
    status.cancel_all()
    if client := sys.modules.get(f"{__package__}.setup.client"):
        client.stop()
    for timer in filter(bpy.app.timers.is_registered, engine.TIMERS):
        bpy.app.timers.unregister(timer)
    command.unregister()
    unwatch_windows()
    for handlers, handler in HANDLERS:
        handlers.remove(handler)
    for menu, draw in MENUS.items():
        getattr(bpy.types, menu).remove(draw)
    del Scene.aissr  # type: ignore[attr-defined]
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
    controls.unregister()
    properties.unregister()
    # After an upgrade, Blender reloads only the package's root, and would keep running old code.
    if PACKAGE.startswith("bl_ext."):
        for name in [name for name in sys.modules if name.startswith(f"{PACKAGE}.")]:
            del sys.modules[name]
        vars(sys.modules[PACKAGE]).pop("aissr_blender", None)
