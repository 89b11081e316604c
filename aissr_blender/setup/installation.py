"""Blender's side of a set-up that is in progress."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import bpy

from ...engine.errors import AissrError
from ...engine.ipc.child import Child, Crash, python_command
from . import client, environment
from .builds import Build

OFFLINE = (
    "Blender's online access is off: allow it under Preferences > System > Network or with"
    " --online-mode, or set up from a wheel folder"
)


class Installation:
    def __init__(self, build: Build, wheels: str = "", download: str = "") -> None:
        """Install from the folder `wheels` or the network, or only fill the folder `download`."""
        if wheels and not any(Path(wheels).glob("*.whl")):
            raise AissrError(f"there are no wheels (.whl files) in {wheels}")
        if not wheels and not bpy.app.online_access:
            raise AissrError(OFFLINE)
        target = environment.location()
        client.stop()  # Windows cannot replace an environment that is in use
        self._child = Child(python_command(), "aissr_blender.setup.installer")
        self._child.send(
            "install",
            target=target,
            build=build,
            wheels=wheels and Path(wheels).absolute(),
            download=download and Path(download).absolute(),
        )

    @property
    def progress(self) -> float:
        return self._child.progress

    @property
    def text(self) -> str:
        return self._child.text or "Starting"

    def poll(self) -> bool:
        """Whether it is done. Raises `AissrError` if it has failed."""
        try:
            done = self._child.poll()
        except AissrError as error:
            self._child.kill()
            print(self._child.log, file=sys.stderr)
            cause = f"it stopped ({error}): try again" if isinstance(error, Crash) else error
            raise AissrError(f"set-up failed: {cause}") from error
        if done:
            self._child.kill()
        return done

    def wait(self, on_progress: Callable[[], None] = lambda: None) -> None:
        try:
            while not self.poll():
                on_progress()
                time.sleep(0.1)
        except KeyboardInterrupt:
            self.cancel()
            self._child.process.wait()
            raise

    def cancel(self) -> None:
        """The installer removes what it has made, without Blender waiting for that."""
        self._child.release()
