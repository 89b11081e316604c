"""What MJCF and URDF have in common."""

import re
from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike

_NOT_IN_XML = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")


def plain(name: str) -> str:
    """With an underscore for each character that XML cannot hold."""
    return _NOT_IN_XML.sub("_", name)


def numbers(values: ArrayLike) -> str:
    return " ".join(f"{value + 0:.9g}" for value in np.ravel(values).tolist())


def document(root: ElementTree.Element) -> bytes:
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True)) + b"\n"
