"""The recipes of docs/architecture.md work as they are written, and pip gets every folder."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
IN_BLENDER = """
import os, sys
import bpy, addon_utils
sys.modules["numpy"], numpy = None, sys.modules.get("numpy")  # enabling must do without it
assert addon_utils.enable("aissr", default_set=True)
del sys.modules["numpy"]
sys.modules.update({"numpy": numpy} if numpy else {})

assert bpy.ops.aissr.abstract_selected(method="roof") == {"FINISHED"}
part = bpy.context.view_layer.objects.active = bpy.data.objects["Cube_Wedge_1"]
assert bpy.ops.aissr.refit() == {"FINISHED"}
assert bpy.ops.aissr.bind_source() == {"FINISHED"}
part.data.aissr.size[2] *= 2
assert bpy.ops.aissr.export_colliders(target="mujoco", filepath="wedge.xml") == {"FINISHED"}

bpy.ops.aissr.add_wedge(size=(2, 2, 2))
mesh = bpy.context.object.data
mesh.aissr.ridge = 0.5
assert mesh.vertices[2].co[:] == (0.5, -1, 1) and len(mesh.polygons) == 5

mesh.aissr.size = 1, 3, 2
bpy.context.object.rotation_euler = 0.3, 0.5, 0.7
bpy.context.view_layer.update()
corners = [bpy.context.object.matrix_world @ vertex.co for vertex in mesh.vertices]
roof = bpy.data.objects.new("Roof", bpy.data.meshes.new("Roof"))
roof.data.from_pydata(corners, [], [face.vertices[:] for face in mesh.polygons])
bpy.context.scene.collection.objects.link(roof)
bpy.ops.object.select_all(action="DESELECT")
roof.select_set(True)
assert bpy.ops.aissr.abstract_selected(method="refined") == {"FINISHED"}
found = bpy.data.collections["Roof_Parts"].objects
assert [obj.data.aissr.type for obj in found if obj.data] == ["wedge"]
addon_utils.disable("aissr")
os._exit(0)
"""


def insert(path, before, line):
    text = path.read_text(encoding="utf-8")
    assert before in text
    path.write_text(text.replace(before, line + before, 1), encoding="utf-8")


def test_a_toy_part_type_and_a_toy_method_work_in_blender(tmp_path):
    pytest.importorskip("bpy")
    package = tmp_path / "aissr"
    for folder in ("aissr_blender", "engine"):
        shutil.copytree(ROOT / folder, package / folder)
    for name in ("__init__.py", "pyproject.toml"):
        shutil.copy(ROOT / name, package)
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    blocks = dict(re.findall(r"`(engine/\S+\.py)`:\n\n```python\n(.*?)```", page, re.DOTALL))
    insert(package / "engine/registry.py", '    "refined"', blocks.pop("engine/registry.py"))
    insert(package / "engine/primitives/__init__.py", ")\n\n_classes", '"wedge",\n')
    for name, code in blocks.items():
        (package / name).write_text(code, encoding="utf-8")

    command = [sys.executable, "-c", IN_BLENDER]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_wheel_lists_every_folder():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    roots = ("aissr_blender", "batch", "engine", "training")
    folders = {path.parent for root in roots for path in (ROOT / root).rglob("*.py")}
    names = {".".join(("aissr", *folder.relative_to(ROOT).parts)) for folder in folders}
    assert set(project["tool"]["setuptools"]["packages"]) == {"aissr", *names}
