"""What the commands' DATA argument can name, and the options for reading it."""

import argparse
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

from ...engine.errors import AissrError
from ..arguments import at_least
from . import cache, layouts, procedural
from .archive import READ_ERRORS, read_archive
from .cloud import POINTS, Cloud
from .families import FAMILIES

HELP = (
    "a folder (your own meshes, ModelNet, ShapeNet, ShapeNetPart or PartNet), an npz file, "
    "`procedural`, or `procedural:COUNT`"
)
GENERATED_FOR_TESTS = 25  # of each family


@dataclass(frozen=True)
class Reading:
    categories: Sequence[str] = ()  # none means all
    hold_out: bool = False
    up: str | None = None  # None goes by the format
    cache: Path = field(default_factory=cache.default_folder)
    workers: int = 0

    @classmethod
    def from_arguments(cls, args: argparse.Namespace) -> "Reading":
        return cls(**{f.name: getattr(args, f.name) for f in fields(cls)})

    def wants(self, name: str, category: str, own_split: str | None, split: str) -> bool:
        if own_split is None and self.hold_out:
            own_split = "train" if zlib.crc32(name.encode(errors="replace")) % 5 else "test"
        return own_split in (None, split) and category in (self.categories or [category])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("data").add_argument
    add("--categories", nargs="+", default=(), metavar="NAME", help="use only these")
    add("--hold-out", action="store_true", help="split data 4:1 by name if it has no test split")
    add("--up", choices=("y", "z"), help="the files' up axis, if not their format's usual one")
    add("--cache", type=Path, default=cache.default_folder(), help="where sampled shapes are kept")
    add("--workers", type=at_least(0), default=0, help="processes that read or generate shapes")


def load(data: str, split: str, reading: Reading, count: int = POINTS) -> Sequence[Cloud]:
    """The "train" or "test" shapes of `data`. Meshes are sampled to at least `count` points."""
    if generated := re.fullmatch(r"procedural(?::([1-9]\d*))?", data):
        _check_categories(data, reading, set(FAMILIES))
        families = tuple(reading.categories or FAMILIES)
        usual = procedural.ENDLESS if split == "train" else GENERATED_FOR_TESTS * len(families)
        return procedural.Generated(families, split, int(generated[1] or usual), count)
    if not (path := Path(data)).exists():
        raise AissrError(f"{data} does not exist: give {HELP}")
    if path.is_dir():
        clouds = _read_folder(path, split, reading, max(count, POINTS))
    else:
        clouds = read_archive(path, reading.up or "z")
        _check_categories(data, reading, {cloud.category for cloud in clouds})
        clouds = [c for c in clouds if reading.wants(c.name, c.category, None, split)]
    if not clouds:
        raise AissrError(f"{data} has no readable shapes to {split} on")
    return clouds


def _read_folder(root: Path, split: str, reading: Reading, count: int) -> list[Cloud]:
    try:
        entries = layouts.entries(root)
    except READ_ERRORS as error:
        raise AissrError(f"cannot list the shapes in {root}: {error!r}") from error
    _check_categories(str(root), reading, {entry.category for entry in entries})
    entries = [
        replace(entry, up=reading.up or entry.up)
        for entry in entries
        if reading.wants(entry.name, entry.category, entry.split, split)
    ]
    return cache.read_entries(entries, count, reading.cache, reading.workers)


def _check_categories(data: str, reading: Reading, present: set[str]) -> None:
    if missing := set(reading.categories) - present:
        raise AissrError(f"{data} has no {min(missing)}, only: {', '.join(sorted(present))}")
