"""AISSR: turn a mesh into a few editable parts, with repeats as linked duplicates.

This is both the Blender extension and the Python package, so it imports nothing when loaded.
"""

_PUBLIC = {
    "abstract": "engine.api",
    "abstract_many": "engine.api",
    "Abstraction": "engine.result.abstraction",
    "AissrError": "engine.errors",
    "CuboidSpace": "engine.methods.cuboids.space",
    "Settings": "engine.settings",
}


def __getattr__(name: str) -> object:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f".{_PUBLIC[name]}", __name__), name)


def register() -> None:
    from .aissr_blender import addon

    addon.register()


def unregister() -> None:
    from .aissr_blender import addon

    addon.unregister()
