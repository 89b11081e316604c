import numpy as np
import pytest
import trimesh

import aissr
from aissr.engine.methods.weights import MODELS

from ..shapes import box, table


@pytest.fixture(scope="module")
def space():
    return aissr.CuboidSpace(device="cpu")


def corners(result):
    return np.concatenate([vertices for vertices, _ in result.meshes()])


def test_a_table_in_any_pose_becomes_five_boxes_with_linked_legs():
    mesh = table().apply_transform(trimesh.transformations.euler_matrix(1, 2, 3)).apply_scale(30)
    result = aissr.abstract(mesh.vertices, mesh.faces, method="cuboids")
    assert [(len(v), len(f)) for v, f in result.meshes()] == [(8, 6)] * 5
    assert [kind.type for kind in result.kinds] == ["box", "box"]
    top = max(result.kinds, key=lambda kind: np.prod(kind.size))
    assert sorted(top.size) == pytest.approx([0.75, 12, 18], rel=0.05)
    assert result.fit > 0.98


def test_the_network_alone_gives_unlinked_boxes_among_their_points():
    cloud = trimesh.sample.sample_surface(table(), 1000, seed=0)[0] + 50
    result = aissr.abstract(cloud, method="cuboids", refine=False)
    assert [kind.type for kind in result.kinds] == ["box"] * len(result.parts)
    centres = np.array([part.matrix[:3, 3] for part in result.parts])
    assert np.linalg.norm(cloud - centres[result.instance_labels], axis=1).mean() < 0.25
    capped = aissr.abstract(cloud, method="cuboids", refine=False, max_parts=4)
    assert len(capped.parts) == 4 and set(capped.instance_labels) == {0, 1, 2, 3}


def test_a_code_keeps_a_shapes_proportions(space):
    for size in ((1, 0.3, 0.3), (0.3, 0.3, 1)):
        mesh = box(size)
        extent = np.ptp(corners(space.decode(space.encode(mesh.vertices, mesh.faces))), axis=0)
        assert extent[np.argmax(size)] > 1.5 * np.median(extent)


def test_interpolation_runs_from_one_shape_to_the_other(space):
    a, b = (space.encode(mesh.vertices, mesh.faces) for mesh in (table(), box((0.2, 0.2, 1))))
    shapes = [shape.to_json() for shape in space.interpolate(a, b, 4)]
    assert shapes[0] == space.decode(a).to_json() and shapes[-1] == space.decode(b).to_json()
    assert len(set(shapes)) == 4


def test_samples_differ_and_follow_the_seed(space):
    shapes = space.sample(3, seed=1)
    assert len({shape.to_json() for shape in shapes}) == 3
    assert space.sample(1, seed=1)[0].to_json() == shapes[0].to_json()
    assert all(0.3 < np.linalg.norm(np.ptp(corners(shape), axis=0)) < 2 for shape in shapes)


def test_bad_codes_and_counts_are_refused(space):
    for code in ([1, 2], "chair", np.full(space.dimensions, np.nan)):
        with pytest.raises(aissr.AissrError, match=f"a code is {space.dimensions} numbers"):
            space.decode(code)
    with pytest.raises(aissr.AissrError, match="count must be"):
        space.sample(0)


@pytest.mark.parametrize(
    ("method", "own"), [("cuboids", "network"), ("refined", "cuboids"), ("neural-parts", "cuboids")]
)
def test_another_methods_weights_are_refused_by_name(method, own):
    weights = str(MODELS[own].shipped)
    with pytest.raises(aissr.AissrError, match=f"trained for the method {own}, not"):
        aissr.abstract(table().vertices, table().faces, method=method, weights=weights)
