"""The result: kinds, the parts that place them, the segmentations and the fit. Also its JSON."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from .errors import AissrError
from .geometry import GEOMETRY_TYPES, Geometry, Mesh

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
        }
        return json.dumps(data, separators=(",", ":"), allow_nan=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Abstraction":
        try:
            data = json.loads(text)
            if data["format"] != FORMAT:
                raise ValueError(f"its format is {data['format']!r}")
            if data["version"] > VERSION:
                raise ValueError(f"its version, {data['version']}, needs a newer AISSR")
            kinds = [_read_kind(**kind) for kind in data["kinds"]]
            return cls(
                kinds,
                [_read_part(len(kinds), **part) for part in data["parts"]],
                float(data["fit"]),
                np.array(data["instance_labels"], dtype=np.int32),
                np.array(data["semantic_labels"], dtype=np.int32),
            )
        except KeyError as error:
            raise AissrError(f"not an AISSR abstraction: {error} is missing or unknown") from error
        except (TypeError, ValueError) as error:
            raise AissrError(f"cannot read this as an AISSR abstraction: {error}") from error


def _read_kind(type: str, **fields: Any) -> Geometry:
    return GEOMETRY_TYPES[type](**{name: _frozen(value) for name, value in fields.items()})


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _read_part(kinds: int, kind: int, matrix: list[list[float]], semantic: int) -> Part:
    pose = np.array(matrix, dtype=float)
    if kind not in range(kinds):
        raise ValueError(f"a part is of kind {kind}, but there are {kinds} kinds")
    if pose.shape != (4, 4) or not np.isfinite(pose).all():
        raise ValueError("a part's matrix is not 4 by 4 finite numbers")
    return Part(int(kind), pose, int(semantic))
