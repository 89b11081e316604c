"""Write the folder 0.1. Run it with the Python of a checkout of commit 96e3b0b, and no other."""

import contextlib
import csv
import json
import os
import shutil
import sqlite3
import tempfile
from pathlib import Path

import bpy
import common
import in_blender
import numpy as np
import trimesh
from common import NETWORKS, RESUMABLE, STORED, outlines, run, table, train_one_step
from in_blender import all_shown, leg_of, parts_of, select, shown
from safetensors import safe_open

import aissr

STOPPED_AT = 80
METHODS = {"Bench": "refined", "Boxes": "cuboids", "Free": "neural-parts"}


def bench():
    """A top on two tapered, bent legs that mirror each other."""
    leg = {"size": [0.04, 0.2, 0.35], "exponents": [0.2, 0.5], "taper": [0.3, 0.4]}
    leg |= {"type": "superquadric", "bend": [0.7, 0.3], "resolution": 4}
    poses = np.array([np.eye(4), np.eye(4), np.diag([-1.0, 1, 1, 1])])
    poses[:, :3, 3] = (0, 0, 0.7), (0.4, 0, 0.35), (-0.4, 0, 0.35)
    data = {"format": "aissr-abstraction", "version": 1, "fit": 1}
    data["kinds"] = [{"type": "box", "size": [0.6, 0.35, 0.03]}, leg]
    data["parts"] = [
        {"kind": min(i, 1), "semantic": 0, "matrix": pose.tolist()} for i, pose in enumerate(poses)
    ]
    data["instance_labels"] = data["semantic_labels"] = []
    meshes = aissr.Abstraction.from_json(json.dumps(data)).meshes()
    return trimesh.util.concatenate([trimesh.Trimesh(*mesh) for mesh in meshes])


def make_json():
    found = {}
    for name, mesh, settings in (
        ("superquadrics", bench(), {}),
        ("boxes", table(), {"method": "cuboids"}),
        ("free_forms", table(), {"method": "neural-parts", "parts": 1}),
    ):
        result = aissr.abstract(mesh.vertices, mesh.faces, **settings)
        (STORED / f"{name}.json").write_text(result.to_json())
        found[name] = outlines(result).round(6).tolist()
    return found


def abstracted(name, shape, location, **settings):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(shape.vertices.tolist(), [], shape.faces.tolist())
    source = bpy.data.objects.new(name, mesh)
    source.location = location
    bpy.context.scene.collection.objects.link(source)
    select(source)
    assert bpy.ops.aissr.abstract_selected(**settings) == {"FINISHED"}
    return source


def save(name):
    bpy.ops.wm.save_as_mainfile(filepath=str(Path(name).absolute()), compress=True)
    return shutil.copy(name, STORED)


def make_parts(arrays):
    bpy.ops.wm.read_homefile(use_empty=True)
    abstracted("Bench", bench(), (0, 0, 0))
    abstracted("Boxes", table(), (2, 0, 0), method="cuboids")
    abstracted("Free", bench(), (4, 1, 0), method="neural-parts", parts=3)
    leg = leg_of("Bench")
    assert np.any(leg.data.aissr.taper) and np.any(leg.data.aissr.bend)
    assert any(part.matrix_world.is_negative for part in parts_of("Bench"))
    leg.data.aissr.resolution = 4
    leg.data.vertices[20].co.x += 0.02  # the hand edit
    for name, value in in_blender.SETTINGS.items():
        setattr(bpy.context.scene.aissr, name, value)
    path, found = save("parts.blend"), {}
    for source in METHODS:
        in_blender.open_file(path)
        parts = parts_of(source)
        found[source] = {
            "fit": bpy.data.collections[f"{source}_Parts"].aissr.fit,
            "facts": {part.name: in_blender.facts(part) for part in parts},
            "sliders": {part.name: in_blender.sliders(part) for part in parts},
        }
        arrays[source] = all_shown(parts)
        arrays[f"{source} segments"] = in_blender.segments(source)
    for source, edit in in_blender.EDITS:
        in_blender.open_file(path)
        edit(leg_of(source))
        arrays[f"{source} {edit.__name__}"] = all_shown(in_blender.legs_of(source))
    return found


def make_binding(arrays):
    bpy.ops.wm.read_homefile(use_empty=True)
    source = abstracted("Bench", bench(), (1, 2, 0))
    arrays["unbound"] = shown(source)
    bpy.ops.aissr.bind_source()
    bpy.data.collections["Bench_Parts"].aissr.binding.blend = 8
    in_blender.lengthen(leg_of("Bench"))
    arrays["bound"] = shown(source)
    in_blender.open_file(save("bound.blend"))
    in_blender.lengthen(leg_of("Bench"))
    arrays["bound lengthen"] = shown(bpy.data.objects["Bench"])
    assert abs(arrays["bound lengthen"] - arrays["bound"]).max() > 0.05
    assert abs(arrays["bound"] - arrays["unbound"]).max() > 0.05


def make_batch():
    Path("library").mkdir()
    for i, name in enumerate(("same", "edited", "changed", "removed", "missing")):
        box = trimesh.creation.box((1, 0.5, 0.2 + i / 10))
        box.export(f"library/{name}.stl")
    Path("library/broken.stl").write_text("not a mesh")
    assert run(common.CONVERT) == 1
    with contextlib.closing(sqlite3.connect("parts/.aissr/ledger.sqlite")) as ledger:
        with ledger:
            ledger.execute(
                "UPDATE results SET input = CAST(replace(input, ?, ?) AS BLOB)",
                (str(Path("library").resolve()), common.LIBRARY),
            )
        ledger.execute("VACUUM")
    for name in ("library", "parts"):
        shutil.copytree(name, STORED / "batch" / name)


def make_clouds():
    points, labels = [], []
    for seed, height in enumerate((0.7, 0.4)):
        cloud, faces = trimesh.sample.sample_surface(table(height), 128, seed=seed)
        points.append(cloud)
        labels.append(faces // 12)
    labels = np.array(labels, np.int8)
    np.savez_compressed(
        "clouds.npz",
        points=np.array(points, np.float32),
        category=["table", "table"],
        names=["high", "low"],
        labels=labels.clip(max=1),
        instance_labels=labels,
        kind_labels=labels.clip(max=1),
    )
    shutil.copy("clouds.npz", STORED)


def make_network(name):
    folder, found = STORED / name, {}
    folder.mkdir()
    for _ in range(STOPPED_AT if name in RESUMABLE else 1):
        assert train_one_step(name) == 0
    if name in RESUMABLE:
        for file in ("aissr.safetensors", "checkpoint.safetensors", "log.csv"):
            shutil.copy(Path(name, file), folder)
        assert train_one_step(name) == train_one_step(name) == 0
        found["log"] = list(csv.DictReader(Path(name, "log.csv").read_text().splitlines()))[-2:]
    else:
        with safe_open(Path(name, "aissr.safetensors"), "np") as file:
            tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
            header = {"metadata": file.metadata()}
        header["tensors"] = {key: (str(t.dtype), t.shape) for key, t in tensors.items()}
        (folder / "header.json").write_text(json.dumps(header) + "\n")
    weights, cloud = common.weights_of(name, Path()), np.load("clouds.npz")["points"][0]
    result = aissr.abstract(cloud, method=NETWORKS[name][0], weights=str(weights), refine=False)
    found["outlines"] = outlines(result).round(5).tolist()
    if name == "cuboids":
        decoded = aissr.CuboidSpace(str(weights)).decode(np.linspace(-1, 1, 8))
        found["decoded"] = outlines(decoded).round(5).tolist()
    return found


def make_scores():
    shutil.copy(STORED / "anchored" / "aissr.safetensors", ".")
    assert run(common.EVALUATE) == 0
    shutil.copy("new.json", STORED / "scores.json")


def make():
    import addon_utils

    addon_utils.enable("aissr", default_set=True, persistent=True)
    shutil.rmtree(STORED, ignore_errors=True)
    STORED.mkdir()
    arrays = {}
    found = {"json": make_json(), "parts": make_parts(arrays)}
    make_binding(arrays)
    coarse = {name: np.float32(np.round(a * 2**14) / 2**14) for name, a in arrays.items()}
    np.savez_compressed(STORED / "recorded.npz", **coarse)  # fewer bits compress better
    make_batch()
    make_clouds()
    found["networks"] = {name: make_network(name) for name in NETWORKS}
    make_scores()
    (STORED / "recorded.json").write_text(json.dumps(found) + "\n")
    addon_utils.disable("aissr", default_set=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, contextlib.chdir(temporary):
        os.environ["XDG_CACHE_HOME"] = temporary
        os.environ["HOME"] = "/"  # a .blend holds it, as its file browser's folder
        make()
