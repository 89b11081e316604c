"""Bodies as a MuJoCo model: one file, with each body free to move and each hull stored once."""

from xml.etree.ElementTree import Element, SubElement

from .bodies import DENSITY, Body, Convex, distinct
from .markup import document, numbers, plain


def mjcf(name: str, bodies: list[Body]) -> bytes:
    """It has no floor and sets no options, so that a scene can include it."""
    root = Element("mujoco", model=plain(name))
    assets, world = SubElement(root, "asset"), SubElement(root, "worldbody")
    hulls = (convex for convex in distinct(bodies) if convex.shape == "hull")
    meshes = {convex: f"{plain(name)}_hull_{index}" for index, convex in enumerate(hulls)}
    for convex, mesh in meshes.items():
        data = {"vertex": numbers(convex.vertices), "face": numbers(convex.triangles)}
        SubElement(assets, "mesh", {"name": mesh, **data})
    for body in bodies:
        title = plain(body.name) + "_" * (body.name == "world")  # which is MuJoCo's own
        element = SubElement(world, "body", name=title)
        SubElement(element, "freejoint")
        for index, (convex, matrix) in enumerate(body.colliders):
            form = {"type": "mesh", "mesh": meshes[convex]} if convex in meshes else _native(convex)
            pose = {"pos": numbers(matrix[:3, 3]), "xyaxes": numbers(matrix[:3, :2].T)}
            attributes = {"name": f"{title}_{index}", **form, **pose, "density": str(DENSITY)}
            SubElement(element, "geom", attributes)
    return document(root)


def _native(convex: Convex) -> dict[str, str]:
    radius, _, half = convex.size
    sizes = {"sphere": [radius], "capsule": [radius, half - radius], "cylinder": [radius, half]}
    return {"type": convex.shape, "size": numbers(sizes.get(convex.shape, convex.size))}
