"""Build beside the engine and then swap, so that an environment is whole or absent."""

import secrets
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PATIENCE = 15.0  # seconds for which a virus scanner may hold the new files


@contextmanager
def scratch_folder(home: Path) -> Iterator[Path]:
    """Its name is no longer than "engine". Not `mkdtemp`: on Windows, all that is made in such a
    folder keeps its owner-only rights, even when it is moved."""
    folder = home / f"~{secrets.token_hex(3)[:5]}"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def alone(home: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """One set-up at a time, or each would take the other's folders for leftovers."""
    lock = home / "setup.lock"
    while True:
        file = lock.open("ab")
        if _take(file.fileno()):
            break
        file.close()
        on_wait()
        time.sleep(0.1)
    try:
        with file:
            yield
    finally:
        with suppress(OSError):
            lock.unlink()


def _take(descriptor: int) -> bool:
    """Lock a file until it is closed, or its process dies."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:  # any other means that the disk takes no locks, so go on without
        return not isinstance(error, BlockingIOError | PermissionError)
    return True


def remove_leftovers(home: Path) -> None:
    """From a power cut. The second pattern is version 0.1's."""
    for folder in (*home.glob("~?????"), *home.glob("unfinished-*")):
        shutil.rmtree(folder, ignore_errors=True)


def swap(made: Path, target: Path) -> None:
    with scratch_folder(target.parent) as old:
        old.rmdir()
        if target.exists():
            _rename(target, old)
        try:
            _rename(made, target)
        except OSError:
            if old.exists():
                _rename(old, target)
            raise


def _rename(folder: Path, name: Path) -> None:
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            folder.rename(name)
            return
        except PermissionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)
