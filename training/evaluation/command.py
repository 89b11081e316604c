"""`aissr evaluate`"""

import argparse
import json
import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ...engine import pipeline
from ...engine.errors import AissrError
from ...engine.methods.weights import write_whole
from ...engine.registry import METHODS
from ...engine.settings import DEVICES, Settings
from ..arguments import at_least
from ..data import sources
from ..data.cloud import Cloud
from . import comparison
from .scoring import Scores, score
from .tables import markdown, means

log = logging.getLogger(__name__)
FORMAT = "aissr-evaluation"
VERSION = 1
PAPER_PARTS = 16


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "aissr evaluate",
        description="Print the AISSR paper's Tables III to V for a method, or compare the methods, "
        "on the test split.",
    )
    add = parser.add_argument
    add("data", metavar="DATA", help=sources.HELP)
    add("--method", choices=METHODS, default=Settings.method, help="default: %(default)s")
    add("--weights", help="a file from `aissr train` (default: the shipped one)")
    add("--max-parts", type=int, default=PAPER_PARTS, help="default: %(default)s, the paper's M")
    add("--detail", type=float, default=Settings.detail, help="default: %(default)s")
    add("--parts", type=int, default=Settings.parts, help="exactly so many neural parts")
    add("--no-proposals", action="store_true", help="search without the network's proposals")
    add("--no-refine", action="store_true", help="the cuboid or Neural Parts network alone")
    add(
        "--compare",
        nargs="*",
        type=Path,
        metavar="WEIGHTS",
        help="compare 16 cuboids, 5 neural parts and AISSR, on the chairs unless --categories "
        "names others. Each file given replaces its method's shipped weights",
    )
    add("--device", choices=DEVICES, default=Settings.device)
    add("--every", type=at_least(1), default=1, metavar="N", help="take each category's every Nth")
    add("--no-emd", action="store_true", help="leave out the slow earth mover's distance")
    add("--json", type=Path, metavar="FILE", help="also write each shape's scores")
    sources.add_arguments(parser)
    return parser


def main(argv: list[str]) -> int:
    args = parser().parse_args(argv)
    settings = Settings(
        args.method,
        args.max_parts,
        args.detail,
        proposals=not args.no_proposals,
        weights=args.weights,
        device=args.device,
        refine=not args.no_refine,
        parts=args.parts,
    )
    if args.json:
        args.json.parent.mkdir(parents=True, exist_ok=True)
    report = _tables(args, settings) if args.compare is None else _comparison(args, settings)
    if args.json:
        report = {"format": FORMAT, "version": VERSION, "data": args.data, **report}
        write_whole(args.json, json.dumps(report, indent=1).encode())
    return 1 if report["failed"] else 0


def _tables(args: argparse.Namespace, settings: Settings) -> dict[str, Any]:
    pipeline.warm_up(settings)  # wrong weights are refused now, and not for each shape
    categories: dict[str, list[Scores]] = defaultdict(list)
    shapes: list[dict[str, Any]] = []
    failed: list[str] = []
    for cloud in _thinned(_clouds(args), args.every):
        with _noting_failure(cloud.name, failed):
            scores = score(cloud, settings, emd=not args.no_emd)
            categories[cloud.category].append(scores)
            shapes.append({"name": cloud.name, "category": cloud.category, **means([scores])})
    print(markdown(dict(sorted(categories.items()))))
    return {
        "settings": asdict(settings),
        "means": {category: means(scores) for category, scores in categories.items()},
        "shapes": shapes,
        "failed": failed,
    }


def _comparison(args: argparse.Namespace, settings: Settings) -> dict[str, Any]:
    if settings != Settings(max_parts=PAPER_PARTS, device=args.device):
        raise AissrError("--compare fixes each method's settings. Name weights files after it")
    rows, clouds = comparison.rows(args.compare, args.device), _clouds(args)
    if not args.categories:
        clouds = [cloud for cloud in clouds if comparison.is_chair(cloud.category)] or clouds
    figures: dict[str, dict[str, dict[str, float]]] = defaultdict(dict)
    failed: list[str] = []
    for name, own in rows.items():
        tallies: dict[str, comparison.Tally] = defaultdict(comparison.Tally)
        for cloud in _thinned(clouds, args.every):
            with _noting_failure(f"{cloud.name} ({name})", failed):
                tallies[cloud.category].add(cloud, own)
        for category, tally in sorted(tallies.items()):
            if tally.parts:
                figures[category][name] = tally.figures()
    print(comparison.markdown(figures))
    used = {name: asdict(own) for name, own in rows.items()}
    return {"settings": used, "comparison": figures, "failed": failed}


def _clouds(args: argparse.Namespace) -> Sequence[Cloud]:
    return sources.load(args.data, "test", sources.Reading.from_arguments(args))


@contextmanager
def _noting_failure(name: str, failed: list[str]) -> Iterator[None]:
    try:
        yield
    except AissrError as error:
        log.warning(f"{name} failed, and is not in the tables: {error}")
        failed.append(name)


def _thinned(clouds: Sequence[Cloud], every: int) -> Iterator[Cloud]:
    seen: Counter[str] = Counter()
    for cloud in tqdm(clouds, leave=False, unit="shape", disable=None):
        if seen[cloud.category] % every == 0:
            yield cloud
        seen[cloud.category] += 1
