"""A file's objects as the shapes that the engine fits, whichever reader found them."""

from pathlib import Path
from typing import Any

import numpy as np

from ...engine.errors import AissrError
from ...engine.prepare.outliers import without_outliers
from ...engine.prepare.pieces import NO_TRIANGLES, Piece, merge
from ...engine.prepare.source import MAX_POINTS, MAX_TRIANGLES, check_count
from .shapes import count_strays, load_shape, save_shape

Group = tuple[list[Piece], list[tuple[str | None, np.ndarray]]]  # a shape, and its copies


def save_scene(
    objects: dict[str | None, list[Piece]], turn: np.ndarray, folder: Path, each_object: bool
) -> dict[str, Any]:
    """Save the shapes, after `turn`. Each has copies: a name, and a rigid move to its place."""
    objects = {
        name: [piece._replace(matrix=turn @ piece.matrix) for piece in pieces]
        for name, pieces in objects.items()
        if any(len(piece.vertices) for piece in pieces)
    }
    if not (everything := [piece for pieces in objects.values() for piece in pieces]):
        raise AissrError("it has no visible faces or points")
    # Before instances are multiplied out, which could take all the memory.
    check_count(sum(len(piece.triangles) for piece in everything), "triangles", MAX_TRIANGLES)
    check_count(sum(len(piece.vertices) for piece in everything), "vertices", 3 * MAX_POINTS)
    shapes = []
    groups: list[Group] = _group(objects) if each_object else [(everything, [(None, np.eye(4))])]
    for index, (pieces, copies) in enumerate(groups):
        path = folder / f"shape{index}.npz"
        save_shape(path, *merge(pieces))
        shapes.append({"file": str(path), "copies": [(n, m.tolist()) for n, m in copies]})
    strays = sum(map(count_strays, {id(p.vertices): p.vertices for p in everything}.values()))
    return {"shapes": shapes, "strays": strays, "needs": [], "notes": []}


def load_pieces(shapes: list[dict[str, Any]], move: np.ndarray) -> list[tuple[str | None, Piece]]:
    """Each copy of the saved shapes after `move`, by name. Outliers go, as in the engine."""
    pieces = []
    for shape in shapes:
        vertices, triangles = load_shape(Path(shape["file"]))
        vertices = without_outliers(vertices, triangles)[0]
        arrays = vertices, NO_TRIANGLES if triangles is None else triangles
        pieces += [(name, Piece(move @ matrix, *arrays)) for name, matrix in shape["copies"]]
    return pieces


def _group(objects: dict[str | None, list[Piece]]) -> list[Group]:
    """Objects that show the same meshes, moved but not resized, are copies of one shape."""
    groups: dict[tuple[int, ...], list[Group]] = {}
    for name, pieces in objects.items():
        alike = groups.setdefault(tuple(id(piece.vertices) for piece in pieces), [])
        for first, copies in alike:
            if (move := _rigid_move(first, pieces)) is not None:
                copies.append((name, move))
                break
        else:
            alike.append((pieces, [(name, np.eye(4))]))
    return [group for alike in groups.values() for group in alike]


def _rigid_move(first: list[Piece], second: list[Piece]) -> np.ndarray | None:
    a, b = (np.array([piece.matrix for piece in pieces]) for pieces in (first, second))
    if not (np.isfinite(a).all() and np.isfinite(b).all()):
        return None
    move = np.eye(4)
    left, _, right = np.linalg.svd(b[0, :3, :3] @ a[0, :3, :3].T)
    move[:3, :3] = left @ right
    move[:3, 3] = b[0, :3, 3] - move[:3, :3] @ a[0, :3, 3]
    tolerance = 1e-5 * np.abs(np.concatenate([a, b])[:, :3]).max(axis=(0, 1))
    return move if (np.abs(move @ a - b)[:, :3] <= tolerance).all() else None
