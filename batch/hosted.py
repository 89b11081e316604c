"""The `aissr` command as Blender starts it. It stops when its stdin closes, so with Blender."""

import _thread
import os
import threading

from .. import cli


def main(argv: list[str]) -> int:
    import numpy  # noqa: F401  (on Windows, loading it blocks while a thread reads stdin)

    threading.Thread(target=_wait_for_blender, daemon=True).start()
    return cli.main(argv)


def _wait_for_blender() -> None:
    os.read(0, 1)
    _thread.interrupt_main()
