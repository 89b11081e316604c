"""XYZ: a table of points, as scanners, surveyors and spreadsheets write it."""

import re
from collections import Counter
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ..errors import AissrError
from ..prepare.source import MAX_POINTS, check_count
from .tables import BLOCK, cells, is_number, open_text, read_columns

HEAD = 200  # rows from which the layout is learnt
LEAST_SUMMED = 10  # rows. Among fewer, a point may be the sum of the others by chance.
DELIMITERS = (";", "\t", ",", "|", None)
_AXIS = r"((pos|point|coord)\w*\W?)?{}(\W?(coord|pos)\w*|\W(in\W)?([mc]?m|ft|in))?"
NAMES = (  # of the columns for x, y and z. ParaView numbers them.
    _AXIS.format("x") + r"|points\W0|e|east(ing)?",
    _AXIS.format("y") + r"|points\W1|n|north(ing)?",
    _AXIS.format("z") + r"|points\W2|h|height|elev(ation)?",
)
_SUMMARY = re.compile(  # a spreadsheet's row under the points
    r'(?i)\W*(grand |sub)?(totals?|sum|count|mean|average|median|min(imum)?|max(imum)?)[:"\s,;|]'
)
_FRACTION = re.compile(r"(?i)[.,]\d*[1-9]\d*$|e-")


def read_xyz(path: Path) -> np.ndarray:
    """The columns that the header names, or else the first three of numbers after any names."""
    with open_text(path) as file:
        rows = (row.rstrip("\n") for row in file if row.strip(" \t\n,;"))
        head = list(islice(rows, HEAD))
        delimiter, columns = _layout([_uncommented(row) for row in head])
        table = {
            i: cells(row, delimiter)
            for i, row in enumerate(map(_uncommented, head))
            if _numeric(row, delimiter) == columns
        }
        first, points = min(table), list(table.values())
        named = _named(head[:first], delimiter, points[0])
        # A first point with a fault in it is no title.
        width = len(points[0])
        head = [r for i, r in enumerate(head) if i >= first or len(cells(r, delimiter)) == width]
        data = (r for r in map(_uncommented, chain(head, rows)) if r and not _SUMMARY.match(r))
        blocks: list[np.ndarray] = []
        while block := list(islice(data, BLOCK)):
            named = named or _unnamed(block, points, delimiter, columns)
            blocks.append(read_columns(block, named, delimiter, titles=True))
            check_count(sum(map(len, blocks)), "points", MAX_POINTS)
    return _without_total(np.concatenate([np.zeros((0, 3)), *blocks]))


def _without_total(points: np.ndarray) -> np.ndarray:
    """The last row may add up the others, under any label or none."""
    if len(points) < LEAST_SUMMED or not points[-1].any():
        return points
    with np.errstate(invalid="ignore", over="ignore"):
        return points[:-1] if np.allclose(points[-1], points[:-1].sum(0), 1e-3) else points


def _uncommented(row: str) -> str:
    return re.split(r"(?<!1[.,])#(?![A-Z])|^\s*(#|//)", row)[0] if "#" in row or "/" in row else row


def _numeric(row: str, delimiter: str | None) -> tuple[int, ...]:
    """The first four columns that hold numbers."""
    return tuple(i for i, cell in enumerate(cells(row, delimiter)) if is_number(cell))[:4]


def _layout(rows: list[str]) -> tuple[str | None, tuple[int, ...]]:
    """The delimiter and the columns of numbers that most rows agree on."""
    layouts = Counter(
        (delimiter, columns)
        for delimiter in DELIMITERS
        for row in rows
        if len(columns := _numeric(row, delimiter)) >= 3
    )
    if not layouts:
        raise AissrError("this is not an XYZ file: it has no rows of x, y and z")
    return layouts.most_common(1)[0][0]


def _named(titles: list[str], delimiter: str | None, point: list[str]) -> tuple[int, ...]:
    """The columns of x, y and z, if a row above the points names them."""
    for row in reversed(titles):
        row = re.sub(r"^\s*(#|//) *| *[(\[].*?[)\]]", "", row.lower()).replace("_", "-")
        if delimiter is None:  # one name in two words
            row = re.sub(r"\b(point|pt\.?) (id|no|number|name)\b", "id", row)
        names = cells(row, delimiter)
        found = [[i for i, name in enumerate(names) if re.fullmatch(p, name)] for p in NAMES]
        if found[0] and found[1] == [len(point) - 1] == [len(names) - 1] and not found[2]:
            raise AissrError("its header names columns for x and y, but none for z")
        if not all(found):
            continue
        columns = tuple(  # a plain x, y or z goes before another name
            names.index(axis) if axis in names else own[0]
            for axis, own in zip("xyz", found, strict=True)
        )
        # Names may be lacking for the last columns. R leaves out that of the first, its counter.
        short = len(names) < len(point) and min(columns) > 0
        long = len(names) > len(point) > max(columns) and delimiter
        if len(names) == len(point) or short or long:
            return columns
    return ()


def _unnamed(
    block: list[str], points: list[list[str]], delimiter: str | None, columns: tuple[int, ...]
) -> tuple[int, ...]:
    """The first three of the columns of numbers, or the next if the first numbers the points."""
    if len(columns) == 3:
        return columns
    by_column = list(zip(*points, strict=False))[columns[0] :]
    kinds = "".join("f" if any(map(_FRACTION.search, own)) else "w" for own in by_column)
    if kinds.startswith("f"):  # fractions, or else whole numbers
        return columns[:3]
    first = read_columns(block, columns[:1], delimiter, titles=True)[:, 0]
    if not np.isfinite(first).all() or (first % 1).any():
        return columns[:3]
    distinct, counts = len(np.unique(first)) / len(first), np.sum(np.diff(first) == 1) / len(first)
    # A counter may start again with each scan. So does a grid's x, while its y stays.
    on_grid = distinct < 0.9 and len(set(by_column[1])) < len(points) / 2 and kinds[1] == "w"
    if counts > 0.5 and distinct >= 1 / 8 and not on_grid:
        return columns[1:]
    if distinct > 0.9 and len(first) > 2 and kinds.startswith("wfff"):
        return columns[1:]
    if re.match("wwfff(?!f)", kinds):
        raise AissrError(
            "its first two columns may be x and y, or a scan's rows and columns: "
            "name the columns in a first row, such as: row column x y z"
        )
    return columns[:3]
