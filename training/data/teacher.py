"""The refined method as a teacher: its parts for a cloud, found once and then kept as a file."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from joblib import Parallel, delayed
from tqdm import tqdm

from ...engine import pipeline
from ...engine.errors import AissrError
from ...engine.methods.weights import write_whole
from ...engine.result.abstraction import Abstraction
from ...engine.settings import Settings
from .cloud import Cloud
from .procedural import ENDLESS, Generated
from .sources import Reading

log = logging.getLogger(__name__)
VERSION = 2  # part of each file's key: raise it when the refined method's results change much


def with_known_parts(
    source: Sequence[Cloud], counts: dict[str, int], most_parts: int, reading: Reading
) -> Sequence[Cloud]:
    """Clouds with known parts. Generated ones have their own, and the others are refined."""
    if isinstance(source, Generated):  # it costs as much to make a shape as to learn from it
        return source if len(source) == ENDLESS else [*_shown(source, len(source), "Generating")]
    if unknown := counts.keys() - {"", *(cloud.category for cloud in source)}:
        raise AissrError(f"--teach names {min(unknown)}, which is not a category of the data")
    if found := taught(chosen(source, counts), most_parts, reading.cache, reading.workers):
        return found
    raise AissrError("no shape is left to learn from")


def chosen(clouds: Sequence[Cloud], counts: dict[str, int]) -> list[Cloud]:
    """Up to so many of each category, the same on any machine. `counts[""]` is for the rest."""
    seen: Counter[str] = Counter()
    kept = []
    for cloud in sorted(clouds, key=lambda cloud: _digest(cloud.points.tobytes())):
        seen[cloud.category] += 1
        if seen[cloud.category] <= counts.get(cloud.category, counts.get("", len(clouds))):
            kept.append(cloud)
    return kept


def taught(clouds: Sequence[Cloud], most_parts: int, folder: Path, workers: int) -> list[Cloud]:
    """The clouds with their parts. One on which the method fails is reported and left out."""
    folder.mkdir(parents=True, exist_ok=True)
    jobs = (delayed(_parts)(cloud, most_parts, folder) for cloud in clouds)
    results = Parallel(max(workers, 1), return_as="generator")(jobs)
    found = []
    for cloud, result in zip(clouds, _shown(results, len(clouds), "Refining"), strict=True):
        if isinstance(result, str):
            log.warning(f"Left out {cloud.name}: {result}")
        else:
            found.append(replace(cloud, parts=result))
    return found


def _shown(shapes: Iterable, count: int, doing: str) -> Iterable:
    return tqdm(shapes, doing, count, leave=False, unit="shape", disable=None)


def _parts(cloud: Cloud, most_parts: int, folder: Path) -> Abstraction | str:
    kept = folder / f"{_digest(cloud.points.tobytes() + bytes([VERSION, most_parts]))}.json"
    with suppress(OSError, AissrError):
        return Abstraction.from_json(kept.read_bytes())
    # The network predicts superquadrics. Without its proposals, no weights depend on earlier ones.
    settings = Settings(max_parts=most_parts, proposals=False, shapes=("superquadric",))
    try:
        result = pipeline.run(cloud.points, None, settings)
    except AissrError as error:
        return str(error)
    write_whole(kept, result.to_json().encode())
    return result


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
