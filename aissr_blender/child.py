"""A child process that Blender polls and never waits for. `engine.worker` has the protocol."""

import json
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..batch.processes import KILLED
from ..engine.errors import AissrError
from ..engine.worker import EVENTS

ROOT = Path(__file__).resolve().parents[1]
NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)


class Child:
    def __init__(self, command: list[str], argument: Any) -> None:
        """Run the command with two more arguments: a folder for messages, and `argument`."""
        self.folder = Path(tempfile.mkdtemp(prefix="aissr-"))
        self._read = 0
        (self.folder / EVENTS).touch()
        try:
            with (self.folder / "log").open("wb") as log:
                self.process = subprocess.Popen(
                    [*command, str(self.folder), json.dumps(argument)],
                    cwd=ROOT,
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    creationflags=NO_WINDOW,
                )
        except OSError as error:
            shutil.rmtree(self.folder, ignore_errors=True)
            raise AissrError(f"cannot start {command[0]}: {error.strerror}") from error

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def send(self, line: str) -> None:
        assert self.process.stdin
        with suppress(OSError):  # it has died, which polling will show
            self.process.stdin.write(line.encode() + b"\n")
            self.process.stdin.flush()

    def events(self) -> list[dict[str, Any]]:
        """Those that are new since the last call."""
        try:
            with (self.folder / EVENTS).open("rb") as file:
                file.seek(self._read)
                lines = [line for line in file if line.endswith(b"\n")]
        except FileNotFoundError:
            return [{"fault": "the engine's temporary folder was deleted: try again"}]
        self._read += sum(map(len, lines))
        return [json.loads(line) for line in lines]

    def log(self) -> str:
        with suppress(OSError):
            return (self.folder / "log").read_text(errors="replace").strip()
        return ""

    def ending(self) -> str:
        """Why a process that has ended did so."""
        code = self.process.returncode
        if code == -9:
            return KILLED
        return (code > 0 and self.log().rpartition("\n")[2]) or f"exit code {code}"

    def release(self) -> None:
        """Close its stdin, which tells it to clear up and end."""
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.close()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        self.release()
        shutil.rmtree(self.folder, ignore_errors=True)
