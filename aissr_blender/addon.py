"""Turn the add-on on and off."""

from . import properties


def register() -> None:
    properties.register()


def unregister() -> None:
    properties.unregister()
