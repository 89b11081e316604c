"""The result: kinds, the parts that place them, the segmentations and the fit. Also its JSON."""

import json
from dataclasses import MISSING, asdict, dataclass, field, fields, replace
from typing import Any

import numpy as np

from .errors import AissrError
from .geometry import GEOMETRY_TYPES, Geometry, Mesh, numbers

FORMAT = "aissr-abstraction"
VERSION = 1


def _no_labels() -> np.ndarray:
    return np.zeros(0, dtype=np.int32)


@dataclass(frozen=True, eq=False)
class Part:
    kind: int  # an index into the abstraction's kinds
    matrix: np.ndarray  # (4, 4) rigid pose; a mirror twin's has determinant -1
    semantic: int = 0  # the semantic class

    @property
    def mirrored(self) -> bool:
        return bool(np.linalg.det(self.matrix) < 0)


@dataclass(frozen=True, eq=False)
class Abstraction:
    """Everything is in the input's own coordinates."""

    kinds: list[Geometry]
    parts: list[Part]
    fit: float  # F-score of the outer surfaces at 1 % of the diagonal: 1 is best
    # One for each input face, or for each point of a cloud: a part's index, and a class.
    instance_labels: np.ndarray = field(default_factory=_no_labels)
    semantic_labels: np.ndarray = field(default_factory=_no_labels)
    notes: tuple[str, ...] = ()  # for the user: what of the input was left out, or is in doubt

    def meshes(self) -> list[Mesh]:
        """Each part's mesh in place, facing outward."""
        local = [kind.mesh() for kind in self.kinds]
        placed = []
        for part in self.parts:
            vertices, faces = local[part.kind]
            vertices = vertices @ part.matrix[:3, :3].T + part.matrix[:3, 3]
            placed.append((vertices, faces[:, ::-1] if part.mirrored else faces))
        return placed

    def unlinked(self) -> "Abstraction":
        """The same parts, each a kind of its own."""
        kinds = [self.kinds[part.kind] for part in self.parts]
        parts = [replace(part, kind=i) for i, part in enumerate(self.parts)]
        return replace(self, kinds=kinds, parts=parts)

    def to_json(self, labels: bool = True) -> str:
        data = {
            "format": FORMAT,
            "version": VERSION,
            "fit": self.fit,
            "kinds": [{"type": kind.type, **asdict(kind)} for kind in self.kinds],
            "parts": [{**asdict(part), "matrix": part.matrix.tolist()} for part in self.parts],
            "instance_labels": self.instance_labels.tolist() if labels else [],
            "semantic_labels": self.semantic_labels.tolist() if labels else [],
            **({"notes": self.notes} if self.notes else {}),
        }
        return json.dumps(data, separators=(",", ":"), allow_nan=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Abstraction":
        try:
            data = json.loads(text)
            if not isinstance(data, dict) or data.get("format") != FORMAT:
                raise ValueError(f'it has no "format": "{FORMAT}"')
            if _number("version", data["version"]) > VERSION:
                raise ValueError(f"its version, {data['version']}, needs a newer AISSR")
            if not 0 <= (fit := _number("fit", data["fit"])) <= 1:
                raise ValueError(f"fit must be from 0 to 1, not {fit:g}")
            kinds = [_read_kind(kind) for kind in _items(data, "kinds", dict)]
            return cls(
                kinds,
                [_read_part(part, len(kinds)) for part in _items(data, "parts", dict)],
                fit,
                numbers("instance_labels", data["instance_labels"], whole=True).ravel(),
                numbers("semantic_labels", data["semantic_labels"], whole=True).ravel(),
                tuple(_items(data, "notes", str)) if "notes" in data else (),
            )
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


def _read_kind(data: dict[str, Any]) -> Geometry:
    if not (geometry := GEOMETRY_TYPES.get(str(data["type"]))):
        raise ValueError(f"a type must be one of {', '.join(GEOMETRY_TYPES)}: {data['type']!r:.60}")
    names = [f.name for f in fields(geometry) if f.name in data or f.default is MISSING]
    if unknown := sorted(data.keys() - {"type", *names}):
        raise ValueError(f"a {geometry.type} has no field {unknown[0]!r:.60}")
    return geometry(**{name: _frozen(data[name]) for name in names})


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
