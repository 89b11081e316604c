"""Blender's side of a set-up that is in progress."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import bpy

from ...engine.errors import AissrError
from .. import client
from ..child import ROOT, Child
from . import environment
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
        plan = {
            "target": str(environment.location()),
            "build": build,
            "requirements": environment.requirements(),
            "wheels": wheels and str(Path(wheels).absolute()),
            "download": download and str(Path(download).absolute()),
        }
        client.stop()  # Windows cannot replace an environment that is in use
        launcher = [sys.executable, "-I", "-B", str(ROOT / "batch" / "launch.py"), "--"]
        self._child = Child([*launcher, "aissr_blender.setup.installer"], plan)
        self.progress, self.text = 0.0, "Starting"

    def poll(self) -> bool:
        """Whether it is done. Raises `AissrError` if it has failed."""
        alive, done, fault = self._child.alive, False, ""
        for event in self._child.events():
            self.progress = event.get("progress", self.progress)
            self.text = event.get("text", self.text)
            done, fault = event.get("done", done), event.get("fault", fault)
        if not (done or fault or alive):
            fault = f"it stopped ({self._child.ending()}): try again"
        if fault:
            print(self._child.log(), file=sys.stderr)
        if done or fault:
            self._child.kill()
        if fault:
            raise AissrError(f"set-up failed: {fault}")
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
