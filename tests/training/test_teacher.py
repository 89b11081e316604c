import trimesh

from aissr.training.data.cloud import Cloud, normalised
from aissr.training.data.teacher import taught


def test_a_ring_is_taught_as_superquadrics_which_the_network_can_predict(tmp_path):
    points = trimesh.sample.sample_surface(trimesh.creation.torus(1, 0.3), 2048, seed=0)[0]
    (cloud,) = taught([Cloud(normalised(points), "ring", "ring")], 8, tmp_path, 1)
    assert {kind.type for kind in cloud.parts.kinds} == {"superquadric"}
