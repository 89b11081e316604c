"""What a folder holds: ShapeNetPart, PartNet, or any meshes, such as ModelNet's or ShapeNet's."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from . import readers

log = logging.getLogger(__name__)
SPLITS = {"train": "train", "val": "train", "test": "test"}
BLENDER_ONLY = (".fbx", ".blend", ".usd", ".usda", ".usdc", ".usdz", ".abc")


@dataclass(frozen=True)
class Entry:
    """A shape that has not been read yet."""

    name: str
    category: str
    split: str | None  # "train", "test", or None where the data does not say
    up: str
    read: Callable[..., readers.Points]  # takes the count of points, and then the files
    files: tuple[Path, ...]


def entries(root: Path) -> list[Entry]:
    if (root / "synsetoffset2category.txt").is_file():
        return list(_shapenet_part(root))
    for folder in (root, root / "data_v0"):
        if any(folder.glob("*/point_sample")):
            return list(_partnet(folder, root / "train_val_test_split"))
    return list(_meshes(root))


def _shapenet_part(root: Path) -> Iterator[Entry]:
    splits = {
        item.partition("/")[2]: split
        for name, split in SPLITS.items()
        for item in _listed(root / "train_test_split" / f"shuffled_{name}_file_list.json")
    }
    for category, synset in np.loadtxt(root / "synsetoffset2category.txt", str, ndmin=2):
        folder = root / synset
        with_normals = [(path,) for path in folder.glob("*.txt")]
        without = [
            (path, folder / "points_label" / f"{path.stem}.seg")
            for path in folder.glob("points/*.pts")
        ]
        for files in sorted([*with_normals, *without]):
            name = f"{synset}/{files[0].stem}"
            yield Entry(name, category.lower(), splits.get(name), "y", readers.shapenet_part, files)


def _partnet(root: Path, lists: Path) -> Iterator[Entry]:
    splits = {
        item["anno_id"]: split
        for name, split in SPLITS.items()
        for path in lists.glob(f"*.{name}.json")
        for item in _listed(path)
    }
    for samples in sorted(root.glob("*/point_sample")):
        folder = samples.parent
        category = json.loads((folder / "meta.json").read_bytes())["model_cat"].lower()
        files = (
            samples / "pts-10000.txt",
            samples / "label-10000.txt",
            folder / "result.json",
            folder / "result_after_merging.json",
        )
        yield Entry(folder.name, category, splits.get(folder.name), "y", readers.partnet, files)


def _meshes(root: Path) -> Iterator[Entry]:
    """A folder named train, val or test gives the split, and the first other one the category."""
    unread: Counter[str] = Counter()
    for path in sorted(root.rglob("*")):
        relative, suffix = path.relative_to(root), path.suffix.lower()
        if any(part.startswith(".") for part in relative.parts) or not path.is_file():
            continue
        if suffix in BLENDER_ONLY:
            unread[suffix] += 1
        elif suffix in readers.UP:
            folders = relative.parts[:-1]
            split = next((SPLITS[name] for name in folders if name in SPLITS), None)
            category = next((name for name in folders if name not in SPLITS), root.resolve().name)
            up = readers.UP[suffix]
            yield Entry(relative.as_posix(), category, split, up, readers.mesh, (path,))
    for suffix, count in unread.items():
        log.warning(f"Passed over {count} {suffix} file(s) in {root}: export them as GLB or OBJ")


def _listed(path: Path) -> list:
    return json.loads(path.read_bytes()) if path.is_file() else []
