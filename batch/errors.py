"""The error that stops a batch."""

import sys

from ..engine.errors import AissrError


class SetupError(AissrError):
    """No file can be converted until the user puts this right, so the batch stops."""


def missing_module(name: str | None, extra: str) -> SetupError:
    return SetupError(
        f"{str(name).partition('.')[0]} is not installed. In AISSR's source folder, run: "
        f'{sys.executable} -m pip install ".[{extra}]"'
    )
