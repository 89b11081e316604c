"""The output folder: the one place that writes to it, and its memory of what is up to date."""

import hashlib
import json
import os
import shutil
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...engine.errors import AissrError
from ..formats import PAGE, REPORT
from .stamps import digest

VERSION = 1
# Names and paths are stored as bytes, since not every file name is valid text.
SCHEMA = f"""
CREATE TABLE IF NOT EXISTS written (file BLOB, digest TEXT, PRIMARY KEY (file, digest));
CREATE TABLE IF NOT EXISTS results (name BLOB PRIMARY KEY, input BLOB, record TEXT);
PRAGMA user_version = {VERSION};
"""


class OutputFolder:
    """One run holds it at a time. A kill at any moment leaves every file whole or absent."""

    def __init__(self, path: Path, inputs: Iterable[Path], overwrite: bool) -> None:
        self.path = path
        self.overwrite = overwrite
        self._inputs = {_identity(file) for file in inputs if file.exists()}
        if path.exists() and not path.is_dir():
            raise AissrError(f"--out must be a folder, but {path} is a file")
        (path / ".aissr").mkdir(parents=True, exist_ok=True)
        self._ledger = _open_ledger(path / ".aissr" / "ledger.sqlite")
        self._staging = path / ".aissr" / "staging"
        shutil.rmtree(self._staging, ignore_errors=True)
        self._staging.mkdir()

    def close(self) -> None:
        shutil.rmtree(self._staging, ignore_errors=True)
        self._ledger.close()

    def owners(self) -> dict[str, Path]:
        """The input that each name was last used for."""
        rows = self._ledger.execute("SELECT name, input FROM results")
        return {os.fsdecode(name): Path(os.fsdecode(source)) for name, source in rows}

    def recall(self, name: str) -> dict[str, Any] | None:
        query = "SELECT record FROM results WHERE name = ?"
        row = self._ledger.execute(query, [os.fsencode(name)]).fetchone()
        return json.loads(row[0]) if row else None

    def remember(self, name: str, source: Path, record: dict[str, Any] | None) -> None:
        """With no record the name stays the source's, but nothing under it is up to date."""
        row = os.fsencode(name), os.fsencode(source), json.dumps(record)
        with self._ledger:
            self._ledger.execute("REPLACE INTO results VALUES (?, ?, ?)", row)

    def claim(self, name: str, source: Path) -> None:
        """Note where a name's input is now, in case it has been moved."""
        query = "UPDATE results SET input = :input WHERE name = :name AND input != :input"
        with self._ledger:
            self._ledger.execute(query, {"name": os.fsencode(name), "input": os.fsencode(source)})

    def has(self, file: str) -> bool:
        target = self.path / file
        return target.is_file() and target.stat().st_size > 0

    def check_free(self, files: Iterable[str]) -> None:
        """Refuse to replace anything but this command's own, unedited output."""
        for file in files:
            target = self.path / file
            if not target.exists():
                continue
            if _identity(target) in self._inputs:
                raise AissrError(f"writing {target} would overwrite an input: choose another --out")
            if not target.is_file():
                raise AissrError(f"cannot write {target}: something that is not a file is there")
            if self.has(file) and not self.overwrite and not self.is_ours(file):
                raise AissrError(
                    f"{target} was edited, or was not written by this command: "
                    "move it away, or pass --overwrite"
                )

    def is_ours(self, file: str) -> bool:
        """Whether it is as this command wrote it. Edits to its reports are not worth keeping."""
        rows = self._ledger.execute(
            "SELECT digest FROM written WHERE file = ?", [os.fsencode(file)]
        )
        known = {row[0] for row in rows}
        return bool(known) and (file in (REPORT, PAGE) or digest(self.path / file) in known)

    def write(self, files: dict[str, bytes]) -> None:
        self.check_free(files)
        staged = {file: self._staging / f"{i}.part" for i, file in enumerate(files)}
        for file, content in files.items():
            with staged[file].open("wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
        # Both the old and the new content count as ours until the file has been replaced.
        rows = [(os.fsencode(f), hashlib.sha256(c).hexdigest()) for f, c in files.items()]
        with self._ledger:
            self._ledger.executemany("REPLACE INTO written VALUES (?, ?)", rows)
        for file, part in staged.items():
            (self.path / file).parent.mkdir(parents=True, exist_ok=True)
            try:
                part.replace(self.path / file)
            except PermissionError as error:  # Windows cannot replace a file that is open
                raise AissrError(
                    f"cannot replace {self.path / file}, which is read-only or open in another "
                    "program: close it, and run again"
                ) from error
        with self._ledger:
            self._ledger.executemany("DELETE FROM written WHERE file = ? AND digest != ?", rows)


def _identity(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_dev, status.st_ino


def _open_ledger(path: Path) -> sqlite3.Connection:
    """The connection keeps an exclusive lock, which the system lifts however the process ends."""
    try:
        ledger = sqlite3.connect(path, timeout=2)
        ledger.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
        if ledger.execute("PRAGMA user_version").fetchone()[0] > VERSION:
            raise AissrError(f"{path} was written by a newer AISSR")
        ledger.executescript(SCHEMA)
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise AissrError(f"another aissr convert is writing to {path.parents[1]}") from error
        raise AissrError(
            f"cannot use {path} ({error}): if it is damaged, delete it and pass --overwrite"
        ) from error
    return ledger
