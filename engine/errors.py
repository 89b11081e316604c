"""The one error that is meant for users, and one line of text for any error."""

import re


class AissrError(ValueError):
    """Something a user can put right. The message names the cause and needs no traceback."""


def describe(error: BaseException) -> str:
    text = str(error).strip()
    if isinstance(error, AissrError):
        return text
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    if isinstance(error, MemoryError) or "DefaultCPUAllocator" in text:
        return "the computer ran out of memory: close other programs, or decimate the mesh"
    if isinstance(error, RuntimeError) and re.match(r"(CUDA|MPS).* out of memory", text):
        return "the GPU ran out of memory: free some, or choose the CPU as the device"
    cause = last_line(text) if "Traceback" in text else text.partition("\n")[0]
    return f"{type(error).__name__}: {cause}"


def last_line(text: str) -> str:
    """The cause, at the end of the traceback that a Blender operator puts in its message."""
    return text.partition("\nLocation: ")[0].strip().rpartition("\n")[2].strip()
