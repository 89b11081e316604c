"""What is trained when: loss weights, cascade and learning rate, by the share of the run done."""

import math
from dataclasses import dataclass, fields, replace

from ..engine.errors import AissrError
from ..engine.methods.network.decoders import Stage


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's (section IV-3), whose 500 epochs are scaled to the run."""

    hausdorff: float = 1.0  # for the first tenth
    anti_collapse: float = 0.3  # doubled for the first fifth
    compactness: float = 0.1  # tripled for the first fifth
    alignment: float = 0.01
    threshold: float = 0.05  # distances that the anti-collapse loss ignores
    learning_rate: float = 1e-3
    final_learning_rate: float = 3e-4
    weight_decay: float = 1e-3
    # The rest are departures from the paper, and are off by default.
    revival: float = 0.0
    compactness_from: float = 0.0  # the share of the run before which it is off
    detach_distances: bool = False  # the anti-collapse loss then moves only the segmentation
    clip: float = 0.0  # the gradient's greatest norm; 0 is no limit
    balance: bool = False  # draw each category equally often
    augment: bool = False  # turn, mirror and stretch the shapes
    tumble: float = 0.0  # the share of those that are also laid on a side, or turned by any angle
    warm_up: float = 0.0  # the share of the run over which the learning rate rises
    muon: bool = False  # for the large matrices, in place of AdamW
    taught: bool = False  # learn from known parts, in place of all the losses above
    skip: float = 0.0  # the share of the schedule that counts as done from the start

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if field.type is bool and not isinstance(value, bool):
                raise AissrError(f"{field.name} must be true or false, not {value!r}")
            if not (isinstance(value, int | float) and 0 <= value < math.inf):
                raise AissrError(f"{field.name} must be a number from 0 up, not {value!r}")

    def weights(self, done: float) -> dict[str, float]:
        if self.taught:
            return {"segments": 1.0, "twins": 0.3, "outlines": 10.0}
        done = max(done, self.skip)
        early = done < 0.2
        compactness = self.compactness if done >= self.compactness_from else 0.0
        return {
            "reconstruction": 1.0,
            "hausdorff": self.hausdorff if done < 0.1 else 0.0,
            "anti_collapse": self.anti_collapse * (2 if early else 1),
            "revival": self.revival,
            "compactness": compactness * (3 if early else 1),
            "alignment": self.alignment,
        }

    def stage(self, done: float) -> Stage:
        done = 1.0 if self.taught else max(done, self.skip)
        if done < 0.2:
            return Stage.CUBOIDS
        return Stage.SUPERQUADRICS if done < 0.4 else Stage.DEFORMABLE

    def rate(self, done: float) -> float:
        left = (1 + math.cos(math.pi * done)) / 2
        rate = left * self.learning_rate + (1 - left) * self.final_learning_rate
        return rate * (0.05 + 0.95 * done / self.warm_up if done < self.warm_up else 1)


# In a short run the paper's recipe falls to a few parts. docs/training.md has the figures.
STEADY = Recipe(
    anti_collapse=0.03,
    threshold=0,
    learning_rate=3e-3,
    final_learning_rate=1e-4,
    revival=0.01,
    compactness_from=0.4,
    detach_distances=True,
    clip=1.0,
    balance=True,
    augment=True,
)
TAUGHT = Recipe(
    learning_rate=3e-3,
    final_learning_rate=2e-5,
    weight_decay=0.05,
    clip=1.0,
    augment=True,
    tumble=0.25,
    warm_up=0.005,
    muon=True,
    taught=True,
)
RECIPES = {
    "steady": STEADY,
    "paper": Recipe(),
    "fine-tune": replace(STEADY, skip=0.4, learning_rate=5e-4),
    "taught": TAUGHT,
    "taught-fine-tune": replace(TAUGHT, learning_rate=3e-4, warm_up=0.05),
}
