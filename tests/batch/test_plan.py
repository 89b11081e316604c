from pathlib import Path, PurePosixPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aissr.batch.plan import Input, choose_names, find_inputs, fold
from aissr.engine.errors import AissrError


def names(folder, files, inputs=(".",)):
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    found = find_inputs([folder / name for name in inputs], folder / "out")
    return {s.given.relative_to(folder).as_posix(): n for s, n in choose_names(found, {}).items()}


def test_inputs_with_one_stem_keep_their_extension_whatever_their_case(tmp_path):
    assert names(tmp_path, ["chair.obj", "Chair.FBX", "sub/chair.obj", "v1.2.stl"]) == {
        "chair.obj": "chair.obj",
        "Chair.FBX": "Chair.FBX",
        "sub/chair.obj": "sub/chair",
        "v1.2.stl": "v1.2",
    }


def test_one_name_in_two_input_folders_goes_into_two_folders(tmp_path):
    found = names(tmp_path, ["a/chair.obj", "b/chair.obj"], ["a", "b", "a/chair.obj"])
    assert found == {"a/chair.obj": "a/chair", "b/chair.obj": "b/chair"}


def test_a_scan_passes_over_the_output_hidden_files_other_types_and_circles(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    files = ["a.obj", "a.mtl", "a.png", "a.bin", "a.blend1", "._a.obj", ".git/b.obj", "out/a.glb"]
    assert names(tmp_path, files) == {"a.obj": "a"}


words = st.sampled_from(["a", "A", "a.obj", "a.stl", "\u00e9", "e\u0301"])


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sets(st.tuples(words, words, words, st.sampled_from([".obj", ".OBJ", ".stl"]))))
def test_no_two_inputs_ever_share_a_name(files):
    inputs = []
    for disk, root, stem, suffix in sorted(files):
        path = Path("/", disk, root, stem + suffix)
        inputs.append(Input(path, path, PurePosixPath(path.name), root))
    chosen = [fold(name) for name in choose_names(inputs, {"a": None}).values()]
    assert len(set(chosen)) == len(inputs) and "a" not in chosen


def test_wildcards_are_expanded_where_the_shell_has_not(tmp_path):
    files = ["[old]/a.off", "[old]/b.off", "[old]/c.stl", "o/d.off"]
    assert names(tmp_path, files, ["[old]/*.off"]) == {"[old]/a.off": "a", "[old]/b.off": "b"}
    with pytest.raises(AissrError, match=r"\*\.ply does not exist"):
        names(tmp_path, files, ["*.ply"])
