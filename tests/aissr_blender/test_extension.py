"""The zip, installed in a fresh Blender."""

import subprocess
import sys
import time
import tomllib
import zipfile
from pathlib import Path

import bpy
import numpy as np
import pytest

from .scenes import bounds, table_result

ROOT = Path(__file__).resolve().parents[2]


def test_the_zip_has_the_product_and_nothing_else(extension_zip):
    names = zipfile.ZipFile(extension_zip).namelist()
    assert {name.partition("/")[0] for name in names if "/" in name} == {
        "aissr_blender",
        "batch",
        "engine",
    }
    assert {"blender_manifest.toml", "LICENSE", "engine/methods/network/aissr.safetensors"} <= set(
        names
    )
    assert not [name for name in names if name.endswith(".pyc")]


def test_blender_validates_the_zip(extension_zip):
    validator = next(Path(bpy.utils.resource_path("LOCAL")).rglob("blender_ext.py"))
    subprocess.run([sys.executable, validator, "validate", extension_zip], check=True)


def test_the_manifest_and_the_package_have_one_version():
    manifest, project = (
        tomllib.loads((ROOT / name).read_text())
        for name in ("blender_manifest.toml", "pyproject.toml")
    )
    assert manifest["version"] == project["project"]["version"]


def test_the_extension_works_without_torch_in_blender_or_a_policy_warning(blender):
    blender("""
        import threading
        assert not [name for name in sys.modules if name.endswith("aissr_blender.store.arrays")]
        bpy.ops.aissr.abstract_selected(method="network")
        assert bpy.data.collections["Cube_Parts"].objects
        assert not {"torch", "scipy", "trimesh", "aissr"} & set(sys.modules)
        assert not [name for name in sys.modules if "batch" in name.split(".")]
        assert threading.active_count() == 1
        assert not addon_utils._extensions_warnings_get()

        worker = sys.modules["bl_ext.user_default.aissr.aissr_blender.setup.client"].current.child
        bpy.ops.preferences.addon_disable(module="bl_ext.user_default.aissr")
        assert not worker.alive and not worker.folder.exists()
        assert not hasattr(bpy.types.Mesh, "aissr")
        bpy.ops.preferences.addon_enable(module="bl_ext.user_default.aissr")
        assert bpy.data.collections["Cube_Parts"].aissr.fit > 0
    """)


def test_a_real_table_gets_linked_duplicates(blender, shared):
    blender(f"""
        bpy.ops.import_scene.gltf(filepath={str(shared / "meshes" / "table_square.glb")!r})
        bpy.ops.aissr.abstract_selected(grouping="ALL")
        (result,) = [c for c in bpy.data.collections if c.aissr.version]
        parts = [obj for obj in result.objects if obj.data]
        assert len({{part.data for part in parts}}) < len(parts)
    """)


def test_the_worker_ends_when_blender_is_killed(blender):
    output = blender("""
        from bl_ext.user_default.aissr.aissr_blender.setup import client
        print(client.start("auto").child.folder)
    """)  # which ends with no clearing up at all
    folder = Path(output.splitlines()[-1])
    deadline = time.monotonic() + 60
    while folder.exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not folder.exists()


@pytest.mark.usefixtures("addon")
def test_a_file_renders_without_the_add_on_and_is_editable_again_with_it(tmp_path):
    table_result()
    bpy.data.objects["Table"].hide_render = True
    path = str(tmp_path / "table.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    script = f"""if True:
        import bpy, os
        bpy.ops.wm.open_mainfile(filepath={path!r})
        assert not hasattr(bpy.types.Mesh, "aissr")
        bpy.ops.object.camera_add(location=(0, 0, 5))
        scene = bpy.context.scene
        scene.camera = bpy.context.object
        scene.cycles.samples, scene.cycles.use_denoising = 1, False
        render = scene.render
        render.engine, render.film_transparent, render.resolution_percentage = "CYCLES", True, 2
        render.filepath = {str(tmp_path / "table.png")!r}
        bpy.ops.render.render(write_still=True)
        bpy.ops.wm.save_mainfile()
        os._exit(0)
    """
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    assert 0.1 < np.mean(bpy.data.images.load(str(tmp_path / "table.png")).pixels[:][3::4]) < 0.9
    bpy.ops.wm.open_mainfile(filepath=path)
    bpy.data.meshes["Table_Post"].aissr.size[2] = 1
    assert bounds(bpy.data.objects["Table_Post_3"])[:, 2] == pytest.approx((-0.2, 0.8), abs=1e-5)
