"""Which Python runs the engine."""

import sys
from importlib.util import find_spec

from ..engine.errors import AissrError


def engine_python() -> str:
    """The path of a Python that has the engine's libraries. Refuses if there is none yet."""
    if find_spec("torch"):
        return sys.executable
    raise AissrError("the engine is not set up")
