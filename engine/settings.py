"""The settings that the button, the command and the Python API share."""

from dataclasses import dataclass
from numbers import Integral

from .errors import AissrError

METHODS = ("refined", "network")
ABSTRACTIONS = ("repeated", "semantic", "instance")
DEVICES = ("auto", "cpu", "cuda", "mps")
MOST_PARTS = 128
POOR_FIT = 0.8  # a result's fit under this is reported as poor


@dataclass(frozen=True)
class Settings:
    method: str = METHODS[0]
    max_parts: int = 32
    detail: float = 0.5  # 0 gives the fewest parts, 1 the closest fit
    link_repeats: bool = True
    abstraction: str = "repeated"  # which of the paper's three the network method returns
    proposals: bool = True  # whether the refined method also tries the network's parts
    weights: str | None = None  # None is the shipped file
    device: str = "auto"

    def __post_init__(self) -> None:
        choices = {"method": METHODS, "abstraction": ABSTRACTIONS, "device": DEVICES}
        for name, allowed in choices.items():
            if (value := getattr(self, name)) not in allowed:
                raise AissrError(f"{name} must be one of {', '.join(allowed)}, not {value!r}")
        if not (isinstance(self.max_parts, Integral) and 1 <= self.max_parts <= MOST_PARTS):
            raise AissrError(
                f"max parts must be a whole number from 1 to {MOST_PARTS}, not {self.max_parts!r}"
            )
        if not 0 <= self.detail <= 1:
            raise AissrError(f"detail must be from 0 to 1, not {self.detail!r}")
