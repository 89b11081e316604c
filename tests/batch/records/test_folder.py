import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from aissr.batch.records.folder import OutputFolder
from aissr.engine.errors import AissrError

WRITER = """
import itertools, pathlib, sys
from aissr.batch.records.folder import OutputFolder
folder = OutputFolder(pathlib.Path(sys.argv[1]), [], False)
for i in itertools.count():
    folder.write({name: bytes([i % 256]) * 500_000 for name in ("a.glb", "sub/b.glb")})
    print(flush=True)
"""


def test_a_kill_during_a_write_leaves_whole_files_that_are_still_known_as_ours(tmp_path):
    for delay in range(12):
        with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path], stdout=-1) as writer:
            assert writer.stdout.readline()  # so it could replace what the last one left
            time.sleep(delay / 700)
            writer.kill()
        for name in ("a.glb", "sub/b.glb"):
            content = (tmp_path / name).read_bytes()
            assert content == content[:1] * 500_000
        assert {path.name for path in tmp_path.iterdir()} == {".aissr", "a.glb", "sub"}


def test_an_edited_output_is_kept_unless_overwriting_is_asked_for(tmp_path):
    with closing(OutputFolder(tmp_path, [], False)) as folder:
        folder.write({"a.blend": b"one", "a.glb": b"one"})
        (tmp_path / "a.blend").write_bytes(b"an afternoon's work")
        with pytest.raises(AissrError, match="was edited"):
            folder.write({"a.glb": b"two", "a.blend": b"two"})
    assert (tmp_path / "a.glb").read_bytes() == b"one"
    with closing(OutputFolder(tmp_path, [], True)) as folder:
        folder.write({"a.blend": b"two"})
    assert (tmp_path / "a.blend").read_bytes() == b"two"


def test_an_input_reached_through_a_link_is_not_overwritten(tmp_path):
    (tmp_path / "a.glb").write_bytes(b"source")
    (tmp_path / "link.glb").symlink_to("a.glb")
    folder = OutputFolder(tmp_path, [tmp_path / "link.glb"], True)
    with closing(folder), pytest.raises(AissrError, match="would overwrite an input"):
        folder.write({"a.glb": b"parts"})


def test_a_newer_or_damaged_ledger_is_refused(tmp_path):
    OutputFolder(tmp_path, [], False).close()
    ledger = tmp_path / ".aissr" / "ledger.sqlite"
    with closing(sqlite3.connect(ledger)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(AissrError, match="newer AISSR"):
        OutputFolder(tmp_path, [], False)
    ledger.unlink()
    ledger.write_text("not a database at all")
    with pytest.raises(AissrError, match="if it is damaged, delete it"):
        OutputFolder(tmp_path, [], False)
