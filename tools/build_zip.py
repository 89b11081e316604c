"""Build the extension: `python tools/build_zip.py [FOLDER]` writes FOLDER/aissr-VERSION.zip.

It needs no Blender. The first run downloads pip's own wheel, which set-up uses.
"""

import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FILES = ("__init__.py", "cli.py", "blender_manifest.toml", "pyproject.toml", "LICENSE")
FOLDERS = ("aissr_blender", "batch", "engine")
PIP = "pip>=25.1,<27"


def pip_wheel() -> Path:
    cache = ROOT / "build" / "pip"
    if not any(cache.glob("pip-*.whl")):
        download = ["download", "--quiet", "--no-deps", "--only-binary", ":all:", "--dest", cache]
        subprocess.run([sys.executable, "-m", "pip", *map(str, download), PIP], check=True)
    return max(cache.glob("pip-*.whl"))


def build(folder: Path) -> Path:
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))
    paths = [ROOT / name for name in FILES]
    for name in FOLDERS:
        found = (path for path in (ROOT / name).rglob("*") if path.is_file())
        paths += sorted(p for p in found if p.suffix != ".pyc" and not p.name.startswith("."))
    wheel = pip_wheel()
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"{manifest['id']}-{manifest['version']}.zip"
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in paths:
            archive.write(path, path.relative_to(ROOT))
        archive.write(wheel, f"aissr_blender/setup/{wheel.name}")
    return target


if __name__ == "__main__":
    print(build(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist"))
