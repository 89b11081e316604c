"""Unpack wheels into an environment, with paths that are short enough for Windows.

pip would write torch's licences 171 characters deep. For a user name of 20 letters, site-packages
has 142 of Windows' 259, so the licences go into one file and the C++ headers are left out.

No scripts are installed, since the engine runs none. `ZipFile` checks each file's CRC, keeps it
inside the folder, and makes no links.
"""

import py_compile
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from .record import site_packages

LONGEST = 117  # characters, below site-packages
BYTECODE = 45  # what `__pycache__`, its tag and a temporary suffix add to a module's path


def installed_size(wheel: Path) -> int:
    """Roughly, in bytes. A module's bytecode is about as large as its source."""
    with ZipFile(wheel) as archive:
        return sum(m.file_size * (2 if m.filename.endswith(".py") else 1) for m in archive.filelist)


def unpack(wheel: Path, environment: Path) -> Iterator[int]:
    """Yields the packed size of each file as it is done."""
    with ZipFile(wheel) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                _unpack_file(archive, member, environment)
            yield member.compress_size


def _unpack_file(archive: ZipFile, member: ZipInfo, environment: Path) -> None:
    folder = site_packages(environment)
    top, _, rest = member.filename.partition("/")
    if top.endswith(".dist-info") and rest.startswith("licenses/"):
        (folder / top).mkdir(parents=True, exist_ok=True)
        with (folder / top / "LICENSES.txt").open("ab") as licences:
            licences.write(f"\n==== {rest} ====\n\n".encode() + archive.read(member))
        return
    if top.endswith(".data"):
        scheme, _, member.filename = rest.partition("/")
        if scheme in ("headers", "scripts"):
            return
        folder = environment if scheme == "data" else folder
    if not member.filename.startswith("torch/include/"):
        file = Path(archive.extract(member, folder))
        if member.external_attr >> 16 & 0o111:
            file.chmod(file.stat().st_mode | 0o111)


def modules_to_compile(environment: Path) -> list[Path]:
    """The engine's process writes no bytecode, and torch starts slowly without it."""
    folder = site_packages(environment)
    names = (file.relative_to(folder).as_posix() for file in folder.rglob("*.py"))
    short = (name for name in names if len(name) + BYTECODE <= LONGEST)
    return [folder / name for name in short if not re.search(r"(^|/)tests?/", name)]


def compile_module(file: Path) -> None:
    with warnings.catch_warnings(action="ignore"):
        py_compile.compile(str(file), quiet=2)
