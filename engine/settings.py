"""The settings that the button, the command and the Python API share."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral

from .errors import AissrError
from .primitives import PART_TYPES
from .registry import METHODS

ABSTRACTIONS = ("repeated", "semantic", "instance")
INTERIORS = ("auto", "keep", "fill")
DEVICES = ("auto", "cpu", "cuda", "mps")
SHAPES = tuple(type for type, primitive in PART_TYPES.items() if primitive.searched)
MOST_PARTS = 1024
MOST_NEURAL_PARTS = 128
POOR_FIT = 0.8  # a result's fit under this is reported as poor
POOR_FLAW = 0.05  # and so is one with a flaw of this share of its diagonal


def is_poor(fit: float, worst_flaw: float) -> bool:
    return fit < POOR_FIT or worst_flaw >= POOR_FLAW


@dataclass(frozen=True)
class Settings:
    method: str = "refined"
    max_parts: int = 256
    detail: float = 0.5  # 0 gives the fewest parts, 1 the closest fit
    link_repeats: bool = True
    abstraction: str = "repeated"  # which of the paper's three the network method returns
    proposals: bool = True  # whether the search for parts also tries the network's parts
    weights: str | None = None  # None is the shipped file
    device: str = "auto"
    refine: bool = True  # False gives the cuboid or Neural Parts network's own output
    parts: int = 0  # exactly so many neural parts, within the cap; 0 leaves it to `detail`
    shapes: tuple[str, ...] = SHAPES  # the part types that the default method may use
    interior: str = "auto"  # whether the default method keeps sealed space

    def __post_init__(self) -> None:
        choices = {
            "method": (*METHODS,),
            "abstraction": ABSTRACTIONS,
            "device": DEVICES,
            "interior": INTERIORS,
        }
        for name, allowed in choices.items():
            if (value := getattr(self, name)) not in allowed:
                raise AissrError(f"{name} must be one of {', '.join(allowed)}, not {value!r}")
        for name, count, least, most in (
            ("max parts", self.max_parts, 1, MOST_PARTS),
            ("parts", self.parts, 0, MOST_NEURAL_PARTS),
        ):
            if not (isinstance(count, Integral) and least <= count <= most):
                raise AissrError(
                    f"{name} must be a whole number from {least} to {most}, not {count!r}"
                )
        if not 0 <= self.detail <= 1:
            raise AissrError(f"detail must be from 0 to 1, not {self.detail!r}")
        object.__setattr__(self, "shapes", _shapes(self.shapes))


def _shapes(names: object) -> tuple[str, ...]:
    """From a collection of names, or from one string with commas."""
    given = [name.strip() for name in names.split(",")] if isinstance(names, str) else names
    if not (isinstance(given, Collection) and given and all(name in SHAPES for name in given)):
        raise AissrError(f"shapes must be one or more of {', '.join(SHAPES)}, not {names!r}")
    return tuple(name for name in SHAPES if name in given)
