"""All that decides a run's result. A run resumes only under the same plan."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from ..engine.methods.network.model import Config
from ..engine.methods.weights import method_of
from .recipes import Recipe

SMALL = Config(points=1024, features=64, width=32, group=12)
NETWORKS = {
    "paper": Config(),
    "small": SMALL,
    "anchored": replace(SMALL, group=16, encoder="transformer", anchored=True),
}


@dataclass(frozen=True)
class Plan:
    """The defaults are the paper's."""

    config: Any  # of any method's network
    recipe: Recipe
    steps: int = 61_600  # 6.9 million shapes
    batch: int = 112  # over all processes
    samples: int = 256  # I, on each primitive
    precision: str = "no"  # or bf16
    seed: int = 0
    data: str = ""  # the shapes' fingerprint
    init: str = ""  # and that of the weights to start from

    @property
    def method(self) -> str:
        return method_of(self.config)

    def settings(self) -> dict[str, Any]:
        own = asdict(self)
        return own.pop("config") | own.pop("recipe") | own
