"""The child's side: call a module's functions as the parent asks."""

import gc
import io
import json
import os
import shutil
import sys
import threading
import traceback
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NoReturn

from ..errors import AissrError, describe
from . import CANCEL, EVENTS

cleanup_lock = threading.Lock()  # the process does not end while a call holds this
_cancelled = threading.Event()
_events = Path(os.devnull)


class Cancelled(Exception):
    pass


def report(progress: float, text: str = "") -> None:
    """Tell the parent what share of the call is done. Raises if the call has been cancelled."""
    if _cancelled.is_set():
        raise Cancelled
    _tell({"progress": float(progress), "text": text})


def listen(on_line: Callable[[str], None], on_end: Callable[[], None]) -> None:
    """Follow the parent's lines from a thread."""
    # On Windows, loading a DLL hangs while a thread reads the real stdin.
    lines = os.fdopen(os.dup(0), encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def follow() -> None:
        for line in lines:
            on_line(line.strip())
        on_end()

    threading.Thread(target=follow, daemon=True).start()


def main(argv: list[str]) -> NoReturn:
    """Takes the module, the folder for events, and further folders to remove at the end."""
    global _events
    module, *folders = argv
    _events = Path(folders[0], EVENTS)
    requests: SimpleQueue[str] = SimpleQueue()

    def on_line(line: str) -> None:
        if line == CANCEL:
            _cancelled.set()
        else:
            _cancelled.clear()
            requests.put(line)

    def leave() -> None:
        _cancelled.set()
        with cleanup_lock:
            for folder in folders:
                shutil.rmtree(folder, ignore_errors=True)
            os._exit(0)  # a normal exit would wait for a call that hangs

    for stream in (sys.stdout, sys.stderr):  # the log
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    listen(on_line, leave)
    gc.disable()  # until the first reply: collecting takes a quarter of an import of torch
    while True:
        reply = _answer(module, *json.loads(requests.get()))
        if not gc.isenabled():
            gc.freeze()
            gc.enable()
        try:
            with cleanup_lock:
                _tell(reply)
        except OSError:
            leave()


def _answer(module: str, function: str, arguments: dict[str, Any]) -> dict[str, Any]:
    try:
        return {"value": getattr(import_module(f"aissr.{module}"), function)(**arguments)}
    except Cancelled:
        return {"value": None}
    except AissrError as error:
        return {"refusal": str(error)}
    except Exception as error:
        traceback.print_exc()
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        return {"fault": describe(error), "missing": missing}


def _tell(event: dict[str, Any]) -> None:
    with _events.open("a", encoding="utf-8") as events:
        events.write(json.dumps(event) + "\n")
