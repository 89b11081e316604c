"""Tell a whole output from a cut one. On a full disk, Blender's exporters report no error."""

import struct
from collections.abc import Callable

from ...engine.errors import AissrError

CUT = "Blender could write only part of the {} file: make room in the temporary folder (TMPDIR)"


def _whole_usd(content: bytes) -> bool:
    """The header points to a table of sections, which comes last."""
    (table,) = struct.unpack_from("<Q", content, 16)
    (sections,) = struct.unpack_from("<Q", content, table)
    return len(content) == table + 8 + 32 * sections


# By extension. OBJ has no end mark, so its exporter counts what it finds in the file.
_WHOLE: dict[str, Callable[[bytes], bool]] = {
    "blend": lambda content: content.endswith(b"\xb1\xea\x92\x8f"),  # zstd's seek table
    "fbx": lambda content: content.endswith(b"\x75\x8f\x29\x0b"),
    "glb": lambda content: struct.unpack_from("<I", content, 8) == (len(content),),
    "png": lambda content: content.endswith(b"IEND\xae\x42\x60\x82"),
    "usd": _whole_usd,
}


def check_whole(suffix: str, content: bytes) -> None:
    extension = suffix.rpartition(".")[2]
    try:
        whole = _WHOLE.get(extension, bool)(content)
    except (struct.error, OverflowError):
        whole = False
    if not whole:
        raise AissrError(CUT.format(suffix))
