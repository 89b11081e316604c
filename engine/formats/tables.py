"""Rows of text as arrays of numbers. They may have decimal commas, or Windows' 1.#INF."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, islice
from pathlib import Path
from typing import TextIO

import numpy as np

from ..errors import AissrError

BLOCK = 100_000  # rows at a time
_NOT_FINITE = re.compile(r"[-+]?(nan(\(\w*\))?|inf(inity)?|1[.,]#\w+)", re.IGNORECASE)
_FINITE = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")  # a thousand and more, or three decimals


def open_text(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace")


def data_rows(lines: Iterable[str]) -> Iterator[str]:
    """With no blank lines and no comments."""
    return filter(None, (_uncommented(line) if "#" in line else line.strip() for line in lines))


def _uncommented(line: str) -> str:
    return re.split(r"(?<!1[.,])#", line)[0].strip()  # 1.#INF is Windows' infinity


def take(rows: Iterator[str], count: int, name: str) -> Iterator[list[str]]:
    """The next `count` rows, in blocks."""
    for start in range(0, count, BLOCK):
        wanted = min(BLOCK, count - start)
        if len(block := list(islice(rows, wanted))) < wanted:
            found = start + len(block)
            raise AissrError(f"the file is truncated: it has {found:,} of its {count:,} {name}")
        yield block


def cells(row: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        return [cell.strip('"') for cell in row.split()]
    found = next(csv.reader([row], delimiter=delimiter)) if '"' in row else row.split(delimiter)
    return [cell.strip().strip('"') for cell in found]


def is_number(cell: str) -> bool:
    return bool(_FINITE.fullmatch(cell) or _NOT_FINITE.fullmatch(cell))


def read_columns(
    rows: list[str],
    columns: Sequence[int] = (0, 1, 2),
    delimiter: str | None = None,
    titles: bool = False,
) -> np.ndarray:
    """(rows, columns) in double precision. `titles` passes over rows of at most one number."""
    if not rows:
        return np.zeros((0, len(columns)))
    try:
        return np.loadtxt(
            rows, delimiter=delimiter, usecols=columns, ndmin=2, quotechar='"', comments=None
        )
    except ValueError:
        pass
    chosen: list[str] = []
    for row in rows:
        found = cells(row, delimiter)
        found = [found[column] for column in columns if column < len(found)]
        if (count := sum(map(is_number, found))) == len(columns):
            chosen += ["nan" if _NOT_FINITE.fullmatch(cell) else cell for cell in found]
        elif count > 1 or not titles:
            raise AissrError(f"the file is truncated or damaged: {row!r:.80} lacks a coordinate")
    return _with_decimal_commas(chosen).reshape(-1, len(columns))


def _with_decimal_commas(numbers: list[str]) -> np.ndarray:
    commas = [number for number in numbers if "," in number]
    if commas and (all(map(_GROUPED.fullmatch, commas)) or any("." in n for n in numbers)):
        raise AissrError(
            f"the comma in {commas[0]} may be a decimal comma or a thousands separator: "
            "save the file with decimal points and no separators"
        )
    try:
        return np.array([float(number.replace(",", ".")) for number in numbers])
    except ValueError as error:
        raise AissrError(f"a number has thousands separators, or is damaged ({error})") from error


def read_lists(rows: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Rows of a count and then so many indices: all the indices, and the counts."""
    try:
        sizes = np.loadtxt(rows, np.int32, usecols=0, ndmin=1)
        if sizes.min() < 0 or sizes.max() > max(map(len, rows)):
            raise AissrError("the file is damaged: a face's row must start with its corner count")
        indices, starts = np.zeros(sizes.sum(), np.int32), sizes.cumsum() - sizes
        for size in np.unique(sizes[sizes > 0]):
            alike, span = sizes == size, np.arange(size)
            indices[starts[alike, None] + span] = np.loadtxt(
                compress(rows, alike), np.int32, usecols=(span + 1).tolist(), ndmin=2
            )
    except AissrError:
        raise
    except ValueError as error:
        raise AissrError(f"the file is truncated or damaged among its faces: {error}") from error
    return indices, sizes
