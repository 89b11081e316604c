"""The `aissr` command as Blender starts it. It stops when its stdin closes, so with Blender."""

import _thread
import signal

from .. import cli
from ..engine.ipc.server import listen


def main(argv: list[str]) -> int:
    listen(lambda line: None, _thread.interrupt_main)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return cli.main(argv)
