"""Render a source beside its parts. Cycles on the CPU needs no display and no graphics driver."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Mesh, Object
from mathutils import Vector

from ..read.merging import triangle_mesh
from ..read.reading import Shape
from ..store.arrays import read, scaling, to_blender, transformed, translation
from ..store.palette import new_material
from ..store.properties import mesh_of

HEIGHT = 400  # pixels; the picture is twice as wide
SAMPLES = 16
TOWARD_CAMERA = (0.62, -1.0, 0.55)
TOWARD_SUN = (-0.05, -0.45, 1.0)
MOST_DOTS = 20_000
OCTAHEDRON = np.array([(x, y, z) for x in (0, 3) for y in (1, 4) for z in (2, 5)])


def render(source: Shape, parts: Collection, path: Path) -> None:
    """The scene must hold only the parts, with no root, and is of no use afterwards."""
    vertices, triangles = _drawable(*source)
    view = _facing(TOWARD_CAMERA).T
    placed = [
        transformed(np.array(part.matrix_basis), read(mesh_of(part).vertices, "co", 3))
        for part in parts.objects
    ]
    seen = transformed(view, np.concatenate([vertices, *placed]))
    low, high = seen.min(0), seen.max(0)
    # Both fit a unit square that faces the camera, whatever the file's units and origin.
    scale = 0.88 / max((high - low)[:2].max(), (high - low)[2] / 100)
    frame = scaling(scale) @ translation(-(low + high) / 2) @ view
    left, right = (view.T @ translation(np.array([x, 0, 0])) @ frame for x in (-0.5, 0.5))
    for part in parts.objects:
        part.matrix_basis = to_blender(right @ np.array(part.matrix_basis))
    _add(_grey_mesh(transformed(left, vertices), triangles), np.eye(4))

    scene: Any = bpy.context.scene  # the type stubs do not know Cycles
    camera = bpy.data.cameras.new("Camera")
    camera.type, camera.ortho_scale, camera.clip_end = "ORTHO", 2, 200
    scene.camera = _add(camera, view.T @ translation(np.array([0, 0, 50])))
    _light(scene)
    scene.render.engine = "CYCLES"
    scene.cycles.samples, scene.cycles.max_bounces = SAMPLES, 0
    scene.cycles.use_denoising = False  # not every build has a denoiser
    scene.cycles.use_light_tree = False
    scene.view_settings.view_transform = "Standard"
    scene.render.resolution_x, scene.render.resolution_y = 2 * HEIGHT, HEIGHT
    scene.render.image_settings.color_mode = "RGB"
    scene.render.dither_intensity = 0
    bpy.ops.render.render()
    bpy.data.images["Render Result"].save_render(str(path))


def _drawable(vertices: np.ndarray, triangles: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Only finite vertices that a face uses. A cloud's points become small octahedra."""
    finite = np.isfinite(vertices).all(1)
    if triangles is not None:
        triangles = triangles[finite[triangles].all(1)]
        used = np.zeros(len(vertices), dtype=bool)
        used[triangles] = True
        return vertices[used], (np.cumsum(used, dtype=np.int32) - 1)[triangles]
    points = np.random.default_rng(0).permutation(vertices[finite])[:MOST_DOTS]
    radius = 0.35 * np.linalg.norm(np.ptp(points, axis=0)) / np.sqrt(len(points) + 1000)
    corners = points[:, None] + radius * np.concatenate([np.eye(3), -np.eye(3)])
    faces = OCTAHEDRON + 6 * np.arange(len(points))[:, None, None]
    return corners.reshape(-1, 3), faces.reshape(-1, 3)


def _grey_mesh(vertices: np.ndarray, triangles: np.ndarray) -> Mesh:
    mesh = triangle_mesh("Source", vertices, triangles)
    material = new_material("Source", 0)
    _node(material, "BSDF_PRINCIPLED").inputs["Base Color"].default_value = (0.55, 0.55, 0.55, 1)
    mesh.materials.append(material)
    return mesh


def _light(scene: Any) -> None:
    """Suns alone, since they leave little noise. The one at the camera fills every shadow."""
    for direction, energy in ((TOWARD_SUN, 2.2), (TOWARD_CAMERA, 1.3)):
        sun: Any = bpy.data.lights.new("Sun", "SUN")
        sun.energy = energy
        _add(sun, _facing(direction))
    scene.world = bpy.data.worlds.new("World")
    if scene.world.node_tree is None:  # before Blender 5
        scene.world.use_nodes = True
    scene.world.cycles.sampling_method = "NONE"
    _node(scene.world, "BACKGROUND").inputs["Color"].default_value = (0.04, 0.04, 0.045, 1)


def _node(owner: Any, kind: str) -> Any:
    return next(node for node in owner.node_tree.nodes if node.type == kind)


def _facing(direction: tuple[float, float, float]) -> np.ndarray:
    """The pose of a camera or a sun that looks back along the direction."""
    return np.array(Vector(direction).to_track_quat("Z", "Y").to_matrix().to_4x4())


def _add(data: Any, pose: np.ndarray) -> Object:
    obj = bpy.data.objects.new(data.name, data)
    obj.matrix_basis = to_blender(pose)
    scene = bpy.context.scene
    scene.collection.objects.link(obj)
    return obj
