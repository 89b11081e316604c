"""The inside of a child process: call a module's functions as the parent asks. See `child`."""

import gc
import json
import os
import shutil
from importlib import import_module
from queue import SimpleQueue
from typing import Any

from ..engine.errors import AissrError
from ..engine.worker import listen
from .errors import describe, missing_module


def main(argv: list[str]) -> int:
    module, marker, scratch = argv

    def leave() -> None:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)

    requests: SimpleQueue[str] = SimpleQueue()
    listen(requests.put, leave)  # from a thread, so it ends with its parent even in a hang
    gc.disable()  # until `start` has answered: collecting takes a quarter of an import of torch
    while True:
        reply = _answer(module, *json.loads(requests.get()))
        if not gc.isenabled():
            gc.freeze()
            gc.enable()
        try:
            print(f"\n{marker}{json.dumps(reply)}", flush=True)
        except OSError:
            leave()


def _answer(module: str, function: str, arguments: dict[str, Any]) -> dict[str, Any]:
    try:
        return {"value": getattr(import_module(f"aissr.{module}"), function)(**arguments)}
    except ModuleNotFoundError as error:
        return {"error": str(missing_module(error.name, "blender"))}
    except Exception as error:
        return {"error": describe(error), "refused": isinstance(error, AissrError)}
