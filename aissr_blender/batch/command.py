"""`blender --background --command aissr ...`. The add-on imports this, so it loads little."""

import sys
from importlib import import_module
from typing import Any

import bpy

from ...engine.errors import AissrError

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
            return int(import_module("..setup.command", __package__).main(argv[1:]))
        return _convert(f"{parser.prog} convert", argv[1:])
    except SystemExit as stop:  # from argparse
        return int(stop.code or 0)
    except (AissrError, OSError) as error:
        print(f"aissr {argv[0]}: {error}", file=sys.stderr)
        return 2


def _convert(program: str, argv: list[str]) -> int:
    """Run `aissr convert` in the engine's Python, which starts more of this Blender."""
    import signal
    import subprocess

    from ...batch.options import parser
    from ...engine.ipc.child import python_command
    from ..setup.interpreter import engine_python

    args = parser(program).parse_args(argv)
    command = [*python_command(args.python or engine_python()), "batch.hosted", "convert"]
    if bpy.app.binary_path and not args.scheduler:  # a cluster's workers have their own Blender
        command += ["--blender", bpy.app.binary_path]
    with subprocess.Popen([*command, *argv], stdin=subprocess.PIPE) as batch:
        lifeline: Any = batch.stdin
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: lifeline.close())
        return batch.wait()
