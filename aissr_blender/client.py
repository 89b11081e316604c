"""Blender's side of the warm worker. Nothing here blocks."""

import atexit
import json
import sys
import time
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ..engine.abstraction import Abstraction
from ..engine.errors import AissrError
from ..engine.settings import Settings
from ..engine.worker import CANCEL, INPUT, OUTPUT
from .child import Child
from .interpreter import engine_python, worker_command
from .reading import Shape

PATIENCE = 2.0  # seconds for a cancelled run to stop, before the next one takes a new worker


class Refusal(AissrError):
    """The engine is well, but cannot solve this shape."""


class Worker:
    def __init__(self, python: str, device: str) -> None:
        self.key = (python, device)
        self.child = Child(worker_command(python), device)
        self.description: dict[str, str] | None = None  # from `engine.worker.load`
        self.busy = False
        self.cancelled_at: float | None = None
        self.last: dict[str, Any] = {}  # the latest event of the current run
        self.fault = ""

    def update(self) -> None:
        if self.fault:
            return
        alive = self.child.alive  # asked first, so that its last words are not missed
        for event in self.child.events():
            self.last = event
            self.description = event.get("ready", self.description)
            self.fault = event.get("fault", "")
            if "done" in event:
                self.busy, self.cancelled_at = False, None
        if not alive and not self.fault:
            self.fault = f"the engine stopped ({self.child.ending()}): try again"
        if self.fault:
            print(self.child.log(), file=sys.stderr)
            self.child.kill()

    @property
    def usable(self) -> bool:
        self.update()
        stuck = self.cancelled_at is not None and time.monotonic() > self.cancelled_at + PATIENCE
        return not self.fault and not stuck


current: Worker | None = None


def start(device: str) -> Worker:
    """The warm worker, or a new one if there is none that suits."""
    global current
    python = engine_python()
    if current and not (current.key == (python, device) and current.usable):
        stop()
    current = current or Worker(python, device)
    return current


@atexit.register
def stop() -> None:
    global current
    if current:
        current.fault = current.fault or "the engine was restarted: try again"
        current.child.kill()
    current = None


class Job:
    """One shape's trip to the worker. With `parts`, it is a refit of them."""

    def __init__(self, shape: Shape, settings: Settings, parts: Abstraction | None = None) -> None:
        self._shape, self._settings, self._parts = shape, settings, parts
        self._worker = start(settings.device)
        self._sent = False

    @property
    def progress(self) -> float | None:
        """The share that is done, or None while the engine loads."""
        if not self._worker.description:
            return None
        return float(self._worker.last.get("progress", 0.0)) if self._sent else 0.0

    def poll(self) -> Abstraction | None:
        """The result, once there is one. Raises `AissrError` if there will be none."""
        if not self._sent and self._worker.busy:  # with a run that was cancelled
            self._worker = start(self._settings.device)
        worker = self._worker
        worker.update()
        if worker.fault:
            raise AissrError(worker.fault)
        if worker.busy or not worker.description:
            return None
        if not self._sent:
            self._send()
            return None
        if "refusal" in worker.last:
            raise Refusal(worker.last["refusal"])
        with np.load(worker.child.folder / OUTPUT) as arrays:
            return replace(
                Abstraction.from_json(arrays["abstraction"].item()),
                instance_labels=arrays["instance_labels"],
                semantic_labels=arrays["semantic_labels"],
            )

    def cancel(self) -> None:
        if self._sent and self._worker.busy and not self._worker.fault:
            self._worker.child.send(CANCEL)
            self._worker.cancelled_at = time.monotonic()

    def _send(self) -> None:
        arrays: dict[str, Any] = {"vertices": self._shape[0]}
        if self._shape[1] is not None:
            arrays["faces"] = self._shape[1]
        if self._parts:
            arrays["start"] = self._parts.to_json(labels=False).encode()
        try:
            np.savez(self._worker.child.folder / INPUT, **arrays)
        except OSError as error:
            raise AissrError(f"cannot write to the temporary folder: {error.strerror}") from error
        self._worker.busy, self._worker.last, self._sent = True, {}, True
        self._worker.child.send(json.dumps(asdict(self._settings)))
