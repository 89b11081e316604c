"""Read a JSON file of parts, unless building them would hang Blender or take its memory."""

from collections import Counter
from pathlib import Path

from ...engine.errors import AissrError
from ...engine.prepare.source import check_count
from ...engine.result import json_format
from ...engine.result.abstraction import Abstraction

MAX_BYTES = 100_000_000  # most of it labels
MAX_PARTS = 1024
MAX_FACES = 2_000_000


def read_json(path: Path) -> Abstraction:
    try:
        check_count(path.stat().st_size, "bytes", MAX_BYTES)
        abstraction = Abstraction(**json_format.read(path.read_bytes(), MAX_PARTS))
    except OSError as error:
        raise AissrError(f"cannot read {path}: {error.strerror}") from error
    twins, faces = Counter(part.kind for part in abstraction.parts), 0
    for index, kind in enumerate(abstraction.kinds):
        faces += len(kind.grid()[1]) * max(twins[index], 1)
        check_count(faces, "faces", MAX_FACES)
    return abstraction
