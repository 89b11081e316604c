"""A child process that stays warm and answers calls, and whose crash or hang costs one call.

A request is a line of JSON on its stdin. The reply is a marked line on its stdout, among whatever
Blender prints there. Arrays travel as files in a scratch folder.
"""

import json
import os
import secrets
import signal
import subprocess
import sys
import threading
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..engine.errors import AissrError
from .errors import Refusal, SetupError, describe
from .processes import KILLED, interpreter

LAUNCHER = str(Path(__file__).with_name("launch.py"))
START_SECONDS = 600  # torch can take minutes to load from a network drive
CALLS_A_PROCESS = 500  # Blender leaks a little with each file


def python_command(python: str | None) -> list[str]:
    """To be followed by a module of this package and its arguments."""
    return [*interpreter(python or sys.executable), "-P", LAUNCHER, "--"]


def blender_command(blender: str) -> list[str]:
    flags = ["--background", "--factory-startup", "--disable-autoexec", "--python-exit-code", "1"]
    return [blender, *flags, "--python", LAUNCHER, "--"]


class Child:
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
        self._title, self._startup = title, startup
        self._marker = secrets.token_hex(8)
        self._command = [*command, "batch.serving", module, self._marker, str(scratch)]
        pools = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
        temporary = dict.fromkeys(("TMPDIR", "TEMP"), str(scratch))
        self._environment = {**pools, **os.environ, **temporary}
        self._process: subprocess.Popen[bytes] | None = None
        self._calls = 0
        self._closed = False
        self._lock = threading.Lock()  # `close` comes from another thread

    def wake(self) -> subprocess.Popen[bytes]:
        """Start the process unless it is running, and do not wait for it."""
        if self._process and self._process.poll() is not None and self._calls:
            self._stop()
        with self._lock:
            if self._closed:
                raise AissrError("the batch was stopped")
            if self._process is None:
                self._process, self._calls = self._spawn(), 0
                _send(self._process, "start", self._startup)
            return self._process

    def call(self, doing: str, timeout: float, function: str, **arguments: Any) -> Any:
        if self._calls >= CALLS_A_PROCESS:
            self._stop()
        process = self.wake()
        if not self._calls and "error" in (reply := self._reply(process, None, START_SECONDS)):
            self._stop()
            raise SetupError(f"{self._title} cannot start: {reply['error']}")
        self._calls += 1
        _send(process, function, arguments)
        reply = self._reply(process, doing, timeout)
        if "error" in reply:
            if reply.get("refused"):
                raise Refusal(reply["error"])
            self._stop()  # after a fault, such as the GPU's, its state cannot be trusted
            raise AissrError(f"{self._title} failed while {doing}: {reply['error']}")
        return reply["value"]

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._stop()

    def _spawn(self) -> subprocess.Popen[bytes]:
        try:
            return subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=self._environment,
                # Ctrl-C is for the parent alone, or it would look like a crash.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError as error:
            raise SetupError(f"{self._title} cannot start: {describe(error)}") from error

    def _reply(self, process: subprocess.Popen[bytes], doing: str | None, timeout: float) -> Any:
        """`doing` is None while the process starts."""
        assert process.stdout
        late = threading.Event()

        def give_up() -> None:
            late.set()
            _kill(process)

        log: deque[str] = deque([""], maxlen=1)
        timer = threading.Timer(timeout, give_up)
        timer.daemon = True
        timer.start()
        try:
            for line in process.stdout:
                text = line.decode(errors="replace").strip()
                if self._marker + "{" in text:
                    return json.loads(text.partition(self._marker)[2])
                if text:
                    log.append(text)
        finally:
            timer.cancel()
        self._stop()
        if doing is None and process.returncode >= 0:
            return {"error": log[-1] or f"{self._command[0]} ended with no answer"}
        doing = doing or "starting"
        if late.is_set():
            raise AissrError(f"{self._title} was still {doing} at the --timeout of {timeout:g} s")
        raise AissrError(f"{self._title} crashed while {doing}: {_ending(process.returncode)}")

    def _stop(self) -> None:
        with self._lock:
            process, self._process, self._calls = self._process, None, 0
        if process and process.stdin:
            _kill(process)
            process.wait()
            with suppress(OSError):
                process.stdin.close()


def _send(process: subprocess.Popen[bytes], function: str, arguments: dict[str, Any]) -> None:
    assert process.stdin
    with suppress(OSError):  # it has died, which waiting for the reply will show
        process.stdin.write(json.dumps([function, arguments], default=str).encode() + b"\n")
        process.stdin.flush()


def _kill(process: subprocess.Popen[bytes]) -> None:
    if sys.platform != "win32" and process.returncode is None:
        with suppress(OSError):  # the whole group, since `blender` is often a wrapper script
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()


def _ending(code: int) -> str:
    if code == -9:
        return KILLED
    ending = (signal.strsignal(-code) if code < 0 else None) or f"exit code {code}"
    return f"the file may be truncated or damaged ({ending})"
