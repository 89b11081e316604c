"""Readable names that need no `.001`, which game engines mishandle."""

import re
from collections.abc import Container
from itertools import count

import bpy
from bpy.types import ID, Object

from .properties import stored, tags

Names = Container[str] | bpy.types.bpy_prop_collection

LONGEST_STEM = 36  # bytes: Blender 4 cuts names at 63
# Version 0.1 did not record the names that it gave. After a result's title, they went on like this.
_UNRECORDED = re.compile(
    r"(?:(.+)_(?:Piece|Arc|Post|Rod|Beam|Disc|Slab|Panel|Block|Ball|Cylinder|Part|Segments)"
    r"|Superquadric)\d*(?:_Flipped\d*)?(?:_\d+)?"
)


def give(block: ID, name: str) -> None:
    """Name an object, a mesh or a material so that `is_generated` knows it."""
    block.name = name
    tags(block).aissr_name = without_suffix(block.name)


def is_generated(block: ID) -> bool:
    """Whether its name is the add-on's, and not the user's."""
    name = without_suffix(block.name)
    if given := tags(block).aissr_name:
        return bool(name == given)
    match = _UNRECORDED.fullmatch(name)
    return bool(match and match[1] in (None, *(stored(c).title for c in bpy.data.collections)))


def name_part(part: Object) -> None:
    """Name a part after its kind, unless the user has named it."""
    if part.data and is_generated(part):
        give(part, numbered(part.data.name, bpy.data.objects))


def without_suffix(name: str) -> str:
    """Chair for Chair.001, as Blender calls a copy."""
    return re.sub(r"\.\d{3,}$", "", name)


def stem(name: str) -> str:
    """A source's name as the start of its parts' names."""
    short = name.replace(".", "_").encode()[:LONGEST_STEM].decode(errors="ignore")
    return short.rstrip("_ ") or "Shape"


def family(name: str) -> str:
    """Chair_Post for Chair_Post2 and for Chair_Post2.001."""
    return re.sub(r"\d*(\.\d+)?$", "", name, count=1) or "Part"


def unique(name: str, taken: Names) -> str:
    """The name itself, or the first of name2, name3 and so on that is not `in` taken."""
    taken = _names(taken)
    return next(n for i in count(1) if (n := f"{name}{i if i > 1 else ''}") not in taken)


def numbered(name: str, taken: Names) -> str:
    """The first free one of name_1, name_2 and so on."""
    taken = _names(taken)
    return next(n for i in count(1) if (n := f"{name}_{i}") not in taken)


def _names(taken: Names) -> Names:
    """Blender searches its collections from the start for each name."""
    return set(taken.keys()) if hasattr(taken, "keys") else taken
