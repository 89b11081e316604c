"""Find the inputs, and give each a name for its outputs that no other has."""

import glob
import hashlib
import os
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ..engine.colliders.targets import COLLIDERS
from ..engine.errors import AissrError
from .formats import INPUTS

# An input called chair.godot.obj must not take the name of chair.obj's colliders.
_TAGS = tuple(tag for suffix in COLLIDERS.values() if (tag := suffix.rpartition(".")[0]))


@dataclass(frozen=True)
class Input:
    given: Path  # as the user would write it
    path: Path  # absolute
    relative: PurePosixPath  # to the folder that was scanned
    parent: str  # that folder's own name

    def names(self) -> list[str]:
        """What the outputs may be called, without their suffix, best first."""
        unique = hashlib.sha256(os.fsencode(self.path)).hexdigest()[:12]
        plain = self.relative.with_suffix("")
        names = [plain, self.relative, self.parent / plain, f"{self.relative}.{unique}"]
        return [name for name in map(str, names) if not fold(name).endswith(_TAGS)]


def find_inputs(paths: list[Path], out: Path) -> list[Input]:
    """Each file once. A folder that cannot be listed is itself an input, which will fail."""
    found: dict[Path, Input] = {}
    for given in (match for path in paths for match in _expand(path)):
        if given.is_dir() and given.resolve() == out.resolve():
            raise AissrError(f"{given} is both an input folder and --out: choose another --out")
        root, files = (given, _scan(given, out)) if given.is_dir() else (given.parent, [given])
        for file in files:
            path = file.parent.resolve() / file.name
            relative = PurePosixPath(file.relative_to(root).as_posix())
            found.setdefault(path, Input(file, path, relative, root.resolve().name))
    if not found:
        raise AissrError(f"found no model files: it reads {', '.join(INPUTS)}")
    return list(found.values())


def _expand(path: Path) -> list[Path]:
    """Windows' shells leave * and ? to the program. Brackets are only ever part of a name."""
    if os.path.lexists(path):
        return [path]
    if not (matches := glob.glob(str(path).replace("[", "[[]"))):  # noqa: PTH207
        raise AissrError(f"{path} does not exist")
    return sorted(map(Path, matches))


def _scan(root: Path, out: Path) -> Iterator[Path]:
    seen = {out.resolve()}

    def visit(folder: Path) -> Iterator[Path]:
        if folder.resolve() in seen:  # links can lead in a circle
            return
        seen.add(folder.resolve())
        # Hidden entries are no assets: .git, and the "._" twin that macOS gives each file.
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
        for entry in sorted(entries, key=Path.is_symlink):
            if not entry.is_dir():
                if entry.suffix.lower() in INPUTS:
                    yield entry
            elif os.access(entry, os.R_OK | os.X_OK):
                yield from visit(entry)
            else:
                yield entry

    return visit(root)


def fold(name: str) -> str:
    """Names that are equal after this are one file on Windows or macOS."""
    return unicodedata.normalize("NFD", name).casefold()


def choose_names(inputs: list[Input], owners: dict[str, Path | None]) -> dict[Input, str]:
    """Inputs that want one name all take their next. `owners` holds folded names already in use."""
    choices = {source: source.names() for source in inputs}
    while True:
        wanted = Counter(fold(names[0]) for names in choices.values())
        clashing = [
            names
            for source, names in choices.items()
            if wanted[key := fold(names[0])] > 1 or owners.get(key, source.path) != source.path
            if len(names) > 1
        ]
        if not clashing:
            return {source: names[0] for source, names in choices.items()}
        for names in clashing:
            del names[0]
