"""Types for the commands' arguments."""

from collections.abc import Callable


def at_least(least: float, kind: type = int) -> Callable[[str], float]:
    def parse(text: str) -> float:
        if not kind(text) >= least:
            raise ValueError(text)
        return kind(text)

    parse.__name__ = f"{kind.__name__} (at least {least:g})"  # argparse puts this in its message
    return parse
