"""What the trainer needs to know about a method."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from ..data.stream import Example
from ..plan import Plan
from ..recipes import Recipe

Terms = dict[str, Tensor]
# The fields of a recipe that the trainer itself reads, for any method.
SCHEDULE = (
    "learning_rate",
    "final_learning_rate",
    "warm_up",
    "weight_decay",
    "clip",
    "muon",
    "balance",
    "augment",
    "tumble",
)


@dataclass(frozen=True)
class TrainingMethod:
    networks: Mapping[str, Any]  # configurations, by the names that --network takes
    recipes: Mapping[str, Recipe]
    settable: tuple[str, ...]  # the fields of those recipes that have an effect
    # From the model, a batch, the plan and the share of the run done: each loss, and other figures.
    step: Callable[[Any, Example, Plan, float], tuple[Terms, Terms]]
    picture: Callable[[Any, Example], np.ndarray]  # of what a network makes of a batch
    normals: bool = False  # whether a batch must have them
    batch: int = Plan.batch
    samples: int = Plan.samples
