"""What a batch's child processes have in common with the add-on's."""

import sys

KILLED = "it was killed, perhaps for lack of memory"


def interpreter(python: str) -> list[str]:
    """The start of a command that runs this package's code, and writes no bytecode beside it."""
    # PYTHONPATH and PYTHONHOME are meant for the running Python, and would break another.
    same = python == sys.executable and not sys.flags.ignore_environment
    return [python, "-B" if same else "-BE"]
