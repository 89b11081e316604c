"""Each exported file is opened again, with Blender's defaults."""

import bpy
import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from aissr.aissr_blender.batch import steps
from aissr.aissr_blender.batch.importing import empty_scene, operator
from aissr.aissr_blender.read.reading import read_objects, shown_by
from aissr.aissr_blender.store.arrays import translation
from aissr.aissr_blender.store.kinds.storage import primitive_of
from aissr.batch.converting.outputs import check_whole
from aissr.engine.errors import AissrError
from aissr.engine.primitives.box import Box
from aissr.engine.primitives.superquadric import Superquadric
from aissr.engine.result.abstraction import Abstraction
from aissr.engine.result.part import Part

pytestmark = pytest.mark.usefixtures("registered")
IMPORTERS = {
    "blend": "wm.open_mainfile",
    "fbx": "import_scene.fbx",
    "glb": "import_scene.gltf",
    "obj": "wm.obj_import",
    "usd": "wm.usd_import",
}
LEG = Superquadric((0.1, 0.2, 1), (0.3, 1), (0.2, 0), (0.5, 0.3))
POSE = trimesh.transformations.compose_matrix(angles=(0.1, 0.2, 0.3), translate=(1, 2, 3))
TABLE = Abstraction(
    [LEG, Box((2, 3, 0.1))],
    [Part(0, np.diag([x, y, 1, 1]) @ POSE) for x in (1, -1) for y in (1, -1)]
    + [Part(1, trimesh.transformations.translation_matrix((0, 0, 4)))],
    fit=1.0,
)


def export_and_open(folder, name, flip_mirrors=False):
    (result := folder / "result.json").write_text(TABLE.to_json())
    steps.write(str(result), "table", [name], [None] * 5, flip_mirrors)
    empty_scene()
    operator(IMPORTERS[name])(filepath=str(result.with_suffix(f".{name}")))
    scene = bpy.context.visible_objects, bpy.context.evaluated_depsgraph_get()
    shown = [(obj.original.data, matrix) for _, obj, matrix in shown_by(*scene)]
    return shown, trimesh.Trimesh(*read_objects(*scene))


@pytest.mark.parametrize("flip_mirrors", [False, True])
@pytest.mark.parametrize("name", IMPORTERS)
def test_exports_the_parts_in_place_and_keeps_instances(tmp_path, name, flip_mirrors):
    shown, found = export_and_open(tmp_path, name, flip_mirrors)

    expected = trimesh.util.concatenate([trimesh.Trimesh(*mesh) for mesh in TABLE.meshes()])
    assert KDTree(found.vertices).query(expected.vertices)[0].max() < 1e-4
    assert KDTree(expected.vertices).query(found.vertices)[0].max() < 1e-4
    assert found.volume == pytest.approx(expected.volume, rel=0.01)  # so all face outward
    assert len(shown) == 5
    assert all(len(mesh.materials) == 1 for mesh, _ in shown)
    # OBJ has no instances, and Blender 4.2 imports each USD reference as a copy.
    if name != "obj" and (name != "usd" or bpy.app.version >= (4, 5)):
        assert len({mesh for mesh, _ in shown}) == 2 + flip_mirrors
        assert sum(np.linalg.det(matrix) < 0 for _, matrix in shown) == (0 if flip_mirrors else 2)


def test_the_glb_holds_the_parts_alone(tmp_path):
    export_and_open(tmp_path, "glb")
    assert [obj.type for obj in bpy.data.objects] == ["MESH"] * 5


def test_the_blend_keeps_each_kinds_parameters(tmp_path):
    shown, _ = export_and_open(tmp_path, "blend")
    assert [primitive_of(mesh) for mesh, _ in shown].count(LEG) == 4


@pytest.mark.parametrize("name", IMPORTERS)
def test_an_output_that_ran_out_of_room_does_not_count(tmp_path, name):
    resource = pytest.importorskip("resource")
    (result := tmp_path / "result.json").write_text(TABLE.to_json())
    file, limits = result.with_suffix(f".{name}"), resource.getrlimit(resource.RLIMIT_FSIZE)

    def write(room):
        file.unlink(missing_ok=True)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            steps.write(str(result), "table", [name], [None] * 5, False)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        check_whole(file.suffix, content := file.read_bytes())
        return content

    whole = write(limits[0])
    for room in (whole.rindex(b"\n", 0, -1) + 1 if name == "obj" else len(whole) * 9 // 10, 4096):
        with pytest.raises((AissrError, OSError, RuntimeError)):
            write(room)
    for size in () if name == "obj" else (0, 20, len(whole) // 2, len(whole) - 1):
        with pytest.raises(AissrError, match="only part"):
            check_whole(file.suffix, whole[:size])


@pytest.mark.parametrize("name", IMPORTERS)
def test_survey_coordinates_keep_their_precision(tmp_path, name):
    if name == "usd" and bpy.app.version < (4, 5):
        pytest.skip("this bpy has no pxr module")
    far = TABLE.transformed(translation(np.array([500000.3, 5400000.7, 312.4])))
    (result := tmp_path / "result.json").write_text(far.to_json())
    steps.write(str(result), "table", [name], [None] * 5, False)
    file = result.with_suffix(f".{name}")
    check_whole(file.suffix, file.read_bytes())
    if name in ("glb", "obj"):
        found = trimesh.load_mesh(file).vertices[:, [0, 2, 1]] * (1, -1, 1)
    else:  # the root holds the coordinates, which Blender reads to within half a metre
        empty_scene()
        operator(IMPORTERS[name])(filepath=str(file))
        root = max(bpy.context.visible_objects, key=lambda obj: obj.location.length)
        origin, root.location = np.array(root.location), (0, 0, 0)
        scene = bpy.context.visible_objects, bpy.context.evaluated_depsgraph_get()
        found = read_objects(*scene)[0].astype(float)
        found += origin if name != "fbx" else np.round(origin / 10) * 10
    expected = np.concatenate([vertices for vertices, _ in far.meshes()])
    assert KDTree(found).query(expected)[0].max() < 1e-4
