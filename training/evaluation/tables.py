"""Each category's mean scores as Markdown tables, beside the paper's."""

import math
from statistics import mean

from .scoring import Scores

TABLES = {
    "semantic": "Table III: semantic segmentation",
    "instance": "Table IV: instance segmentation",
    "chamfer": "Table V: Chamfer distance (1e-3) of each abstraction",
    "emd": "Table V: earth mover's distance (1e-3) of each abstraction",
    "count": "Parts, kinds, and the share of true twins that are linked",
}
THOUSANDTHS = ("chamfer", "emd")
# For airplanes, chairs, tables and animals, on the paper's own data. Also the columns' order.
PAPER: dict[str, tuple[float, ...]] = {
    "semantic/mIoU": (0.6134, 0.2069, 0.4405),
    "semantic/NMI": (0.5560, 0.6496, 0.5272),
    "semantic/DBI": (4.820, 2.584, 3.812, 1.345),
    "instance/mIoU": (0.5756, 0.6386, 0.5399),
    "instance/NMI": (0.5918, 0.6638, 0.5977),
    "instance/DBI": (1.106, 1.005, 1.220, 0.959),
    "chamfer/instance": (0.0006, 0.0009, 0.0010, 0.0011),
    "chamfer/semantic": (0.0006, 0.0009, 0.0010, 0.0011),
    "chamfer/repeated": (0.0006, 0.0009, 0.0011, 0.0011),
    "emd/instance": (0.0130, 0.0156, 0.0202, 0.0156),
    "emd/semantic": (0.0130, 0.0156, 0.0199, 0.0156),
    "emd/repeated": (0.0132, 0.0162, 0.0207, 0.0161),
    "count/parts": (),
    "count/kinds": (),
    "count/linked": (),
}
# Those four categories' names, after any prefix such as "psb_". The numbers are ShapeNet's.
NAMES = (
    ("airplane", "aircraft", "02691156"),
    ("chair", "03001627"),
    ("table", "04379243"),
    ("animal", "fourleg", "quadruped"),
)


def means(shapes: list[Scores]) -> Scores:
    """Each measure over the shapes for which it is defined."""
    defined = {
        key: [shape[key] for shape in shapes if not math.isnan(shape.get(key, math.nan))]
        for key in PAPER
    }
    return {key: mean(values) for key, values in defined.items() if values}


def markdown(categories: dict[str, list[Scores]]) -> str:
    averages = {category: means(shapes) for category, shapes in categories.items()}
    lines = []
    for table, title in TABLES.items():
        keys = [
            key
            for key in PAPER
            if key.startswith(f"{table}/") and any(key in own for own in averages.values())
        ]
        rows = [["category", "shapes", *(key.partition("/")[2] for key in keys)]]
        for category, own in averages.items():
            cells = [_cell(key, own.get(key), category) for key in keys]
            rows.append([category, str(len(categories[category])), *cells])
        if keys:
            lines += [title, "", *aligned(rows), ""]
    lines.append(
        "In brackets are the paper's figures, on its own data and perhaps in another unit."
    )
    return "\n".join(lines)


def _cell(key: str, value: float | None, category: str) -> str:
    if value is None:
        return "-"
    table = key.partition("/")[0]
    scale = 1000 if table in THOUSANDTHS else 1
    digits = 3 if table in ("semantic", "instance") else 2
    name = category.rpartition("_")[2]
    theirs = [figure for figure, names in zip(PAPER[key], NAMES, strict=False) if name in names]
    return f"{value * scale:.{digits}f}" + "".join(f" ({round(f * scale, 3):g})" for f in theirs)


def aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows]
