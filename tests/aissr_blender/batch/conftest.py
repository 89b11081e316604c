from pathlib import Path

import numpy as np
import pytest

from aissr.aissr_blender.batch import steps
from aissr.aissr_blender.store import properties
from aissr.batch.converting.checks import check_file
from aissr.batch.converting.scenes import save_scene
from aissr.batch.converting.shapes import TO_Z_UP, load_shape
from aissr.batch.formats import ENGINE_INPUTS
from aissr.engine.formats.files import read_scene


@pytest.fixture
def registered():
    was_registered = properties.AISSR_Kind.is_registered
    properties.register()
    yield
    if not was_registered:
        properties.unregister()


@pytest.fixture
def read(tmp_path_factory):
    """Read a file as a batch does. Gives its finite triangles' corners, or its points."""
    folder = tmp_path_factory.mktemp("scratch")

    def read(path, up=None, each_object=False):
        check_file(path)
        read.found = {}
        if path.suffix.lower() not in ENGINE_INPUTS:
            read.found = steps.read(str(path), str(folder), up, each_object)
        if "shapes" not in read.found:  # as the engine does, whose torch Blender must not load
            objects, own_up = read_scene(path)
            turn = TO_Z_UP[up or own_up]
            read.found = save_scene(objects, turn, folder, each_object) | read.found
        vertices, triangles = load_shape(Path(read.found["shapes"][0]["file"]))
        corners = vertices[:, None] if triangles is None else vertices[triangles]
        return corners[np.isfinite(corners).all((1, 2))]

    return read
