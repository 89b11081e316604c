"""Set up .venv in the checkout if need be, and then do one job in it.

python tools/dev.py demo [ARGS]    run `aissr demo`
python tools/dev.py test [ARGS]    run pytest
python tools/dev.py lint           run ruff on all code, and mypy on the source
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TORCH = "torch==2.13.0"  # the version that the tests and the published figures ran on
FAKE_BPY = "fake-bpy-module==20261026"
STUBS = VENV / "stubs"  # kept apart, because they would hide the real bpy


def python(*args: str | Path, cwd: str | Path = ROOT, **environment: str) -> None:
    """Ends this program too, if it fails."""
    code = subprocess.call([PYTHON, *args], cwd=cwd, env=os.environ | environment)
    if code:
        sys.exit(code)


def set_up() -> None:
    if sys.version_info[:2] not in ((3, 11), (3, 13)):
        sys.exit("Run this with Python 3.11 or 3.13: Blender's bpy exists for no other.")
    stamp, wanted = VENV / "installed", TORCH.encode() + (ROOT / "pyproject.toml").read_bytes()
    if not stamp.exists() or stamp.read_bytes() != wanted:
        print(f"Installing into {VENV}", flush=True)
        venv.create(VENV, with_pip=True)
        python(
            "-m", "pip", "install", "--quiet", TORCH, "--editable", ".[blender,cluster,train,dev]"
        )
        stamp.write_bytes(wanted)


def lint() -> None:
    python("-m", "ruff", "check")
    python("-m", "ruff", "format", "--check")
    if not STUBS.exists():
        python("-m", "pip", "install", "--quiet", "--no-deps", "--target", STUBS, FAKE_BPY)
    with tempfile.TemporaryDirectory() as folder:  # mypy needs the package under its own name
        (Path(folder) / "aissr").symlink_to(ROOT, target_is_directory=True)
        options = "--config-file", ROOT / "pyproject.toml", "--cache-dir", ROOT / ".mypy_cache"
        python("-m", "mypy", *options, cwd=folder, PYTHONPATH=str(STUBS))


if __name__ == "__main__":
    job, *arguments = sys.argv[1:] or [""]
    if job not in ("demo", "test", "lint"):
        sys.exit(__doc__)
    set_up()
    if job == "demo":
        python("-c", "import aissr.cli; exit(aissr.cli.main())", "demo", *arguments, cwd=Path.cwd())
    elif job == "test":
        python("-m", "pytest", *arguments)
    else:
        lint()
