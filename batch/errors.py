"""A batch's kinds of error, and one line of text for any error."""

import sys

from ..engine.errors import AissrError


class SetupError(AissrError):
    """No file can be converted until the user puts this right, so the batch stops."""


class Refusal(AissrError):
    """A child process found fault with its input, so trying again would not help."""


def missing_module(name: str | None, extra: str) -> SetupError:
    return SetupError(
        f"{str(name).partition('.')[0]} is not installed. In AISSR's source folder, run: "
        f'{sys.executable} -m pip install ".[{extra}]"'
    )


def describe(error: BaseException) -> str:
    if isinstance(error, AissrError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    return f"{type(error).__name__}: {last_line(str(error))}"


def last_line(text: str) -> str:
    """The cause, at the end of the traceback that a Blender operator puts in its message."""
    return text.partition("\nLocation: ")[0].strip().rpartition("\n")[2].strip()
