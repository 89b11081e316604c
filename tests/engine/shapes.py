"""Meshes whose best abstraction is known."""

import numpy as np
import trimesh


def box(size, at=(0, 0, 0)):
    return trimesh.creation.box(size).apply_translation(at)


def rod(radius, height, at=(0, 0, 0)):
    return trimesh.creation.cylinder(radius, height, sections=48).apply_translation(at)


def table():
    legs = [box((0.07, 0.07, 0.7), (x, y, 0.35)) for x in (-0.52, 0.52) for y in (-0.32, 0.32)]
    return trimesh.util.concatenate([box((1.2, 0.8, 0.05), (0, 0, 0.725)), *legs])


def stool():
    angles = np.arange(5) * 2 * np.pi / 5
    legs = [rod(0.025, 0.6, (0.22 * np.cos(a), 0.22 * np.sin(a), 0.3)) for a in angles]
    return trimesh.util.concatenate([rod(0.3, 0.05, (0, 0, 0.625)), *legs])


def posts():
    return box((0.1, 0.1, 1), (0, 0, 0.5)) + box((0.1, 0.1, 0.8), (0.5, 0, 0.4))


# Each shape with its parts and kinds.
KNOWN = {
    "box": (box((1, 0.6, 0.4)), 1, 1),
    "ball": (trimesh.creation.icosphere(4), 1, 1),
    "cylinder": (rod(0.3, 1), 1, 1),
    "table": (table(), 5, 2),
    "stool": (stool(), 6, 2),
    "posts": (posts(), 2, 2),
}
