"""The default method gives the parts that a modeller would have made."""

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import aissr

from ..modelled import MODELLED, REPEATS, mesh_of


def posed(points):
    return Rotation.from_rotvec((0.4, -1.1, 0.7)).apply(points) * 37 + 5


@pytest.mark.parametrize("form", ["mesh", "cloud"])
@pytest.mark.parametrize("name", MODELLED)
def test_spun_extruded_and_swept_shapes_in_any_pose(name, form):
    make, parts, types = MODELLED[name]
    mesh = mesh_of(make)
    if form == "mesh":
        result = aissr.abstract(posed(mesh.vertices), mesh.faces)
    else:
        result = aissr.abstract(posed(trimesh.sample.sample_surface(mesh, 10_000, seed=0)[0]))
    assert len(result.parts) == parts
    assert not types or sorted(kind.type for kind in result.kinds) == types
    assert result.fit >= 0.98


@pytest.mark.parametrize("name", REPEATS)
def test_welded_repeats_are_twins_and_not_one_outline(name):
    make, parts, kinds = REPEATS[name]
    mesh = mesh_of(make)
    result = aissr.abstract(
        mesh.vertices, mesh.faces[np.random.default_rng(0).permutation(len(mesh.faces))]
    )
    assert (len(result.parts), len(result.kinds)) == (parts, kinds)
    assert result.fit >= 0.98
