"""What became of each file: report.json, the one-line summary and the page of pictures."""

import json
import os
from collections import Counter
from dataclasses import asdict, dataclass, field
from html import escape
from typing import Any
from urllib.parse import quote

from ...engine.settings import is_poor
from ..formats import PICTURE

VERSION = 1
STATUSES = ("done", "skipped", "failed")

PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="script-src 'none'">
<title>AISSR results</title>
<style>
body {{ font: 15px system-ui, sans-serif; margin: 1.5rem; background: #232323; color: #e6e6e6 }}
main {{ display: grid; gap: 1rem; grid-template-columns: repeat(auto-fill, minmax(20rem, 1fr)) }}
figure {{ margin: 0 }}
img {{ width: 100%; aspect-ratio: 2; border-radius: 4px }}
li, figcaption {{ overflow-wrap: anywhere }}
small {{ display: block; color: #aaa }}
</style>
<h1>AISSR results</h1>
<p>{summary}. The worst is first. Each source is on the left of its parts.</p>
<ul>
{failures}
</ul>
<main>
{figures}
</main>
</html>
"""


@dataclass(frozen=True)
class Entry:
    input: str
    status: str
    message: str = ""
    parts: int | None = None
    kinds: int | None = None
    fit: float | None = None
    flaws: list[dict[str, Any]] | None = None  # None also where version 0.1 made the outputs
    worst_flaw: float | None = None
    seconds: float = 0.0
    outputs: list[str] = field(default_factory=list)  # relative to the output folder


def report(entries: list[Entry]) -> bytes:
    files = [asdict(entry) for entry in entries]
    return json.dumps({"version": VERSION, "files": files}, indent=1).encode() + b"\n"


def summary(entries: list[Entry]) -> str:
    counts = Counter(entry.status for entry in entries)
    return ", ".join(f"{counts[status]} {status}" for status in STATUSES)


def page(entries: list[Entry]) -> bytes:
    failures = [
        f"<li><b>{escape(entry.input)}</b> failed: {escape(entry.message)}</li>"
        for entry in entries
        if entry.status == "failed"
    ]
    figures = [
        _figure(entry, picture)
        for entry in sorted(entries, key=_rank)
        for picture in entry.outputs
        if picture.endswith(PICTURE)
    ]
    text = PAGE.format(
        summary=summary(entries), failures="\n".join(failures), figures="\n".join(figures)
    )
    return text.encode(errors="replace")


def _rank(entry: Entry) -> tuple[bool, float, float]:
    """The poor come first, and within each group the largest flaw, and then the least fit."""
    fit, worst = entry.fit or 0, entry.worst_flaw or 0
    return not is_poor(fit, worst), -worst, fit


def _figure(entry: Entry, picture: str) -> str:
    sorts = Counter(flaw["sort"] for flaw in entry.flaws or ())
    flaws = ", ".join(f"{count} {sort}" for sort, count in sorts.items())
    link = quote(os.fsencode(picture))
    return (
        f'<figure><a href="./{link}"><img src="./{link}" alt="Source and parts" loading="lazy"></a>'
        f"<figcaption><b>{escape(entry.input)}</b>"
        f"<small>fit {entry.fit:.3f}, {entry.parts} parts of {entry.kinds} kinds</small>"
        f"<small>{escape(flaws and f'flaws: {flaws}')}</small>"
        f"<small>{escape(entry.message)}</small></figcaption></figure>"
    )
