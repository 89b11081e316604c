"""The parent's side. Only `Child.wait` blocks."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import AissrError, describe
from . import CANCEL, EVENTS

LAUNCHER = str(Path(__file__).with_name("launch.py"))
NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)
LOG_BYTES = 20_000  # the end of the log that is kept


class Refusal(AissrError):
    """The child is well, but found fault with its input, so trying again would not help."""


class Fault(AissrError):
    """The call went wrong, and the child has been stopped: its state cannot be trusted."""

    def __init__(self, message: str, missing: str | None = None) -> None:
        super().__init__(message)
        self.missing = missing  # the module that could not be imported, if that was the cause


class Crash(Fault):
    """The child ended with no reply."""

    def __init__(self, code: int, log: str) -> None:
        ending = (signal.strsignal(-code) if code < 0 else None) or f"exit code {code}"
        super().__init__("it was killed, perhaps for lack of memory" if code == -9 else ending)
        self.code, self.last_line = code, log.rpartition("\n")[2]


def python_command(python: str | None = None) -> list[str]:
    """To be followed by a module of this package and its arguments. It writes no bytecode."""
    python = python or sys.executable
    # PYTHONPATH and PYTHONHOME are meant for the running Python, and would break another.
    same = python == sys.executable and not sys.flags.ignore_environment
    return [python, "-BP" if same else "-BPE", LAUNCHER, "--"]


def blender_command(blender: str) -> list[str]:
    flags = ["--background", "--factory-startup", "--disable-autoexec", "--python-exit-code", "1"]
    return [blender, *flags, "--python", LAUNCHER, "--"]


class Child:
    """A process that stays warm and runs the functions of `module`, one call at a time."""

    def __init__(
        self,
        command: list[str],
        module: str,
        scratch: Path | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        """If the parent dies, the child removes `scratch` too."""
        self.busy = False
        self.progress, self.text = 0.0, ""
        self.value: Any = None  # of the latest call
        self.log = ""  # what it printed, once it has been killed
        self._read = 0
        self.folder = Path(tempfile.mkdtemp(prefix="aissr-"))
        (self.folder / EVENTS).touch()
        # Windows cannot remove a folder that holds an open file, so the log lies outside it.
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        folders = [str(folder) for folder in (self.folder, scratch) if folder]
        try:
            self.process = subprocess.Popen(
                [*command, "engine.ipc.server", module, *folders],
                stdin=subprocess.PIPE,
                stdout=self._log,
                stderr=self._log,
                env=environment,
                # Ctrl-C is for the parent alone, or it would look like a crash.
                start_new_session=True,
                creationflags=NO_WINDOW,
            )
        except OSError as error:
            self._log.close()
            shutil.rmtree(self.folder, ignore_errors=True)
            error.filename = command[0]  # which Windows leaves out
            raise Fault(describe(error)) from error

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def send(self, function: str, /, **arguments: Any) -> None:
        self.busy, self.progress, self.text, self.value = True, 0.0, "", None
        self._write(json.dumps([function, arguments], default=str))

    def cancel(self) -> None:
        """The call ends when it next reports its progress."""
        self._write(CANCEL)

    def poll(self) -> bool:
        """Whether the call has ended. Raises `Refusal` or `Fault` if it has failed."""
        alive = self.alive  # asked first, so that its last words are not missed
        for event in self._events():
            if "progress" in event:
                self.progress, self.text = event["progress"], event["text"]
                continue
            self.busy, self.value = False, event.get("value")
            if "refusal" in event:
                raise Refusal(event["refusal"])
            if "fault" in event:
                self.kill()
                raise Fault(event["fault"], event.get("missing"))
            return True
        if not alive:
            self.kill()
            raise Crash(self.process.returncode, self.log)
        return not self.busy

    def wait(self, timeout: float) -> Any:
        """The call's value. After `timeout` seconds, kills the child and raises `TimeoutError`."""
        started = time.monotonic()
        while not self.poll():
            if (waited := time.monotonic() - started) > timeout:
                self.kill()
                raise TimeoutError
            time.sleep(min(0.0005 + waited / 100, 0.02))
        return self.value

    def release(self) -> None:
        """Close its stdin, which tells it to clear up and end."""
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.close()

    def kill(self) -> None:
        """Another thread may call this while one waits."""
        if sys.platform != "win32" and self.process.returncode is None:
            with suppress(OSError):  # the whole group, since `blender` is often a wrapper script
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()
        self.process.wait()
        self.release()
        shutil.rmtree(self.folder, ignore_errors=True)
        with suppress(ValueError), self._log as log:  # it is closed after an earlier kill
            log.seek(max(0, log.seek(0, os.SEEK_END) - LOG_BYTES))
            self.log = log.read().decode(errors="replace").strip()

    def _write(self, line: str) -> None:
        assert self.process.stdin
        with suppress(OSError, ValueError):  # it has ended, which polling will show
            self.process.stdin.write(line.encode() + b"\n")
            self.process.stdin.flush()

    def _events(self) -> list[dict[str, Any]]:
        """Those that are new since the last call."""
        try:
            with (self.folder / EVENTS).open("rb") as file:
                file.seek(self._read)
                lines = [line for line in file if line.endswith(b"\n")]
        except OSError:
            return [{"fault": "its temporary folder was deleted"}]
        self._read += sum(map(len, lines))
        return [json.loads(line) for line in lines]
