"""The inside of a child process: call a module's functions as the parent asks. See `child`."""

import json
import os
import shutil
import sys
import threading
from importlib import import_module
from queue import SimpleQueue
from typing import Any

from ..engine.errors import AissrError
from .errors import describe, missing_module


def main(argv: list[str]) -> int:
    module, marker, scratch = argv
    requests: SimpleQueue[bytes] = SimpleQueue()
    listener = threading.Thread(target=_listen, args=(requests, scratch), daemon=True)
    while True:
        # On Windows, loading a library blocks while a thread reads stdin, so listen after `start`.
        line = requests.get() if listener.is_alive() else sys.stdin.buffer.readline()
        if not line:
            _leave(scratch)
        reply = _answer(module, *json.loads(line))
        if not listener.is_alive():
            listener.start()
        try:
            print(f"\n{marker}{json.dumps(reply)}", flush=True)
        except OSError:
            _leave(scratch)


def _answer(module: str, function: str, arguments: dict[str, Any]) -> dict[str, Any]:
    try:
        return {"value": getattr(import_module(f"aissr.{module}"), function)(**arguments)}
    except ModuleNotFoundError as error:
        return {"error": f"{missing_module(error.name, 'blender')} with {sys.executable}"}
    except Exception as error:
        return {"error": describe(error), "refused": isinstance(error, AissrError)}


def _listen(requests: SimpleQueue[bytes], scratch: str) -> None:
    """In a thread, so that the process ends with its parent even while an importer hangs."""
    for line in sys.stdin.buffer:
        requests.put(line)
    _leave(scratch)


def _leave(scratch: str) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)
