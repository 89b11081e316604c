"""The steps of a set-up, one at a time."""

import errno
import os
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from aissr.aissr_blender.setup import advice, folders, installer, unpacking
from aissr.aissr_blender.setup.builds import Build, Machine, Nvidia, gpu_build, small_build
from aissr.aissr_blender.setup.record import RECORD, read_record, site_packages
from aissr.engine.errors import AissrError

WINDOWS, LINUX = Machine("Windows"), Machine("Linux")


@pytest.mark.parametrize(
    ("machine", "gpu", "index"),
    [
        (WINDOWS, None, None),
        (WINDOWS, Nvidia(581, 8.6), "cu130"),
        (LINUX, Nvidia(550, 8.9), "cu126"),
        (LINUX, Nvidia(580, 6.1), "cu126"),
        (LINUX, Nvidia(570, 12.0), None),
        (LINUX, Nvidia(470, 3.5), None),
    ],
)
def test_the_gpu_build_suits_the_card(machine, gpu, index):
    build = gpu_build(machine, gpu)
    assert (build and build.index_url.rpartition("/")[2]) == index


def test_only_linux_needs_torchs_own_index_for_the_small_build():
    assert small_build(LINUX).index_url.endswith("/cpu")
    assert not small_build(WINDOWS).index_url
    assert not small_build(Machine("Darwin", True, 13)).index_url
    assert small_build(Machine("Darwin", False, 11)).torch == "torch==2.2.2"


@pytest.mark.parametrize(
    ("machine", "words"),
    [
        (Machine("Windows", arm=True), "x64 Blender"),
        (Machine("Linux", arm=True), "your own Python"),
        (Machine("Darwin", True, 12), "macOS 13"),
        (Machine("FreeBSD"), "FreeBSD"),
    ],
)
def test_a_machine_that_lacks_a_wheel_is_told_so(machine, words):
    with pytest.raises(AissrError, match=words):
        small_build(machine)


def test_failures_say_what_to_do():
    assert "disk is full" in advice.explain_pip("ERROR: OSError: [Errno 28] No space left")
    hint = "HINT: ... this system does not have Windows Long Path support enabled."
    assert "enable long paths" in advice.explain_pip(f"ERROR: No such file\n{hint}")
    cut_short = "ERROR: Wheel 'a' located at my wheels/a-1.whl is invalid."
    assert "a-1.whl is damaged: download it again" in advice.explain_pip(cut_short, "my wheels")
    too_long = FileNotFoundError(errno.ENOENT, "No such file", "x" * 270)
    assert "enable long paths" in advice.explain_os_error(too_long)
    log = "Microsoft Visual C++ Redistributable is not installed, this may lead to ..."
    assert "vc_redist" in advice.explain_engine("OSError", log)


def test_unpacking_keeps_paths_short_and_every_licence(tmp_path):
    deep = "third_party/" * 13
    with zipfile.ZipFile(tmp_path / "torch.whl", "w") as wheel:
        wheel.writestr(f"torch-2.dist-info/licenses/{deep}LICENSE", "first terms")
        wheel.writestr("torch-2.dist-info/licenses/LICENSE", "second terms")
        wheel.writestr(f"torch/include/{deep}a.h", "")
        wheel.writestr("torch-2.data/platlib/extra.py", "")
        wheel.writestr("torch-2.data/data/Library/bin/a.dll", "")
        wheel.writestr(f"torch/{'long' * 22}.py", "")
        wheel.writestr("torch/broken.py", "(")
    environment = tmp_path / "engine"
    folder = site_packages(environment)
    list(unpacking.unpack(tmp_path / "torch.whl", environment))
    for module in unpacking.modules_to_compile(environment):
        unpacking.compile_module(module)

    assert max(len(str(file.relative_to(folder))) for file in folder.rglob("*")) <= 117
    licences = (folder / "torch-2.dist-info/LICENSES.txt").read_text()
    assert "first terms" in licences and "second terms" in licences
    assert any(folder.glob("__pycache__/extra.*")) and (environment / "Library/bin/a.dll").exists()


def test_a_wheel_stays_in_its_folder_and_keeps_its_programs(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.whl", "w") as wheel:
        for name in ("../" * 4 + "up", f"{tmp_path}/absolute", "a.data/data/../beside"):
            wheel.writestr(name, "")
        for name, mode in (("program", 0o100755), ("link", 0o120777)):
            member = zipfile.ZipInfo(name)
            member.external_attr = mode << 16
            wheel.writestr(member, str(tmp_path))
    list(unpacking.unpack(tmp_path / "a.whl", tmp_path / "engine"))
    folder = site_packages(tmp_path / "engine")
    assert {path.name for path in tmp_path.iterdir()} == {"a.whl", "engine"}
    assert os.access(folder / "program", os.X_OK) and not (folder / "link").is_symlink()


def test_the_space_asked_for_is_that_of_the_unpacked_files(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        wheel.writestr("a.so", bytes(5_000_000))
    monkeypatch.setattr(installer.shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))
    work = installer.Installer(tmp_path / "engine", Build("Test", 1, 1))
    with pytest.raises(AissrError, match="free 5 MB"):
        work.unpack([tmp_path / "a.whl"], tmp_path / "made", 0)


def test_a_second_set_up_waits_and_leaves_the_first_alone(tmp_path, monkeypatch):
    def cancel(done, text):
        raise KeyboardInterrupt(text)

    monkeypatch.setattr(installer.server, "report", cancel)
    with folders.alone(tmp_path, pytest.fail), folders.scratch_folder(tmp_path) as first:
        with pytest.raises(KeyboardInterrupt, match="Waiting"):
            installer.install(str(tmp_path / "engine"), list(Build("Test", 1, 1)), str(tmp_path))
        assert first.exists()
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(("output", "kept"), [("SSLError", 1), ("DO NOT MATCH THE HASHES", 0)])
def test_pips_cache_outlasts_a_failure_unless_it_may_be_damaged(
    tmp_path, monkeypatch, output, kept
):
    def run(self, arguments):
        if "--cache-dir" in arguments:
            Path(arguments[arguments.index("--cache-dir") + 1]).mkdir()
            raise AissrError(advice.explain_pip(output))

    monkeypatch.setattr(installer.Pip, "_run", run)
    monkeypatch.setattr(installer.Pip, "_choose", lambda *_: ["torch.whl"])
    (tmp_path / "cut short.whl").write_bytes(b"PK")
    with pytest.raises(AissrError, match="try again"):
        installer.Pip(Path(), tmp_path, print).download(Build("Test", 1, 1), tmp_path)
    assert len(list(tmp_path.iterdir())) == kept


def test_a_damaged_record_is_no_engine(tmp_path):
    for text in ("", "[]"):
        (tmp_path / RECORD).write_text(text)
        assert read_record(tmp_path) is None


@pytest.mark.parametrize("refusals", [2, 10**6])
def test_the_swap_outwaits_a_virus_scanner_or_keeps_the_old_engine(tmp_path, monkeypatch, refusals):
    rename, left = Path.rename, iter(range(refusals))

    def scanned(folder, name):
        if folder.name == "made" and next(left, None) is not None:
            raise PermissionError
        return rename(folder, name)

    for name in ("made", "engine"):
        (tmp_path / name / f"from {name}").mkdir(parents=True)
    monkeypatch.setattr(Path, "rename", scanned)
    monkeypatch.setattr(folders, "PATIENCE", 30 if refusals == 2 else 0)
    if refusals == 2:
        folders.swap(tmp_path / "made", tmp_path / "engine")
        assert [path.name for path in tmp_path.rglob("*")] == ["engine", "from made"]
    else:
        with pytest.raises(PermissionError):
            folders.swap(tmp_path / "made", tmp_path / "engine")
        assert (tmp_path / "engine/from engine").exists()


def test_a_scratch_folder_has_ordinary_rights_and_a_short_name(tmp_path):
    (tmp_path / "ordinary").mkdir()
    with folders.scratch_folder(tmp_path) as folder:
        assert folder.stat().st_mode == (tmp_path / "ordinary").stat().st_mode
        assert len(folder.name) <= len("engine")


def test_libraries_that_cannot_solve_a_shape_are_no_engine(tmp_path, monkeypatch):
    monkeypatch.setattr(installer.Pip, "choose", lambda *_: [])
    with pytest.raises(AissrError, match=r"could not solve a test shape.*No module named"):
        installer.install(str(tmp_path / "engine"), list(Build("Empty", 1, 1)), str(tmp_path))
    assert not any(tmp_path.iterdir())
