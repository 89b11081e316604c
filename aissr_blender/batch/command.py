"""`blender --background --command aissr convert`"""

import signal
import subprocess
from typing import Any

import bpy

from ...batch.options import parser
from ...engine.ipc.child import python_command
from ..setup.interpreter import engine_python


def convert(program: str, argv: list[str]) -> int:
    """Run `aissr convert` in the engine's Python, which starts more of this Blender."""
    args = parser(program).parse_args(argv)
    command = [*python_command(args.python or engine_python()), "batch.hosted", "convert"]
    if bpy.app.binary_path and not args.scheduler:  # a cluster's workers have their own Blender
        command += ["--blender", bpy.app.binary_path]
    with subprocess.Popen([*command, *argv], stdin=subprocess.PIPE) as batch:
        lifeline: Any = batch.stdin
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: lifeline.close())
        return batch.wait()
