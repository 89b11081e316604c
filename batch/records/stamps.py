"""Tell whether a file has changed, mostly without reading it."""

import hashlib
from pathlib import Path
from typing import TypedDict


class Stamp(TypedDict):
    status: list[int]  # size, and the times of the last write and of any change
    digest: str


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _status(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def stamp(path: Path) -> Stamp | None:
    """None where there is no such file."""
    return Stamp(status=_status(path), digest=digest(path)) if path.is_file() else None


def unchanged(path: Path, old: Stamp | None) -> bool:
    """A file that was only touched, copied or moved is unchanged."""
    if old is None or not path.is_file():
        return old is None and not path.is_file()
    status = _status(path)
    return status == old["status"] or (
        status[0] == old["status"][0] and digest(path) == old["digest"]
    )
