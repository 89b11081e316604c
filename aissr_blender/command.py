"""`blender --background --command aissr ...`. The add-on imports this, so it loads little."""

import sys
from typing import Any

import bpy

from ..engine.errors import AissrError

_handles: list[Any] = []


def register() -> None:
    _handles.append(bpy.utils.register_cli_command("aissr", main))


def unregister() -> None:
    while _handles:
        bpy.utils.unregister_cli_command(_handles.pop())


def main(argv: list[str]) -> int:
    import argparse

    parser = argparse.ArgumentParser("blender --background --command aissr")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    commands.add_parser("convert", help="turn model files or folders into parts")
    commands.add_parser("setup", help="install the engine")
    try:
        if parser.parse_args(argv[:1]).command == "setup":
            from .setup.command import main as set_up

            return set_up(argv[1:])
        from .batch.command import convert

        return convert(f"{parser.prog} convert", argv[1:])
    except SystemExit as stop:  # from argparse
        return int(stop.code or 0)
    except (AissrError, OSError) as error:
        print(f"aissr {argv[0]}: {error}", file=sys.stderr)
        return 2
