"""A run: shapes go to the worker one after another, and the scene changes once, at the end."""

import time
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from bpy.types import Collection, Context

from ...engine.errors import AissrError
from ...engine.ipc.child import Refusal
from ...engine.result.abstraction import Abstraction
from ...engine.settings import Settings
from ..read.reading import Shape
from ..read.sources import Skipped
from ..setup.client import Job


class Task(NamedTuple):
    name: str
    shape: Shape
    parts: Abstraction | None = None  # to refit


class Run(ABC):
    def __init__(self, tasks: list[Task], settings: Settings, skipped: Skipped) -> None:
        self.tasks, self.settings, self.skipped = tasks, settings, skipped
        self.solved: list[Abstraction | None] = []  # one a task; None where it was refused
        self.fault = ""  # why the run ended early
        self.kept: list[str] = []  # the names of edited results that were not replaced
        self._job: Job | None = None

    @property
    def progress(self) -> float:
        current = (self._job and self._job.progress) or 0.0
        return (len(self.solved) + current) / max(len(self.tasks), 1)

    @property
    def text(self) -> str:
        if len(self.solved) == len(self.tasks) or self.fault:
            return "Waiting for Object Mode"
        if not self._job or self._job.progress is None:
            return "Starting the engine"
        count = f" ({len(self.solved) + 1} of {len(self.tasks)})" if len(self.tasks) > 1 else ""
        return f"{self.progress:.0%}{count} {self.tasks[len(self.solved)].name}"

    def poll(self) -> bool:
        """Whether it is time to `deliver`. Never blocks."""
        while len(self.solved) < len(self.tasks) and not self.fault:
            task = self.tasks[len(self.solved)]
            try:
                self._job = self._job or Job(task.shape, self.settings, task.parts)
                if (abstraction := self._job.poll()) is None:
                    return False
                self.solved.append(abstraction)
            except Refusal as error:
                self.skipped.append((task.name, str(error)))
                self.solved.append(None)
            except AissrError as error:
                self.fault = str(error)
            self._job = None
        return True

    def wait(self) -> None:
        try:
            while not self.poll():
                time.sleep(0.001)
        finally:
            self.cancel()

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()
        self._job = None

    @abstractmethod
    def deliver(self, context: Context) -> list[Collection]:
        """Put what was solved into the scene, and return those results."""


def by_uid(blocks: Any) -> dict[int, Any]:
    """Unlike names and references, a `session_uid` outlasts renaming and undo."""
    return {block.session_uid: block for block in blocks}
