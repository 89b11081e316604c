"""Blender's side of the warm worker. Nothing here blocks."""

import atexit
import sys
import time
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ...engine.errors import AissrError
from ...engine.ipc.child import Child, Crash, Fault, Refusal, python_command
from ...engine.result.abstraction import Abstraction
from ...engine.settings import Settings
from ..read.reading import Shape
from .interpreter import engine_python

PATIENCE = 2.0  # seconds for a cancelled run to stop, before the next one takes a new worker
SHAPE, RESULT = "shape.npz", "result.npz"


class Worker:
    def __init__(self, python: str, device: str) -> None:
        self.key = (python, device)
        try:
            self.child = Child(python_command(python), "engine.worker")
        except Fault as error:
            raise AissrError(f"the engine cannot start: {error}") from error
        self.child.send("start", device=device)
        self.description: dict[str, str] | None = None  # from `engine.worker.describe`
        self.cancelled_at: float | None = None
        self.refusal = ""  # of the current run
        self.fault = ""

    @property
    def busy(self) -> bool:
        """With a run."""
        return bool(self.description) and self.child.busy

    def update(self) -> None:
        if self.fault:
            return
        try:
            if self.child.poll():
                self.description = self.child.value or self.description
        except Refusal as error:
            self.refusal = str(error)
        except Fault as error:
            self.fault = _explain(error)
            print(self.child.log, file=sys.stderr)
        if not self.child.busy:
            self.cancelled_at = None

    @property
    def usable(self) -> bool:
        self.update()
        stuck = self.cancelled_at is not None and time.monotonic() > self.cancelled_at + PATIENCE
        return not self.fault and not stuck


def _explain(fault: Fault) -> str:
    if isinstance(fault, Crash):
        return f"the engine stopped ({(fault.code > 0 and fault.last_line) or fault}): try again"
    if fault.missing:
        return f"the engine's Python has no {fault.missing}: install it, or set up the engine again"
    return f"the engine failed: {fault}"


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
        return self._worker.child.progress if self._sent else 0.0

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
        if worker.refusal:
            raise Refusal(worker.refusal)
        with np.load(worker.child.folder / RESULT) as arrays:
            return replace(
                Abstraction.from_json(arrays["abstraction"].item()),
                instance_labels=arrays["instance_labels"],
                semantic_labels=arrays["semantic_labels"],
            )

    def cancel(self) -> None:
        if self._sent and self._worker.busy and not self._worker.fault:
            self._worker.child.cancel()
            self._worker.cancelled_at = time.monotonic()

    def _send(self) -> None:
        arrays: dict[str, Any] = {"vertices": self._shape[0]}
        if self._shape[1] is not None:
            arrays["faces"] = self._shape[1]
        if self._parts:
            arrays["start"] = self._parts.to_json(labels=False).encode()
        child = self._worker.child
        try:
            np.savez(child.folder / SHAPE, **arrays)
        except OSError as error:
            raise AissrError(f"cannot write to the temporary folder: {error.strerror}") from error
        self._worker.refusal, self._sent = "", True
        files = {"shape": child.folder / SHAPE, "result": child.folder / RESULT}
        child.send("solve", **files, settings=asdict(self._settings))
