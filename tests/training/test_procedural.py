import numpy as np
import pytest
import trimesh
from scipy.sparse.csgraph import connected_components

from aissr.training.data.families import FAMILIES
from aissr.training.data.procedural import ENDLESS, build
from aissr.training.data.sources import Reading, load


@pytest.mark.parametrize("family", FAMILIES)
def test_a_shape_is_made_of_outward_solids_in_rigid_poses_that_hang_together(family):
    for seed in range(6):
        shape = build(family, np.random.default_rng(seed))
        for part in shape.parts:
            assert part.matrix[:3, :3] @ part.matrix[:3, :3].T == pytest.approx(np.eye(3))
        meshes = [trimesh.Trimesh(*mesh, process=False) for mesh in shape.meshes()]
        assert all(mesh.volume > 0 for mesh in meshes)
        low, high = np.swapaxes([mesh.bounds for mesh in meshes], 0, 1)
        touching = ((low[:, None] <= high) & (low <= high[:, None])).all(-1)
        assert connected_components(touching)[0] == 1


def test_a_four_legged_tables_labels_lie_on_its_top_and_on_four_twins():
    tables = load("procedural:12", "test", Reading(categories=["table"]))
    plain = [t for t in tables if t.labels["instance"].max() == 4 and t.labels["kind"].max() == 1]
    assert plain
    for table in plain:
        instance, z = table.labels["instance"], table.points[:, 2]
        assert z[instance == 0].min() > z.max() - 0.1
        corners = {tuple(np.sign(table.points[instance == i].mean(0)[:2])) for i in range(1, 5)}
        assert len(corners) == 4
        assert np.array_equal(table.labels["kind"], instance > 0)
        assert np.array_equal(table.labels["semantic"], instance > 0)


def test_shapes_are_endless_and_repeatable_and_the_splits_differ():
    train, again, test = (load("procedural", s, Reading()) for s in ("train", "train", "test"))
    assert (len(train), len(test)) == (ENDLESS, 200)
    assert [train[i].category for i in range(8)] == [*FAMILIES]
    assert np.array_equal(train[10**9].points, again[10**9].points)
    assert not any(np.array_equal(train[0].points, other.points) for other in (train[8], test[0]))
