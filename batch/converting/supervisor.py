"""Keeps a child process warm and replaces it, so that a crash or a hang costs one call."""

import os
import threading
from pathlib import Path
from typing import Any

from ...engine.errors import AissrError
from ...engine.ipc.child import Child, Crash, Fault, Refusal
from ..errors import SetupError, missing_module

START_SECONDS = 600  # torch can take minutes to load from a network drive
CALLS_A_PROCESS = 500  # Blender leaks a little with each file


class Supervisor:
    """Runs the functions of `module`, the first being `start(**startup)`."""

    def __init__(
        self,
        title: str,
        command: list[str],
        module: str,
        scratch: Path,
        startup: dict[str, Any],
        threads: int,
    ) -> None:
        self._title, self._command, self._module = title, command, module
        self._scratch, self._startup = scratch, startup
        pools = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
        temporary = dict.fromkeys(("TMPDIR", "TEMP"), str(scratch))
        self._environment = {**pools, **os.environ, **temporary}
        self._child: Child | None = None
        self._calls = 0
        self._closed = False
        self._lock = threading.Lock()  # `close` comes from another thread

    def wake(self) -> Child:
        """Start the process unless it is running, and do not wait for it."""
        if self._child and self._calls and not self._child.alive:
            self._stop()
        with self._lock:
            if self._closed:
                raise AissrError("the batch was stopped")
            if self._child is None:
                try:
                    self._child = Child(
                        self._command, self._module, self._scratch, self._environment
                    )
                except Fault as error:
                    raise SetupError(f"{self._title} cannot start: {error}") from error
                self._child.send("start", **self._startup)
            return self._child

    def call(self, doing: str, timeout: float, function: str, **arguments: Any) -> Any:
        if self._calls >= CALLS_A_PROCESS:
            self._stop()
        child = self.wake()
        if not self._calls:
            self._await_start(child)
        self._calls += 1
        child.send(function, **arguments)
        try:
            return child.wait(timeout)
        except (Fault, TimeoutError) as error:
            self._stop()
            raise AissrError(self._failure(error, doing, timeout)) from error

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._stop()

    def _await_start(self, child: Child) -> None:
        try:
            child.wait(START_SECONDS)
        except (Refusal, Fault, TimeoutError) as error:
            self._stop()
            if isinstance(error, TimeoutError) or (isinstance(error, Crash) and error.code < 0):
                raise AissrError(self._failure(error, "starting", START_SECONDS)) from error
            cause = _cause(error)
            if isinstance(error, Crash):
                cause = error.last_line or f"{self._command[0]} ended with no answer"
            raise SetupError(f"{self._title} cannot start: {cause}") from error

    def _failure(self, error: Exception, doing: str, timeout: float) -> str:
        if isinstance(error, TimeoutError):
            return f"{self._title} was still {doing} at the --timeout of {timeout:g} s"
        if isinstance(error, Crash):
            cause = error if error.code == -9 else f"the file may be truncated or damaged ({error})"
            return f"{self._title} crashed while {doing}: {cause}"
        return f"{self._title} failed while {doing}: {_cause(error)}"

    def _stop(self) -> None:
        with self._lock:
            child, self._child, self._calls = self._child, None, 0
        if child:
            child.kill()


def _cause(error: Exception) -> str:
    missing = error.missing if isinstance(error, Fault) else None
    return str(missing_module(missing, "blender") if missing else error)
