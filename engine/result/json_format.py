"""An abstraction's fields as JSON, and back. docs/json-format.md describes it.

Version 1 has no relations, and so reads as a result whose relations are not known.
"""

import json
import math
from dataclasses import MISSING, asdict, fields
from typing import Any

import numpy as np

from ..errors import AissrError
from ..primitives import PART_TYPES
from ..primitives.base import Primitive
from ..primitives.sliders import numbers
from .flaws import SORTS, Flaw
from .part import Part
from .relations import Joint

FORMAT = "aissr-abstraction"
VERSION = 2


def write(
    kinds: list[Primitive],
    parts: list[Part],
    fit: float,
    instance_labels: np.ndarray,
    semantic_labels: np.ndarray,
    notes: tuple[str, ...],
    relations: list[Joint] | None,
    flaws: list[Flaw],
) -> str:
    data = {
        "format": FORMAT,
        "version": VERSION,
        "fit": fit,
        **({"flaws": [asdict(flaw) for flaw in flaws]} if flaws else {}),
        "kinds": [tagged(kind) for kind in kinds],
        "parts": [{**asdict(part), "matrix": part.matrix.tolist()} for part in parts],
        **({} if relations is None else {"relations": [tagged(each) for each in relations]}),
        "instance_labels": instance_labels.tolist(),
        "semantic_labels": semantic_labels.tolist(),
        **({"notes": notes} if notes else {}),
    }
    return json.dumps(data, separators=(",", ":"), allow_nan=False)


def tagged(item: Primitive | Joint) -> dict[str, Any]:
    return {"type": item.type, **vars(item)}


def read(text: str | bytes, most_parts: float = math.inf) -> dict[str, Any]:
    """The arguments of `write`."""
    try:
        data = json.loads(text)
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise ValueError(f'it has no "format": "{FORMAT}"')
        if _number("version", data["version"]) > VERSION:
            raise ValueError(f"its version, {data['version']}, needs a newer AISSR")
        if not 0 <= (fit := _number("fit", data["fit"])) <= 1:
            raise ValueError(f"fit must be from 0 to 1, not {fit:g}")
        for name in ("parts", "kinds"):
            if (count := len(_items(data, name, dict))) > most_parts:
                raise ValueError(f"its {count:,} {name} are over the limit of {most_parts:,}")
        kinds = [read_kind(kind) for kind in _items(data, "kinds", dict)]
        parts = [_read_part(part, len(kinds)) for part in _items(data, "parts", dict)]
        found: dict[str, Any] = {"kinds": kinds, "parts": parts, "fit": fit}
        for name in ("instance_labels", "semantic_labels"):
            found[name] = numbers(name, data[name], whole=True).ravel()
        if "notes" in data:
            found["notes"] = tuple(_items(data, "notes", str))
        if "relations" in data:
            found["relations"] = [
                _read_joint(each, len(parts)) for each in _items(data, "relations", dict)
            ]
        if "flaws" in data:
            found["flaws"] = [_read_flaw(each) for each in _items(data, "flaws", dict)]
        return found
    except KeyError as error:
        raise AissrError(f"not an AISSR abstraction: {error} is missing") from error
    except (RecursionError, ValueError) as error:
        raise AissrError(f"cannot read this as an AISSR abstraction: {error}") from error


def _number(name: str, value: object, whole: bool = False) -> Any:
    if (array := numbers(name, value, whole)).ndim:
        raise ValueError(f"{name} must be one number")
    return array.item()


def _items(data: dict[str, Any], name: str, kind: type) -> list[Any]:
    if not isinstance(data[name], list) or not all(isinstance(item, kind) for item in data[name]):
        raise ValueError(f"{name} must be a list of {'objects' if kind is dict else 'strings'}")
    return data[name]


def read_kind(data: dict[str, Any]) -> Primitive:
    if not (primitive := PART_TYPES.get(str(data["type"]))):
        raise ValueError(f"a type must be one of {', '.join(PART_TYPES)}: {data['type']!r:.60}")
    names = [f.name for f in fields(primitive) if f.name in data or f.default is MISSING]
    if unknown := sorted(data.keys() - {"type", *names}):
        raise ValueError(f"a {primitive.type} has no field {unknown[0]!r:.60}")
    return primitive(**{name: _frozen(data[name]) for name in names})


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _read_part(data: dict[str, Any], kinds: int) -> Part:
    kind, pose = _number("kind", data["kind"], whole=True), numbers("matrix", data["matrix"])
    if kind not in range(kinds):
        raise ValueError(f"a part is of kind {kind}, but there are {kinds} kinds")
    if pose.shape != (4, 4) or abs(pose[3] - (0, 0, 0, 1)).max() > 1e-6:
        raise ValueError("a part's matrix must be four rows of four, and the last 0, 0, 0, 1")
    if np.linalg.matrix_rank(pose[:3, :3]) < 3:
        raise ValueError("a part's matrix flattens it")
    return Part(kind, pose, _number("semantic", data["semantic"], whole=True))


def _read_flaw(data: dict[str, Any]) -> Flaw:
    if data["sort"] not in SORTS:
        raise ValueError(f"a flaw's sort must be one of {', '.join(SORTS)}: {data['sort']!r:.60}")
    position, size = numbers("position", data["position"]), _number("size", data["size"])
    if position.shape != (3,) or size < 0:
        raise ValueError("a flaw needs a position of three numbers, and a size of 0 or more")
    return Flaw(data["sort"], tuple(position.tolist()), size)


def _read_joint(data: dict[str, Any], parts: int) -> Joint:
    if data["type"] != Joint.type:
        raise ValueError(f"a relation's type must be {Joint.type}: {data['type']!r:.60}")
    pair, point = numbers("parts", data["parts"], whole=True), numbers("point", data["point"])
    if pair.shape != (2,) or point.shape != (3,) or len({*pair.tolist()} & {*range(parts)}) < 2:
        raise ValueError(f"a joint needs two of the {parts} parts, and a point of three numbers")
    return Joint(tuple(pair.tolist()), tuple(point.tolist()))
