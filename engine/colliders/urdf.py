"""Bodies as URDF, with an OBJ file for each distinct hull."""

import zlib
from collections.abc import Container
from itertools import count
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from ..errors import AissrError
from .bodies import Body, Convex, distinct
from .markup import document, numbers, plain

NATIVE = ("box", "sphere", "cylinder")  # URDF has no capsule
MESHES = ".urdf.meshes"  # the suffix of their folder


def urdf(name: str, bodies: list[Body], taken: Container[str] = ()) -> dict[str, bytes]:
    """The files by what follows `name`, which for no mesh is one of `taken`.

    Each body is a link, and is fixed to the first.
    """
    hulls = (convex for convex in distinct(bodies) if convex.shape not in NATIVE)
    files = (f"{MESHES}/hull_{index}.obj" for index in count())
    meshes = dict(zip(hulls, (file for file in files if file not in taken), strict=False))
    if meshes and plain(name) != name:
        raise AissrError("URDF cannot refer to a folder with this name's characters: rename it")
    root = Element("robot", name=plain(name))
    # Without these, MuJoCo looks for the meshes beside the file, and melts the link into the world.
    SubElement(SubElement(root, "mujoco"), "compiler", strippath="false", fusestatic="false")
    links = [plain(body.name) + "_" * (body.name == "world") for body in bodies]
    for body, title in zip(bodies, links, strict=True):
        link = SubElement(root, "link", name=title)
        _add_inertial(link, body)
        for role in ("visual", "collision"):
            for convex, matrix in body.colliders:
                element = SubElement(link, role)
                pose = {"xyz": numbers(matrix[:3, 3]), "rpy": numbers(_roll_pitch_yaw(matrix))}
                SubElement(element, "origin", pose)
                file = f"./{name}{meshes[convex]}" if convex in meshes else ""
                SubElement(SubElement(element, "geometry"), *_geometry(convex, file))
    for title in links[1:]:
        joint = SubElement(root, "joint", name=f"{title}_joint", type="fixed")
        SubElement(joint, "parent", link=links[0])
        SubElement(joint, "child", link=title)
    return {".urdf": document(root), **{file: _obj(convex) for convex, file in meshes.items()}}


def _geometry(convex: Convex, file: str) -> tuple[str, dict[str, str]]:
    if file:
        return "mesh", {"filename": file}
    if convex.shape == "box":
        return "box", {"size": numbers(2 * convex.size)}
    length = {"length": numbers(2 * convex.size[2])} if convex.shape == "cylinder" else {}
    return convex.shape, {"radius": numbers(convex.size[0]), **length}


def _add_inertial(link: Element, body: Body) -> None:
    mass, centre, tensor = body.inertia()
    inertial = SubElement(link, "inertial")
    SubElement(inertial, "origin", xyz=numbers(centre))
    SubElement(inertial, "mass", value=numbers(mass))
    upper = zip(("ixx", "ixy", "ixz", "iyy", "iyz", "izz"), tensor[np.triu_indices(3)], strict=True)
    SubElement(inertial, "inertia", {name: numbers(value) for name, value in upper})


def _roll_pitch_yaw(matrix: np.ndarray) -> np.ndarray:
    """Turns about the fixed X, Y and Z axes, in that order, in radians."""
    yaw = np.arctan2(matrix[1, 0], matrix[0, 0])
    cos, sin = np.cos(yaw), np.sin(yaw)
    x, y = np.array([(cos, sin), (-sin, cos)]) @ matrix[:2, :3]  # the rows with the yaw undone
    return np.array([np.arctan2(-y[2], y[1]), np.arctan2(-matrix[2, 0], x[0]), yaw])


def _obj(convex: Convex) -> bytes:
    rows = [f"v {numbers(vertex)}\n" for vertex in convex.vertices]
    rows += [f"f {numbers(face + 1)}\n" for face in convex.triangles]
    return _signed("".join(rows).encode())


def _signed(content: bytes) -> bytes:
    """Behind a comment by which a later export knows that the file is its own and unedited."""
    return f"# AISSR {zlib.crc32(content):08x}\n".encode() + content


def foreign_meshes(folder: Path, name: str) -> set[str]:
    """For `taken`: what lies among `name`'s meshes, and is not as an export wrote it."""
    files = (folder / (name + MESHES)).glob("*")
    hulls = (file for file in files if file.name.lower().startswith("hull_"))
    return {f"{MESHES}/{file.name.lower()}" for file in hulls if not _is_signed(file)}


def _is_signed(file: Path) -> bool:
    try:
        content = file.read_bytes()
    except OSError:
        return False
    return not file.is_symlink() and content == _signed(content.partition(b"\n")[2])
