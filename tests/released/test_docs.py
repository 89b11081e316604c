"""The scripts and commands in the docs of version 0.1, word for word.

Do not update them with the docs. Options that are added to a command scale it down, or come
from the docs' tables.
"""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import trimesh

from .common import STORED, run, table

README = """
import aissr

result = aissr.abstract(vertices, faces)
print(len(result.parts), len(result.kinds), result.fit)
"""
PYTHON_API = """
import aissr
import trimesh

mesh = trimesh.load_mesh("chair.stl")
result = aissr.abstract(mesh.vertices, mesh.faces, max_parts=12)

for part, (vertices, quads) in zip(result.parts, result.meshes()):
    print(result.kinds[part.kind].size, part.matrix[:3, 3], part.mirrored)
"""
CUBOID_SPACE = """
space = aissr.CuboidSpace()
new_shapes = space.sample(4, seed=0)
a, b = space.encode(chair.vertices, chair.faces), space.encode(table.vertices, table.faces)
chair_to_table = space.interpolate(a, b, steps=5)
"""
JSON_FORMAT = """
from pathlib import Path

from aissr import Abstraction

table = Abstraction.from_json(Path("table.json").read_bytes())
for vertices, faces in table.meshes():  # each part in place
    print(vertices.shape, faces.shape)
"""
TABLE_JSON = """
{
  "format": "aissr-abstraction",
  "version": 1,
  "fit": 0.98,
  "kinds": [
    {"type": "box", "size": [0.6, 0.4, 0.02]},
    {"type": "superquadric", "size": [0.03, 0.3, 0.35], "exponents": [0.1, 0.4],
     "taper": [0.2, 0], "bend": [0.3, 0], "resolution": 6}
  ],
  "parts": [
    {"kind": 0, "semantic": 0, "matrix": [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0.72], [0, 0, 0, 1]]},
    {"kind": 1, "semantic": 1, "matrix": [[1, 0, 0, 0.5], [0, 1, 0, 0], [0, 0, 1, 0.35], [0, 0, 0, 1]]},
    {"kind": 1, "semantic": 1, "matrix": [[-1, 0, 0, -0.5], [0, 1, 0, 0], [0, 0, 1, 0.35], [0, 0, 0, 1]]}
  ],
  "instance_labels": [],
  "semantic_labels": []
}
"""  # noqa: E501
USER_GUIDE = """
bpy.ops.aissr.abstract_selected(max_parts=12, grouping="ALL")
kind = bpy.data.meshes["Chair_Post"].aissr
kind.size[2] = 0.6
kind.bend = (0.3, 0)
bpy.ops.aissr.bind_source()
kind.size[2] = 0.7
bpy.ops.aissr.apply_binding()  # or unbind()
bpy.ops.aissr.export_colliders(target="godot", filepath="//Chair.godot.glb")
"""


def execute(script, **names):
    exec(script, names)
    return names


def test_the_readme_script():
    result = execute(README, vertices=table().vertices, faces=table().faces)["result"]
    assert len(result.parts) >= len(result.kinds) > 0
    assert result.fit > 0.8


def test_the_python_api_script(capsys):
    table().export("chair.stl")
    result = execute(PYTHON_API)["result"]
    assert 0 < len(result.parts) == len(capsys.readouterr().out.splitlines()) <= 12


def test_every_setting_of_the_python_api():
    import aissr

    settings = {"method": "network", "max_parts": 4, "detail": 0.5, "parts": 0, "refine": True}
    settings |= {"proposals": True, "link_repeats": False, "abstraction": "instance"}
    shapes = [(table().vertices, table().faces)]
    [result] = aissr.abstract_many(shapes, **settings, device="cpu")
    assert 0 < len(result.parts) == len(result.kinds) <= 4
    assert len(result.instance_labels) == len(result.semantic_labels) == len(table().faces)
    assert issubclass(aissr.AissrError, ValueError)
    with pytest.raises(aissr.AissrError):
        aissr.abstract(np.zeros((3, 3)))


def test_the_cuboid_space_script():
    names = execute("import aissr" + CUBOID_SPACE, chair=table(0.4), table=table())
    assert (len(names["new_shapes"]), len(names["chair_to_table"])) == (4, 5)
    assert len(names["a"]) == names["space"].dimensions


def test_the_json_script_reads_the_json_example():
    Path("table.json").write_text(TABLE_JSON)
    names = execute(JSON_FORMAT)
    assert [part.mirrored for part in names["table"].parts] == [False, False, True]
    assert names["faces"].shape == (6 * 6**2, 4)


def test_the_user_guide_script(addon, tmp_path):
    import bpy

    from .in_blender import select, shown

    bpy.context.scene.aissr.method = "refined"
    table(0.5).export("Chair.stl")
    bpy.ops.wm.stl_import(filepath=str(tmp_path / "Chair.stl"))
    select(chair := bpy.data.objects["Chair"])
    before = shown(chair)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "chair.blend"))
    kind = execute(USER_GUIDE, bpy=bpy)["kind"]
    assert kind.size[2] == pytest.approx(0.7)
    assert chair.data.shape_keys is None
    assert abs(shown(chair) - before).max() > 0.01
    assert trimesh.load("Chair.godot.glb").geometry


# The rest of the docs' table of options.
OTHERS = (
    "--format json --format obj --format fbx --format usd --colliders godot --colliders blender"
    " --colliders urdf --up=-y --flip-mirrors --labels --overwrite --detail 0.2 --no-link-repeats"
    " --abstraction instance --no-proposals --no-refine --parts 0 --device cpu --timeout 300"
)
SUFFIXES = ("unreal.fbx", "xml", "json", "obj", "fbx", "godot.glb", "physics.blend", "urdf")
# These start Blender and the engine, so a line is left out if another has all its options.
CONVERSIONS = {
    "aissr convert chair.fbx scans --out parts --format glb --format blend --preview": [
        f"parts/{name}" for name in ("chair.glb", "chair.blend", "oak.blend", "index.html")
    ],
    f"aissr convert library --out parts --colliders unreal --colliders mujoco {OTHERS}": [
        f"parts/oak.{suffix}" for suffix in SUFFIXES
    ],
    "aissr convert chair.obj --out out --weights runs/mine/aissr.safetensors": ["out/chair.glb"],
}


def short(command):
    return command.removeprefix("aissr ")[:70]


@pytest.mark.parametrize("command", CONVERSIONS, ids=short)
def test_a_conversion(command, tmp_path):
    bpy = pytest.importorskip("bpy")
    for folder in ("library", "scans"):
        Path(folder).mkdir()
        table().export(f"{folder}/oak.stl")
    table(0.4).export("chair.obj")
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "chair.fbx"))
    shutil.copytree(STORED / "anchored", "runs/mine")
    assert run(f"{command} --method network --max-parts 2 --jobs 1") == 0
    for output in CONVERSIONS[command]:
        assert Path(output).stat().st_size > 0


@pytest.fixture
def data():
    """A few shapes under each name that the commands read."""
    Path("my_meshes").mkdir()
    trimesh.creation.box((1, 0.5, 0.2)).export("my_meshes/box.stl")
    for synset in ("02691156", "03001627", "04379243"):
        Path(f"ShapeNetCore/{synset}/a/models").mkdir(parents=True)
        table().export(f"ShapeNetCore/{synset}/a/models/model_normalized.obj")
    clouds = np.load(STORED / "clouds.npz")
    rows = np.column_stack([clouds["points"][0], np.zeros((128, 3)), clouds["labels"][0]])
    synsets = {"Airplane": "02691156", "Chair": "03001627", "Table": "04379243"}
    for synset in synsets.values():
        Path("ShapeNetPart", synset).mkdir(parents=True)
        np.savetxt(f"ShapeNetPart/{synset}/a.txt", rows)
    lines = "".join(f"{name}\t{synset}\n" for name, synset in synsets.items())
    Path("ShapeNetPart/synsetoffset2category.txt").write_text(lines)
    for name, categories in {
        "train_open": "aircraft animal bed bench cabinet chair character lamp quadruped shelf sofa"
        " table vehicle",
        "test_labelled": "psb_airplane psb_chair psb_table psb_fourleg partnet_chair",
        "test_research": "table",
    }.items():
        first = [0] * len(categories.split())
        points, labels = clouds["points"][first], clouds["labels"][first]
        np.savez(name, points=points, labels=labels, category=categories.split())
    for folder in ("runs/paper", "runs/CASE"):
        Path(folder).mkdir(parents=True)
        shutil.copy(STORED / "pointnet++" / "aissr.safetensors", folder)


SMALL = "--points 128 --features 8 --width 4"
TRAININGS = {
    "aissr train my_meshes --init shipped --steps 1000 --batch 16 --out runs/mine": "",
    "aissr train procedural:10000 --network anchored --steps 4000 --batch 24"
    " --out runs/quick": SMALL,
    "aissr train ShapeNetCore --categories 02691156 03001627 04379243 --hold-out --recipe paper"
    " --epochs 500 --out runs/paper": SMALL,
    "aissr train train_open.npz procedural --precision bf16 --workers 8"
    " --out runs/long": f"{SMALL} --workers 0",
    "aissr train train_open.npz procedural:10000 --network anchored --teach 40 chair=150 table=150"
    " aircraft=165 animal=79 --steps 12000 --batch 24 --precision bf16"
    " --out runs/shipped": f"{SMALL} --teach 0 table=1",
    "aissr train train_open.npz --network small --steps 1000 --batch 16 --samples 64"
    " --precision bf16 --without sparsemax --out runs/sparsemax": SMALL,
    "aissr train my_meshes --method cuboids --init shipped --steps 1000 --out runs/boxes": "",
    "aissr train my_meshes procedural --method neural-parts --parts 8 --out runs/parts": SMALL,
    "aissr train my_meshes procedural --method neural-parts --encoder resnet18"
    " --out runs/images": f"{SMALL} --image 32",
    "aissr train train_open.npz --method cuboids --network small --steps 6000 --batch 12"
    " --precision bf16 --set muon=true --out runs/cuboids --categories aircraft animal bed bench"
    " cabinet chair character lamp quadruped shelf sofa table vehicle": SMALL,
    "aissr train train_open.npz procedural:700 --method neural-parts --network small --steps 7000"
    " --batch 8 --samples 64 --set muon=true --precision bf16 --out runs/neural-parts"
    " --categories animal chair lamp shelf sofa table vehicle": SMALL,
}


@pytest.mark.parametrize("command", TRAININGS, ids=short)
def test_a_training_takes_its_first_step(command, data):
    shutil.rmtree("runs")
    fewer = re.sub(r"procedural:\d+", "procedural:8", command)
    assert run(f"{fewer} {TRAININGS[command]} --batch 2 --samples 16 --minutes 0") == 0
    [folder] = Path("runs").iterdir()
    files = {"aissr.safetensors", "checkpoint.safetensors", "log.csv", "tensorboard"}
    assert {path.name for path in folder.iterdir()} >= files


ONE = "--categories table --every 25"
TINY = "--weights runs/paper/aissr.safetensors"
EVALUATIONS = {
    "aissr evaluate procedural --method network --every 5": f"{ONE} {TINY} --no-emd",
    "aissr evaluate ShapeNetPart --categories airplane chair table --method network"
    " --weights runs/paper/aissr.safetensors --json scores.json": "--no-emd",
    "aissr evaluate test_labelled.npz --method network --no-emd"
    " --categories psb_airplane psb_chair psb_table psb_fourleg": TINY,
    "aissr evaluate test_research.npz --method network": f"{TINY} --no-emd",
    "aissr evaluate test_research.npz --method refined --max-parts 16 --no-emd": "--max-parts 2",
    "aissr evaluate procedural --every 2 --no-emd --method network"
    " --weights runs/CASE/aissr.safetensors --json scores.json": ONE,
    "aissr evaluate test_labelled.npz --compare --categories partnet_chair": "",
}


@pytest.mark.parametrize("command", EVALUATIONS, ids=short)
def test_an_evaluation(command, data, capsys):
    assert run(f"{command} {EVALUATIONS[command]} --json scores.json") == 0
    assert "Chamfer" in capsys.readouterr().out
    scores = json.loads(Path("scores.json").read_text())
    assert "--compare" in command or scores["shapes"]
    assert scores["failed"] == []
