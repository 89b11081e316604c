"""Bodies as URDF, with an OBJ file for each distinct hull."""

from xml.etree.ElementTree import Element, SubElement

import numpy as np

from ..errors import AissrError
from .bodies import Body, Convex, distinct
from .markup import document, numbers, plain

NATIVE = ("box", "sphere", "cylinder")  # URDF has no capsule
MESHES = ".urdf.meshes"  # the suffix of their folder


def urdf(name: str, bodies: list[Body]) -> dict[str, bytes]:
    """The files by what follows `name`. Each body is a link, and is fixed to the first."""
    hulls = (convex for convex in distinct(bodies) if convex.shape not in NATIVE)
    meshes = {convex: f"{MESHES}/hull_{index}.obj" for index, convex in enumerate(hulls)}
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
    return "".join(rows + [f"f {numbers(face + 1)}\n" for face in convex.triangles]).encode()
