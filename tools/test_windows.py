"""Test the Windows side under Wine, with the real torch: `python tools/test_windows.py`.

It runs on x86-64 Linux, and needs micromamba for a Windows Python. As root on Debian or Ubuntu it
installs Wine itself. What it downloads, about 1 GB when unpacked, is kept for the next run.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from contextlib import suppress
from email import message_from_bytes
from pathlib import Path

import build_zip

ROOT = Path(__file__).resolve().parents[1]
USER = "Ünal 王小明 Иванов Smith"  # of 21 characters
EXTENSIONS = f"users/{USER}/AppData/Roaming/Blender Foundation/Blender/4.5/extensions"
WINDOWS = ["--only-binary", ":all:", "--platform", "win_amd64", "--python-version", "3.11"]
WINE = {
    "USER": USER,
    "LANG": "C.UTF-8",
    "LC_ALL": "C.UTF-8",
    "WINEARCH": "win64",
    "WINEDEBUG": "-all",
    # No pop-ups, and Microsoft's C runtime: with Wine's, some of torch's C++ exceptions crash.
    "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=d;"
    "ucrtbase,vcruntime140,vcruntime140_1,msvcp140=n,b",
    "KMP_AFFINITY": "disabled",  # Intel's OpenMP cannot read Wine's processors
}


def run(*command: str | Path) -> None:
    if subprocess.call(command, stdin=subprocess.DEVNULL):
        sys.exit(f"This failed: {' '.join(map(str, command))}")


def pip(job: str, *arguments: str | Path) -> None:
    run(sys.executable, "-m", "pip", job, "--quiet", *WINDOWS, *arguments)


def wine(folder: Path, *command: str | Path, **settings: str) -> int:
    """Through a pipe, since Python does not start with Wine's console or a file as its output."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PIP_", "PYTHON", "TMP"))}
    relay = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
    code = subprocess.call(
        ["wine", *command],
        cwd=folder,
        env=inherited | WINE | {"WINEPREFIX": str(folder / "prefix")} | settings,
        stdin=subprocess.DEVNULL,
        stdout=relay.stdin,
        stderr=subprocess.STDOUT,
    )
    with suppress(subprocess.TimeoutExpired):  # Wine's services may keep the pipe open
        relay.communicate(timeout=2)
    relay.kill()
    return code


def set_up_wine(folder: Path) -> None:
    if not shutil.which("wine"):
        if os.geteuid() or not shutil.which("apt-get"):
            sys.exit("Install 64-bit Wine first, as with `sudo apt-get install wine wine64`.")
        run("apt-get", "update")
        run("apt-get", "install", "--yes", "--no-install-recommends", "wine", "wine64")
    if not (folder / "prefix" / "ready").exists():
        if wine(folder, "wineboot", "--init") or wine(folder, "winecfg", "-v", "win10"):
            sys.exit("Wine did not start.")
        (folder / "prefix" / "ready").touch()


def windows_python(folder: Path) -> Path:
    """Like Blender's, it has no torch."""
    home = folder / "python"
    if not (home / "Lib/site-packages/pytest").exists():
        if not shutil.which("micromamba"):
            sys.exit("Install micromamba first: it fetches the Windows Python.")
        shutil.rmtree(home, ignore_errors=True)
        options = "--yes", "--quiet", "--platform", "win-64", "--channel", "conda-forge"
        run("micromamba", "create", *options, "--prefix", home, "python=3.11")
        shutil.rmtree(home / "lib", ignore_errors=True)  # which Wine would take for `Lib`
        pip("install", "--target", home / "Lib/site-packages", "pytest", "colorama", "hypothesis")
    return home / "python.exe"


def windows_wheels(folder: Path, torch: str) -> Path:
    """pip reads markers for this system, and would fetch CUDA: so torch's needs are named here."""
    wheels = folder / f"wheels-{torch}"
    pip("download", "--dest", wheels, "--no-deps", f"torch=={torch}", "entmax")
    with zipfile.ZipFile(next(wheels.glob("torch-*.whl"))) as wheel:
        metadata = message_from_bytes(wheel.read(f"torch-{torch}.dist-info/METADATA"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    needs = [*metadata.get_all("Requires-Dist", []), *project["dependencies"]]
    needs = [need for need in needs if not re.search(r"^torch\b|^entmax\b|;", need)]
    needs += ["colorama", "safetensors==0.4.2"]  # newer ones do not load in Wine 8
    pip("download", "--dest", wheels, *needs, *(["numpy<2"] if torch.startswith("2.2.") else []))
    return wheels


def install_extension(folder: Path) -> Path:
    """Where Blender would put it."""
    extensions = folder / "prefix/drive_c" / EXTENSIONS
    shutil.rmtree(extensions, ignore_errors=True)
    with zipfile.ZipFile(build_zip.build(folder)) as archive:
        archive.extractall(extensions / "user_default/aissr")
    return extensions


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to pytest.")
    parser.add_argument("--folder", type=Path, default=Path.home() / ".cache/aissr/wine")
    parser.add_argument("--torch", default="2.13.0", help="the version; default: %(default)s")
    parser.add_argument("--engine", action="store_true", help="then run the engine's tests too")
    args, options = parser.parse_known_args()
    folder = args.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    print(f"Preparing Wine, Python and the wheels in {folder}", flush=True)
    set_up_wine(folder)
    python, wheels = windows_python(folder), windows_wheels(folder, args.torch)
    extensions = install_extension(folder)
    shutil.rmtree(folder / "tests", ignore_errors=True)
    shutil.copytree(ROOT / "tests", folder / "tests")
    pytest = "-B", "-Xutf8", "-m", "pytest", "--import-mode=importlib", "-p", "no:cacheprovider"
    path = f"C:/{EXTENSIONS}/user_default"
    settings = {"PYTHONPATH": path, "AISSR_WINE_WHEELS": f"Z:{wheels}"}
    code = wine(folder, python, *pytest, "-v", "tests/windows", *options, **settings)
    if args.engine and not code:
        engine = extensions / ".user/user_default/aissr/engine/Scripts/python.exe"
        shutil.copytree(ROOT / "training", extensions / "user_default/aissr/training")  # for shapes
        libraries = python.parent / "Lib/site-packages"
        path += f";Z:{libraries}"
        pip("install", "--no-deps", "--upgrade", "--target", libraries, "manifold3d")
        code = wine(folder, engine, *pytest, "-q", "tests/engine", *options, PYTHONPATH=path)
    return code


if __name__ == "__main__":
    sys.exit(main())
