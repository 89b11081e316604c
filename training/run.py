"""A run in its folder: resume it, save as it goes, and stop cleanly."""

import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from accelerate.utils import send_to_device
from filelock import FileLock, Timeout
from torch.utils.data import default_collate

from ..engine.errors import AissrError
from ..engine.methods.weights import save_network
from ..engine.settings import MOST_PARTS, Settings
from .checkpoints import resume, save_checkpoint
from .data.cloud import Cloud
from .denormals import flushing
from .evaluation.scoring import chamfer_of
from .journal import Journal
from .trainer import Trainer

WEIGHTS, CHECKPOINT = "aissr.safetensors", "checkpoint.safetensors"
PICTURED = 4  # shapes


@dataclass(frozen=True)
class Run:
    """None of this changes the result."""

    folder: Path
    minutes: float
    save_every: int
    workers: int
    validation: Sequence[Cloud]

    def carry_out(self, trainer: Trainer) -> bool:
        """Returns whether a signal ended it. Only the first process writes."""
        if (self.folder / CHECKPOINT).exists():
            resume(trainer, self.folder / CHECKPOINT)
        elif (self.folder / WEIGHTS).exists():
            raise AissrError(f"{self.folder / WEIGHTS} exists: choose another --out, or remove it")
        self._check_same_step(trainer)
        deadline = time.monotonic() + 60 * self.minutes
        with _deferred_signals() as signalled:
            steps = trainer.run(lambda: signalled() or time.monotonic() > deadline, self.workers)
            if not trainer.accelerator.is_main_process:
                for _ in steps:
                    pass
                return signalled()
            with (
                self._locked(),
                closing(Journal(self.folder, trainer.plan, trainer.step)) as journal,
            ):
                saved = None
                for figures in steps:
                    journal.record(trainer.step, figures)
                    if trainer.step % self.save_every == 0:
                        self._save(trainer, journal)
                        saved = trainer.step
                if saved != trainer.step:
                    self._save(trainer, journal)
            return signalled()

    def _check_same_step(self, trainer: Trainer) -> None:
        accelerator = trainer.accelerator
        steps = accelerator.gather(torch.tensor([trainer.step], device=accelerator.device))
        if (steps != trainer.step).any():
            raise AissrError(f"every machine must see the same {self.folder / CHECKPOINT}")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.folder / ".lock", timeout=0):
                yield
        except Timeout as error:
            raise AissrError(f"another run is writing to {self.folder}") from error

    def _save(self, trainer: Trainer, journal: Journal) -> None:
        save_checkpoint(trainer, self.folder / CHECKPOINT)
        save_network(trainer.network, self.folder / WEIGHTS)
        journal.board.add_image("outputs", _picture(trainer), trainer.step, dataformats="HWC")
        if self.validation:
            weights, device = str(self.folder / WEIGHTS), trainer.accelerator.device.type
            settings = Settings(
                trainer.plan.method, MOST_PARTS, weights=weights, device=device, refine=False
            )
            with flushing(False):
                chamfer = np.mean([chamfer_of(cloud, settings) for cloud in self.validation])
            journal.board.add_scalar("validation/chamfer", chamfer, trainer.step)


@torch.no_grad()
def _picture(trainer: Trainer) -> np.ndarray:
    examples = default_collate([trainer.stream[place] for place in range(PICTURED)])
    picture = trainer.method.picture(
        trainer.network.eval(), send_to_device(examples, trainer.accelerator.device)
    )
    trainer.network.train()
    return picture


@contextmanager
def _deferred_signals() -> Iterator[Callable[[], bool]]:
    """Ctrl+C or SIGTERM asks for a stop after this step. A second Ctrl+C does not wait."""
    seen: list[int] = []

    def note(number: int, frame: object) -> None:
        if number == signal.SIGINT and number in seen:
            raise KeyboardInterrupt
        seen.append(number)

    before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield lambda: bool(seen)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
