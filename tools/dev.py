"""Install what a job needs into .venv in the checkout, and then do the job there.

python tools/dev.py [--gpu] demo [ARGS]    run `aissr demo`
python tools/dev.py [--gpu] test [ARGS]    run pytest; with no ARGS, all the tests in two processes
python tools/dev.py [--gpu] lint           run ruff, mypy and import-linter

It takes the small build of torch, or with --gpu the one for this machine's NVIDIA card.
"""

import hashlib
import os
import subprocess
import sys
import tempfile
import venv
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
FAKE_BPY = "fake-bpy-module==20261026"
STUBS = VENV / "stubs"  # kept apart, because they would hide the real bpy
EXTRAS = {
    "demo": ("blender",),
    "lint": ("cluster", "train", "dev"),  # mypy reads their types
    "test": ("blender", "cluster", "train", "dev"),
}


def python(*args: str | Path, cwd: str | Path = ROOT, **environment: str) -> None:
    """Ends this program too, if it fails."""
    code = subprocess.call([PYTHON, *args], cwd=cwd, env=os.environ | environment)
    if code:
        sys.exit(code)


def load_package() -> None:
    """As `aissr`, whatever the checkout is called."""
    spec = spec_from_file_location("aissr", ROOT / "__init__.py")
    assert spec and spec.loader
    sys.modules["aissr"] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules["aissr"])


def set_up(extras: tuple[str, ...], gpu: bool) -> None:
    if sys.version_info[:2] not in ((3, 11), (3, 13)):
        sys.exit("Run this with Python 3.11 or 3.13: Blender's bpy exists for no other.")
    load_package()
    from aissr.aissr_blender.setup.builds import size_text, this_machines_build
    from aissr.aissr_blender.setup.record import has_gpu_build
    from aissr.engine.errors import AissrError

    try:
        build = this_machines_build("cuda" if gpu else "auto")
    except AissrError as error:
        sys.exit(f"Cannot install: {error}.")
    state = hashlib.sha256(build.torch.encode() + (ROOT / "pyproject.toml").read_bytes())
    wanted = {f"{extra} {state.hexdigest()}" for extra in extras}
    stamp = VENV / "installed"
    installed = set(stamp.read_text(encoding="utf-8").splitlines()) if stamp.exists() else set()
    needs_gpu_build = "CUDA" in build.name and not has_gpu_build(VENV)
    if wanted <= installed and not needs_gpu_build:
        return
    print(f"Installing into {VENV}: torch for {build.name} (about {size_text(build.download)})")
    print(f"and the extras {', '.join(extras)}", flush=True)
    if not stamp.exists():
        venv.create(VENV, with_pip=True)
    # torch goes first, or the usual index would give Linux a CUDA build of several gigabytes.
    if build.index_url and (needs_gpu_build or not finds_offline(build.torch)):
        index = "--index-url", build.index_url
        python("-m", "pip", "install", "--upgrade", "--no-deps", *index, build.torch)
    python("-m", "pip", "install", build.torch, *build.limits, "-e", f".[{','.join(extras)}]")
    stamp.write_text("\n".join(sorted(installed | wanted)), encoding="utf-8")


def finds_offline(torch: str) -> bool:
    """Whether it was installed already, or now is from a wheel folder in pip's settings."""
    command = [PYTHON, "-m", "pip", "install", "--no-index", "--no-deps", torch]
    return subprocess.run(command, capture_output=True).returncode == 0


def lint() -> None:
    python("-m", "ruff", "check")
    python("-m", "ruff", "format", "--check")
    if not STUBS.exists():
        python("-m", "pip", "install", "--quiet", "--no-deps", "--target", STUBS, FAKE_BPY)
    with tempfile.TemporaryDirectory() as folder:  # both need the package under its own name
        (Path(folder) / "aissr").symlink_to(ROOT, target_is_directory=True)
        options = "--config-file", ROOT / "pyproject.toml", "--cache-dir", ROOT / ".mypy_cache"
        python("-m", "mypy", *options, cwd=folder, PYTHONPATH=str(STUBS))
        linter = "from importlinter.cli import lint_imports_command as main; main()"
        python("-c", linter, "--no-cache", ROOT / "pyproject.toml", cwd=folder)


if __name__ == "__main__":
    gpu = sys.argv[1:2] == ["--gpu"]
    job, *arguments = sys.argv[1 + gpu :] or [""]
    if job not in EXTRAS:
        sys.exit(__doc__)
    set_up(EXTRAS[job], gpu)
    if job == "demo":
        python("-c", "import aissr.cli; exit(aissr.cli.main())", "demo", *arguments, cwd=Path.cwd())
    elif job == "test":
        python("-m", "pytest", *(arguments or ["--numprocesses=2", "--dist=loadfile"]))
    else:
        lint()
