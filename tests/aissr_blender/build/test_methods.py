"""Cuboids and Neural Parts from the button, with the real worker."""

import bpy
import numpy as np
import pytest

from aissr.aissr_blender.edit.links import by_kind
from aissr.aissr_blender.store.results import parts_of

from ..scenes import bounds, results, table_mesh, volume

pytestmark = pytest.mark.usefixtures("addon")


def test_cuboids_are_eight_vertex_boxes_with_linked_legs():
    table = table_mesh()
    bpy.ops.aissr.abstract_selected(method="cuboids")
    parts = parts_of(results()[0])
    assert sorted(map(len, by_kind(parts).values())) == [1, 4]
    assert all(len(part.data.vertices) == 8 for part in parts)
    assert np.allclose(bounds(*parts), bounds(table), atol=0.02)


def test_neural_parts_are_closed_meshes_as_many_as_the_panel_asks_for():
    table_mesh()
    options = bpy.context.scene.aissr
    options.method, options.parts, options.refine = "neural-parts", 4, False
    bpy.ops.aissr.abstract_selected()
    parts = parts_of(results()[0])
    assert len(parts) == 4
    for part in parts:
        mesh = part.data
        assert mesh.aissr.type == "free-form" and volume(part) > 0
        assert len(mesh.loops) == 2 * len(mesh.edges)
