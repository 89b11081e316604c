"""What a run shows of itself: a progress bar, log.csv, TensorBoard, and a warning on collapse."""

import json
import logging
from collections import deque
from pathlib import Path
from statistics import mean

from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from ..engine.methods.weights import write_whole
from .plan import Plan
from .trainer import Figures

log = logging.getLogger(__name__)
COLLAPSED, RECOVERED = 2.5, 3.0  # parts in a shape
WINDOW = 5  # steps


class CollapseWatch:
    """Warns once each time the shapes fall to one or two parts."""

    def __init__(self) -> None:
        self.recent: deque[float] = deque(maxlen=WINDOW)
        self.collapsed = False

    def see(self, step: int, parts: float) -> None:
        self.recent.append(parts)
        usual = mean(self.recent)
        if len(self.recent) == WINDOW and usual < COLLAPSED and not self.collapsed:
            self.collapsed = True
            log.warning(
                f"Collapse at step {step}: a shape keeps only {usual:.1f} parts. "
                "Try --recipe steady, or a lower --set compactness=X"
            )
        self.collapsed &= usual < RECOVERED


class Journal:
    """It goes on after `step`, and forgets what a killed run wrote past that."""

    def __init__(self, folder: Path, plan: Plan, step: int) -> None:
        path = folder / "log.csv"
        kept = path.read_bytes().splitlines(True)[: step + 1] if step and path.exists() else []
        write_whole(path, b"".join(kept))
        self.table = path.open("a", buffering=1)
        self.board = SummaryWriter(str(folder / "tensorboard"), purge_step=step + 1, flush_secs=10)
        self.board.add_text("plan", json.dumps(plan.settings()), step)
        self.bar = tqdm(total=plan.steps, initial=step, unit="step", disable=None)
        # A taught network starts with few parts, and no loss of its recipe rewards that.
        watched = plan.config.parts > RECOVERED and not plan.recipe.taught
        self.watch = CollapseWatch() if watched else None

    def record(self, step: int, figures: Figures) -> None:
        if not self.table.tell():
            print("step", *figures, sep=",", file=self.table)
        print(step, *(f"{value:.5g}" for value in figures.values()), sep=",", file=self.table)
        for name, value in figures.items():
            self.board.add_scalar(f"train/{name}", value, step)
        self.bar.set_postfix(loss=figures["loss"], parts=figures["parts"], refresh=False)
        self.bar.update()
        if self.watch:
            self.watch.see(step, figures["parts"])

    def close(self) -> None:
        self.bar.close()
        self.board.close()
        self.table.close()
