import json
import os
import re
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote

import bpy
import numpy as np
import pytest
import trimesh
from PIL import Image

from aissr.batch.records.report import Entry, _rank
from aissr.engine.result.abstraction import Abstraction


def placed(path):
    """Each node's mesh name and its vertices in place."""
    scene = trimesh.load(path, force="scene", process=False)
    nodes = {node: scene.graph[node] for node in scene.graph.nodes_geometry}
    return {
        node: (mesh, trimesh.transform_points(scene.geometry[mesh].vertices, matrix))
        for node, (matrix, mesh) in nodes.items()
    }


def test_the_report_lists_flaws_which_make_a_high_fit_poor(command):
    slab = trimesh.creation.box((2, 1.5, 0.2))
    mast = trimesh.creation.box((0.02, 0.02, 0.6)).apply_translation((0.5, 0.3, 0.4))
    slab.export(command.library / "a_slab.stl")
    (slab + mast).export(command.library / "b_pair.stl")
    for status in ("done", "skipped"):
        files = command.run("--method", "refined", "--max-parts", "1", "--preview").files
        whole, pair = files["a_slab.stl"], files["b_pair.stl"]
        assert pair["status"] == status and pair["fit"] > 0.95 and "poor" in pair["message"]
        assert [flaw["sort"] for flaw in pair["flaws"]] == ["missing"]
        assert pair["flaws"][0]["position"] == pytest.approx((0.5, 0.3, 0.4), abs=0.05)
        assert (whole["flaws"], whole["worst_flaw"]) == ([], 0) and "poor" not in whole["message"]
        page = Page(command.out / "index.html")
        assert page.pictures == ["b_pair.png", "a_slab.png"] and "flaws: 1 missing" in page.text


def test_converts_a_library_and_mirrors_its_folders(command):
    names = ["table.obj", "table.STL", "Möbel 家具/tall desk.PLY", "deep/er/стол.off", "report.glb"]
    for name in names:
        command.table(name)
    points = trimesh.load(command.library / "table.STL").sample(2000)
    np.savetxt(command.library / "scan.xyz", points)
    for other in ("wood.png", "table.mtl", "._table.obj"):
        (command.library / other).write_text("no model")
    before = {path: path.read_bytes() for path in command.library.rglob("*.*")}

    result = command.run("--format", "glb", "--format", "json", "--labels", "--jobs", "2")

    assert result.code == 0
    assert result.status == dict.fromkeys([*names, "scan.xyz"], "done")
    stems = ["table.obj", "table.STL", "Möbel 家具/tall desk", "deep/er/стол", "report.glb", "scan"]
    models = {stem + suffix for stem in stems for suffix in (".glb", ".json")}
    assert command.outputs() == models | {"report.json"}
    assert before == {path: path.read_bytes() for path in command.library.rglob("*.*")}
    assert re.fullmatch(r"6 done, 0 skipped, 0 failed in .* s: out.report.json\n", result.stdout)
    assert re.search(r"6/6 \[\d\d:\d\d<00:00", result.stderr)  # the bar, with the time left
    assert json.loads((command.out / "report.json").read_text())["version"] == 1
    assert not list(command.temporary.iterdir())

    entry = result.files["table.STL"]
    abstraction = Abstraction.from_json((command.out / "table.STL.json").read_text())
    nodes = placed(command.out / "table.STL.glb")
    assert len(nodes) == len(abstraction.parts) == entry["parts"]
    assert len({mesh for mesh, _ in nodes.values()}) == len(abstraction.kinds) == entry["kinds"]
    assert entry["fit"] == pytest.approx(abstraction.fit, abs=1e-4)
    assert len(abstraction.instance_labels) == 60
    vertices = np.concatenate([vertices for vertices, _ in abstraction.meshes()])
    assert abs(vertices.mean(0) - (0, 0, 0.45)).max() < 0.35  # in the source's own place


def test_bad_files_fail_with_their_cause_and_the_rest_are_done(command):
    good = command.table("z_good.stl").read_bytes()
    off = command.table("cut.off").read_bytes()
    obj = command.table("stray.obj").read_bytes()
    bpy.ops.mesh.primitive_monkey_add()
    bpy.ops.wm.alembic_export(filepath=str(command.folder / "a.abc"), as_background_job=False)
    files = {
        "crash.abc": ((command.folder / "a.abc").read_bytes()[:9000], "truncated"),  # aborts bpy 5
        "empty.fbx": (b"", "empty"),
        "cut.stl": (good[:-70], "truncated"),
        "cut.off": (off[: off.rindex(b"\n3 ")], "truncated"),
        "cut.glb": (command.table("cut.glb").read_bytes()[:-70], "truncated"),
        "flat.obj": (b"v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n", "zero area"),
        "really_stl.blend": (good, "not BLEND"),
        "words.xyz": (b"Dear all,\nhere is the scan.\n", "not an XYZ"),
        "bare.dae": (b"<COLLADA/>", "no visual scene"),
    }
    for name, (content, _) in files.items():
        (command.library / name).write_bytes(content)
    (command.library / "stray.obj").write_bytes(obj + b"\nv nan 0 0\nf 1 2 -1\n")
    (command.library / "dangling.obj").symlink_to("nowhere")

    result = command.run()

    assert result.code == 1
    for name, (_, cause) in files.items():
        assert result.status[name] == "failed"
        assert re.search(cause, result.files[name]["message"])
        assert f"{name}: failed" in result.stderr
    assert "No such file" in result.files["dangling.obj"]["message"]
    assert "dropped 1 non-finite vertex" in result.files["stray.obj"]["message"]
    assert command.outputs() == {"z_good.glb", "stray.glb", "report.json"}


def test_each_object_fits_a_shared_mesh_once_and_links_its_parts(command):
    table = trimesh.load(command.table("table.stl"))
    line = trimesh.Trimesh([(0, 0, 0), (1, 0, 0), (2, 0, 0)], [(0, 1, 2)], process=False)
    move = trimesh.transformations.rotation_matrix(1.0, (0, 1, 0), point=(9, 0, 0))
    scene = trimesh.Scene()
    scene.add_geometry(table, node_name="Near", geom_name="table")
    scene.graph.update("Far", matrix=move, geometry="table")
    scene.add_geometry(line, node_name="Line")
    scene.export(command.library / "room.glb")

    result = command.run("--each-object", "--preview", inputs=["library/room.glb"])

    assert "left out Line: the faces have zero area" in result.files["room.glb"]["message"]
    nodes = placed(command.out / "room.glb")
    near, far = ([nodes[n] for n in sorted(nodes) if n.startswith(o)] for o in ("Near_", "Far_"))
    assert len(near) == len(far) == len(nodes) / 2 > 0
    for mesh, vertices in near:
        moved = trimesh.transform_points(vertices, move)
        assert any(mesh == other and np.allclose(moved, twin, atol=1e-4) for other, twin in far)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.pictures, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            self.pictures.append(unquote(dict(attributes)["src"]).removeprefix("./"))

    def handle_data(self, data):
        self.text += data


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such names")
def test_the_preview_page_has_the_worst_fit_first_and_keeps_names_as_text(command):
    names = ['"><script>alert(1) #1 100%.stl', "a&amp;b {x}.obj", "plain.ply"]
    for name, height in zip(names, (0.7, 0.3, 1.5), strict=True):
        command.table(name, height)
    (command.library / "<iframe>\x1b[2J.obj").touch()

    result = command.run("--preview")

    page = Page(command.out / "index.html")
    assert not page.tags & {"script", "iframe"}
    assert all(name in page.text for name in [*names, "<iframe>"])
    assert "\x1b" not in result.stderr
    worst_first = sorted(names, key=lambda name: _rank(Entry(**result.files[name])))
    assert page.pictures == [f"{Path(name).stem}.png" for name in worst_first]
    for picture in page.pictures:
        pixels = np.asarray(Image.open(command.out / picture), dtype=int)
        source, parts = np.split(pixels, 2, axis=1)
        assert (source.min(2) > 100).mean() > 0.01 and np.ptp(source, axis=2).max() < 20  # grey
        assert (np.ptp(parts, axis=2) > 40).mean() > 0.01  # in colour


@pytest.mark.skipif(os.name == "nt", reason="Windows names are always text")
def test_a_name_that_is_not_valid_text_converts(command):
    try:
        command.table(name := os.fsdecode(b"caf\xe9.glb"))
    except OSError:
        pytest.skip("this file system allows no such name")
    assert command.run("--format", "glb", "--format", "obj").status == {name: "done"}
    assert name in command.outputs()
    assert b"\nmtllib caf\xe9.mtl\n" in (command.out / name).with_suffix(".obj").read_bytes()


@pytest.mark.parametrize(
    ("args", "inputs", "cause"),
    [
        ([], ["absent.obj"], "absent.obj does not exist"),
        ([], ["temporary"], "no model files"),
        (["--max-parts", "0"], ["library"], "max parts"),
        (["--jobs", "0"], ["library"], "--jobs"),
        (["--format", "dae"], ["library"], "invalid choice"),
        (["--labels"], ["library"], "--labels needs --format json"),
        (["--weights", "absent"], ["library"], "no weights file"),
        (["--weights", "library/table.stl"], ["library"], "engine cannot start.*table.stl"),
        (["--python", "absent"], ["library"], "engine cannot start.*absent"),
        (["--blender", "absent"], ["library"], "Blender cannot start.*absent"),
        (["--out", "library"], ["library"], "both an input folder and --out"),
        (["--out", "library/table.stl"], ["library"], "must be a folder"),
    ],
)
def test_a_wrong_call_exits_with_2_and_says_why(command, args, inputs, cause):
    command.table("table.stl")
    result = command.run(*args, inputs=inputs)
    assert result.code == 2
    assert re.search(cause, result.stderr)
    assert not command.outputs()


@pytest.mark.skipif(bpy.app.version < (4, 5), reason="one of them is an ASCII FBX")
def test_every_sample_file_converts(command, shared):
    result = command.run("--jobs", "2", inputs=[shared / "meshes"])
    assert len(result.files) == len(list((shared / "meshes").iterdir()))
    assert set(result.status.values()) == {"done"}
    assert len(command.outputs()) == len(result.files) + 1


def test_a_scan_at_survey_coordinates_with_a_row_of_zeros_gives_the_table_in_place(command):
    far = trimesh.load(command.table("table.stl")).apply_translation((500000.3, 5400000.7, 312.4))
    (command.library / "table.stl").unlink()
    cloud = trimesh.sample.sample_surface(far, 3000, seed=0)[0]
    np.savetxt(command.library / "scan.xyz", np.r_[cloud, [(0, 0, 0)]], "%.4f")
    message = command.run("--colliders", "godot", "--preview").files["scan.xyz"]["message"]
    assert "left out a point" in message
    origin = np.array(message.partition("colliders' origin is at (")[2][:-1].split(","), float)
    for name, at in (("scan.glb", 0), ("scan.godot.glb", origin)):
        parts = trimesh.load_mesh(command.out / name).vertices[:, [0, 2, 1]] * (1, -1, 1) + at
        assert abs([parts.min(0), parts.max(0)] - far.bounds).max() < 0.1
