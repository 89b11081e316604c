"""`aissr evaluate`"""

import argparse
import json
import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from tqdm import tqdm

from ...engine import pipeline
from ...engine.errors import AissrError
from ...engine.network.weights import write_whole
from ...engine.settings import DEVICES, METHODS, Settings
from ..arguments import at_least
from ..data import sources
from ..data.cloud import Cloud
from .scoring import Scores, score
from .tables import markdown, means

log = logging.getLogger(__name__)
FORMAT = "aissr-evaluation"
VERSION = 1


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "aissr evaluate",
        description="Print the AISSR paper's Tables III to V for a method, on the test split.",
    )
    add = parser.add_argument
    add("data", metavar="DATA", help=sources.HELP)
    add("--method", choices=METHODS, default=Settings.method, help="default: %(default)s")
    add("--weights", help="a file from `aissr train` (default: the shipped one)")
    add("--max-parts", type=int, default=16, help="default: %(default)s, the paper's M")
    add("--detail", type=float, default=Settings.detail, help="default: %(default)s")
    add("--device", choices=DEVICES, default=Settings.device)
    add("--every", type=at_least(1), default=1, metavar="N", help="take each category's every Nth")
    add("--no-emd", action="store_true", help="leave out the slow earth mover's distance")
    add("--json", type=Path, metavar="FILE", help="also write each shape's scores")
    sources.add_arguments(parser)
    return parser


def main(argv: list[str]) -> int:
    args = parser().parse_args(argv)
    settings = Settings(
        args.method, args.max_parts, args.detail, weights=args.weights, device=args.device
    )
    pipeline.warm_up(settings)  # wrong weights are refused now, and not for each shape
    if args.json:
        args.json.parent.mkdir(parents=True, exist_ok=True)
    clouds = sources.load(args.data, "test", sources.Reading.from_arguments(args))

    categories: dict[str, list[Scores]] = defaultdict(list)
    shapes, failed = [], []
    for cloud in _thinned(clouds, args.every):
        try:
            scores = score(cloud, settings, emd=not args.no_emd)
        except AissrError as error:
            log.warning(f"{cloud.name} failed, and is not in the tables: {error}")
            failed.append(cloud.name)
            continue
        categories[cloud.category].append(scores)
        shapes.append({"name": cloud.name, "category": cloud.category, **means([scores])})

    print(markdown(dict(sorted(categories.items()))))
    if args.json:
        report = {
            "format": FORMAT,
            "version": VERSION,
            "data": args.data,
            "settings": asdict(settings),
            "means": {category: means(scores) for category, scores in categories.items()},
            "shapes": shapes,
            "failed": failed,
        }
        write_whole(args.json, json.dumps(report, indent=1).encode())
    return 1 if failed else 0


def _thinned(clouds: Sequence[Cloud], every: int) -> Iterator[Cloud]:
    seen: Counter[str] = Counter()
    for cloud in tqdm(clouds, leave=False, unit="shape", disable=None):
        if seen[cloud.category] % every == 0:
            yield cloud
        seen[cloud.category] += 1
