"""The published layouts are tested on small imitations, not on the data sets themselves."""

import json
from collections import Counter

import numpy as np
import pytest
import trimesh

from aissr.engine.errors import AissrError
from aissr.training.data import readers
from aissr.training.data.cloud import Cloud
from aissr.training.data.sources import Reading, load
from aissr.training.data.stream import Stream

TOWER = trimesh.creation.box((1, 2, 4))
# Y-up points on a column, whose upper half has another label.
COLUMN = np.random.default_rng(0).random((3000, 3)) * (1, 4, 2)
UPPER = COLUMN[:, 1] > 2


def read(path, split="train", **options):
    return load(str(path), split, Reading(**options))


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        np.savetxt(path, content, "%g")
    elif isinstance(content, trimesh.parent.Geometry):
        content.export(path)
    else:
        path.write_text(content if isinstance(content, str) else json.dumps(content))


def extent(cloud):
    """In the unit of a 1 by 2 by 4 box."""
    return np.ptp(cloud.points, axis=0) * np.sqrt(21)


def label_above_and_below(cloud, level):
    z, labels = cloud.points[:, 2], cloud.labels[level]
    return set(labels[z > 0.01]), set(labels[z < -0.01])


@pytest.mark.parametrize(
    ("suffix", "size"),
    [("obj", (1, 4, 2)), ("glb", (1, 4, 2)), *((s, (1, 2, 4)) for s in ("ply", "STL", "off"))],
)
def test_a_mesh_stands_as_it_would_in_blender(tmp_path, suffix, size):
    put(tmp_path / f"tower.{suffix}", TOWER.copy().apply_translation((5, 6, 7)))
    (cloud,) = read(tmp_path)
    assert cloud.points.shape == (2048, 3)
    assert cloud.points.max(0) * np.sqrt(21) == pytest.approx(np.divide(size, 2), abs=0.01)
    assert extent(read(tmp_path, up="z")[0]) == pytest.approx((1, 2, 4), abs=0.01)


def test_a_scenes_instances_are_placed_and_its_hidden_faces_left_out(tmp_path):
    scene = trimesh.Scene(trimesh.creation.box((0.2, 0.2, 0.2)))
    for x in (0, 3):
        scene.add_geometry(TOWER, transform=trimesh.transformations.translation_matrix((x, 0, 0)))
    put(tmp_path / "scene.glb", scene)
    points = read(tmp_path, up="z")[0].points * 6 + (1.5, 0, 0)
    assert np.mean(points[:, 0] > 1.5) == pytest.approx(0.5, abs=0.04)
    assert np.linalg.norm(points, axis=1).min() > 0.49


def test_a_folder_may_hold_point_clouds(tmp_path):
    put(tmp_path / "scan.ply", trimesh.PointCloud(COLUMN))
    put(tmp_path / "scan.xyz", COLUMN[:500])
    assert [len(cloud.points) for cloud in read(tmp_path)] == [2048, 500]


def test_a_mesh_is_sampled_again_only_if_it_or_its_cache_file_changes(tmp_path, monkeypatch):
    sampled, mesh = [], readers.mesh
    monkeypatch.setattr(readers, "mesh", lambda *args: sampled.append(args) or mesh(*args))
    put(tmp_path / "a.ply", TOWER)
    assert np.array_equal(read(tmp_path)[0].points, read(tmp_path)[0].points)
    assert len(sampled) == 1
    (kept,) = (tmp_path / ".cache").rglob("*.npz")
    kept.write_bytes(kept.read_bytes()[:100])
    assert len(read(tmp_path)) == 1 and len(sampled) == 2
    put(tmp_path / "a.ply", trimesh.creation.icosphere())
    assert extent(read(tmp_path)[0]) == pytest.approx(np.sqrt(7), abs=0.05)


def test_files_that_cannot_be_read_are_named_and_left_out(tmp_path, caplog):
    for name in ("bad.glb", "bad.obj", "bad.off", "other.fbx", "notes.txt", "._good.ply"):
        put(tmp_path / name, "nonsense")
    with pytest.raises(AissrError, match="no readable shapes to train on"):
        read(tmp_path)
    assert len(caplog.messages) == 4
    assert all(text in caplog.text for text in ("bad.glb", "bad.obj", "bad.off", "1 .fbx"))
    put(tmp_path / "good.ply", TOWER)
    assert [cloud.name for cloud in read(tmp_path)] == ["good.ply"]


def test_modelnet_with_its_own_split_and_its_run_on_headers(tmp_path):
    off = TOWER.export(file_type="off").replace("OFF\n", "OFF")
    for name in ("chair/train/1", "chair/test/2", "table/train/3"):
        put(tmp_path / f"{name}.off", off)
    assert [cloud.category for cloud in read(tmp_path)] == ["chair", "table"]
    assert [cloud.name for cloud in read(tmp_path, "test")] == ["chair/test/2.off"]
    assert [cloud.category for cloud in read(tmp_path, categories=["table"])] == ["table"]
    with pytest.raises(AissrError, match="has no sofa, only: chair, table"):
        read(tmp_path, categories=["sofa"])


def test_shapenet_core_is_held_out_by_name(tmp_path):
    for i in range(8):
        put(tmp_path / f"03001627/{i}/models/model_normalized.obj", TOWER)
    train, test = (read(tmp_path, split, hold_out=True) for split in ("train", "test"))
    assert len({cloud.name for cloud in train + test}) == len(train + test) == 8
    assert {cloud.category for cloud in train + test} == {"03001627"}


@pytest.mark.parametrize("normals", [True, False])
def test_shapenet_part_in_both_of_its_layouts(tmp_path, normals):
    put(tmp_path / "synsetoffset2category.txt", "Airplane\t02691156\nChair\t03001627\n")
    for split in ("train", "val", "test"):
        lists = tmp_path / "train_test_split"
        put(lists / f"shuffled_{split}_file_list.json", [f"shape_data/03001627/{split}1"])
        if normals:
            put(tmp_path / f"03001627/{split}1.txt", np.column_stack([COLUMN, COLUMN, 12 + UPPER]))
        else:
            put(tmp_path / f"03001627/points/{split}1.pts", COLUMN)
            put(tmp_path / f"03001627/points_label/{split}1.seg", 12 + UPPER)
    assert [cloud.name for cloud in read(tmp_path)] == ["03001627/train1", "03001627/val1"]
    (cloud,) = read(tmp_path, "test")
    assert cloud.category == "chair" and extent(cloud) == pytest.approx((1, 2, 4), abs=0.02)
    assert label_above_and_below(cloud, "semantic") == ({13}, {12})


def test_partnet_instances_are_the_merged_leaves(tmp_path):
    def leaf(id, name, *objs):
        return {"id": id, "name": name, "objs": objs}

    def chair(*children):
        return [{"id": 0, "name": "chair", "children": children}]

    legs = leaf(7, "leg", "c"), leaf(8, "leg", "d")
    back = {"id": 1, "name": "back", "children": [leaf(2, "slat", "a"), leaf(3, "slat", "b")]}
    for name, split in (("10", "train"), ("11", "test")):
        folder = tmp_path / "data_v0" / name
        put(folder / "meta.json", {"model_cat": "Chair"})
        put(folder / "result.json", chair(back, *legs))
        put(folder / "result_after_merging.json", chair(leaf(1, "back", "a", "b"), *legs))
        put(folder / "point_sample/pts-10000.txt", COLUMN)
        put(folder / "point_sample/label-10000.txt", np.where(UPPER, 2, 7) + (COLUMN[:, 0] > 0.5))
        put(tmp_path / f"train_val_test_split/Chair.{split}.json", [{"anno_id": name}])
    (cloud,) = read(tmp_path, "test")
    assert (cloud.name, cloud.category) == ("11", "chair")
    assert label_above_and_below(cloud, "instance") == ({0}, {1, 2})
    assert label_above_and_below(cloud, "semantic") == ({0}, {1})
    put(folder / "meta.json", "{")
    with pytest.raises(AissrError, match="cannot list the shapes"):
        read(tmp_path)


def test_a_quantised_archive_is_restored_and_held_out_four_to_one(tmp_path):
    points = np.random.default_rng(0).choice([-127, 127], (500, 32, 3)).astype(np.int8)
    np.savez(path := tmp_path / "a.npz", points=points, half_extent=np.tile((1, 2, 4), (500, 1)))
    assert extent(read(path)[0]) == pytest.approx((1, 2, 4))
    train, test = ({c.name for c in read(path, s, hold_out=True)} for s in ("train", "test"))
    assert not train & test and len(train | test) == 500 and 80 < len(test) < 120


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"xyz": COLUMN}, "no `points`"),
        ({"points": COLUMN}, r"must be \(shapes, points, 3\)"),
        ({"points": np.zeros((1, 99, 3))}, "cloud 0: .* no extent"),
        ({"points": COLUMN[None] * np.nan}, "non-finite"),
        ({"points": COLUMN[None], "labels": UPPER}, r"`labels` must be \(1, 3000\)"),
        ({"points": COLUMN[None], "names": np.array([{}])}, "allow_pickle"),
    ],
)
def test_a_wrong_archive_is_refused_with_the_cause(tmp_path, arrays, cause):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(AissrError, match=cause):
        read(tmp_path / "a.npz")


def test_the_real_archives(shared):
    assert len(read(shared / "data/train_open.npz")) == 5246
    labelled = read(shared / "data/test_labelled.npz", "test", categories=["psb_chair"])
    assert [len(cloud.labels["semantic"]) for cloud in labelled] == [2048] * 10


def boxes(*heights, category="box"):
    corners = np.tile(trimesh.creation.box().vertices, (2, 1))
    return [Cloud(corners * (1, 1, height), category, "") for height in heights]


def heights(stream, count):
    sizes = np.array([np.ptp(stream[place]["points"].numpy(), axis=0) for place in range(count)])
    assert np.linalg.norm(sizes, axis=1) == pytest.approx(2)
    return (sizes[:, 2] / sizes[:, 0]).astype(float).round(3).tolist()


def test_each_epoch_shows_each_shape_once_in_a_new_order():
    seen = heights(Stream([boxes(*range(1, 9))], 64, 0, False, False), 16)
    assert sorted(seen[:8]) == sorted(seen[8:]) == [*range(1, 9)] and seen[:8] != seen[8:]


def test_sources_take_turns_and_balanced_categories_are_drawn_equally():
    lopsided = boxes(*[1] * 30) + boxes(2, category="rare")
    counts = Counter(heights(Stream([lopsided, boxes(3)], 64, 0, True, False), 400))
    assert counts[3] == 200 and 80 < counts[2] < 120


def test_augmented_shapes_are_stretched_but_stay_upright():
    seen = heights(Stream([boxes(4)], 64, 0, False, True), 50)
    assert 4 * 0.85 / 1.15 < min(seen) < 3.7 and 4.3 < max(seen) < 4 * 1.15 / 0.85
