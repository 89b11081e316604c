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
DELIMITERS = (";", "\t", ",", "|", None)
NAMES = (  # of the columns for x, y and z
    r"((pos|position|point|coord)\w*\W?)?x(\W?(coord|pos)\w*)?|e|east(ing)?",
    r"((pos|position|point|coord)\w*\W?)?y(\W?(coord|pos)\w*)?|north(ing)?|n",
    r"((pos|position|point|coord)\w*\W?)?z(\W?(coord|pos)\w*)?|h|height|elev(ation)?",
)


def read_xyz(path: Path) -> np.ndarray:
    """The columns that the header names, or else the first three of numbers after any counter."""
    with open_text(path) as file:
        rows = (row.rstrip("\n") for row in file if row.strip(" \t\n,;"))
        head = list(islice(rows, HEAD))
        delimiter, columns = _layout([_uncommented(row) for row in head])
        first = next(
            i for i, row in enumerate(head) if _numeric(_uncommented(row), delimiter) == columns
        )
        columns = _named(head[:first], delimiter, len(cells(head[first], delimiter))) or columns
        # A first point with a fault in it is no title.
        width = len(cells(head[first], delimiter))
        head = [r for i, r in enumerate(head) if i >= first or len(cells(r, delimiter)) == width]
        data = filter(None, map(_uncommented, chain(head, rows)))
        blocks = []
        while block := list(islice(data, BLOCK)):
            blocks.append(read_columns(block, columns[:3], delimiter, titles=True))
            if len(blocks) == 1 and len(columns) > 3 and _is_counter(blocks[0][:, 0]):
                columns = columns[1:]
                blocks[0] = read_columns(block, columns[:3], delimiter, titles=True)
            check_count(sum(map(len, blocks)), "points", MAX_POINTS)
    return np.concatenate(blocks)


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


def _named(titles: list[str], delimiter: str | None, width: int) -> tuple[int, ...]:
    """The columns of x, y and z, if a row above the points names them."""
    for row in reversed(titles):
        row = re.sub(r"^\s*(#|//) *| *[(\[].*?[)\]]", "", row.lower()).replace("_", "-")
        if len(names := cells(row, delimiter)) != width:
            continue
        found = [[i for i, name in enumerate(names) if re.fullmatch(p, name)] for p in NAMES]
        if found[0] and found[1] == [width - 1] and not found[2]:
            raise AissrError("its header names columns for x and y, but none for z")
        if all(found):  # a plain x, y or z goes before another name
            return tuple(
                names.index(axis) if axis in names else own[0]
                for axis, own in zip("xyz", found, strict=True)
            )
    return ()


def _is_counter(column: np.ndarray) -> bool:
    """It may skip, or start again with each scan. A grid's x starts again far more often."""
    whole = np.isfinite(column).all() and not (column % 1).any()
    rising = whole and len(column) > 2 and np.mean(np.diff(column) == 1) > 0.5
    return bool(rising and len(np.unique(column)) >= len(column) / 8)
