import ast
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import aissr
from aissr.engine import pipeline

from .shapes import table

TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]


@pytest.mark.parametrize(
    ("vertices", "faces", "cause"),
    [
        ([], None, "no vertices"),
        ([(0, 0), (1, 1)], None, "three coordinates"),
        ([(0, 0, 0), (1, 1)], None, "equal length"),
        ([("a", "b", "c")], None, "numbers"),
        (TRIANGLE, None, "a cloud needs"),
        (np.ones((50, 3)), None, "one point"),
        (TRIANGLE, [(0, 1, 3)], "not among"),
        (TRIANGLE, [(0, 1, -1)], "not among"),
        (TRIANGLE, [(0.0, 1.0, 2.0)], "whole numbers"),
        (TRIANGLE, [(0, 1)], "three corners"),
        (TRIANGLE, [(0, 1, 1)], "zero area"),
        ([(np.nan, 0, 0), *TRIANGLE], [(0, 1, 2)], "not finite"),
        (TRIANGLE, np.broadcast_to([0, 1, 2], (10**8, 3)), "over the limit"),
    ],
)
def test_bad_geometry_is_refused_with_its_cause(vertices, faces, cause):
    with pytest.raises(aissr.AissrError, match=cause):
        aissr.abstract(vertices, faces)


@pytest.mark.parametrize(
    "settings",
    [
        {"max_parts": 0},
        {"max_parts": 1025},
        {"max_parts": 4.0},
        {"detail": 2},
        {"method": "best"},
        {"shapes": "cone"},
        {"shapes": ()},
    ],
)
def test_bad_settings_are_refused_by_name(settings):
    with pytest.raises(aissr.AissrError, match=next(iter(settings)).replace("_", " ")):
        aissr.Settings(**settings)


def test_faces_with_a_non_finite_vertex_get_no_label():
    mesh = table()
    vertices = np.vstack([mesh.vertices, (np.inf, 0, 0)])
    faces = np.vstack([mesh.faces, (0, 1, len(mesh.vertices))])
    labels = aissr.abstract(vertices, faces, method="network").instance_labels
    assert labels[-1] == -1
    assert (labels[:-1] >= 0).all()


def test_progress_rises_and_can_end_the_run():
    seen = []

    def progress(done):
        seen.append(done)
        if done > 0.3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pipeline.run(table().vertices, table().faces, aissr.Settings(max_parts=3), progress)
    assert seen == sorted(seen)
    assert len(seen) > 4


def test_the_package_and_the_result_type_load_without_torch_or_bpy():
    code = "import aissr, sys; aissr.Abstraction; print({'torch', 'bpy', 'scipy'} & {*sys.modules})"
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert output.strip() == "set()"


def test_the_engine_imports_neither_bpy_nor_anything_above_itself():
    engine = Path(pipeline.__file__).parent
    for path in engine.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert node.level <= len(path.relative_to(engine).parts), path
                assert node.level or node.module.split(".")[0] not in ("bpy", "aissr"), path
            elif isinstance(node, ast.Import):
                assert not {alias.name for alias in node.names} & {"bpy", "aissr"}, path
