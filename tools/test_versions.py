"""Run the add-on's tests on bpy 4.2, 4.5 and the newest 5.x: `python tools/test_versions.py`.

Run it with the project's own Python 3.11, whose torch serves as the engine for all three. Each bpy
gets an environment of about 1 GB, which is kept. The newest needs Python 3.13.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VERSIONS = {"4.2": ("bpy==4.2.*", "numpy<2"), "4.5": ("bpy==4.5.*",), "5": ("bpy>=5.1,<6",)}


def passes(version: str, base: str, folder: Path, options: list[str]) -> bool:
    python = str(folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
    if not Path(python).exists():
        subprocess.run([base, "-m", "venv", str(folder)], check=True)
    install = [python, "-m", "pip", "install", "--quiet"]
    subprocess.run([*install, "--upgrade", *VERSIONS[version], "pytest"], check=True)
    subprocess.run([*install, "--no-deps", "--editable", str(ROOT)], check=True)
    tests = "tests/aissr_blender", "--ignore=tests/aissr_blender/batch"
    environment = {**os.environ, "AISSR_TEST_PYTHON": sys.executable}
    command = [python, "-m", "pytest", "-q", *tests, *options]
    return subprocess.run(command, cwd=ROOT, env=environment).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to pytest.")
    parser.add_argument("--only", choices=VERSIONS, help="one version alone")
    parser.add_argument("--python313", default="python3.13", help="the Python for bpy 5")
    parser.add_argument("--folder", type=Path, default=ROOT, help="where the environments go")
    args, options = parser.parse_known_args()
    passed = {}
    for version in [args.only] if args.only else VERSIONS:
        base = args.python313 if version == "5" else sys.executable
        passed[version] = passes(version, base, args.folder / f".venv-bpy{version}", options)
    for version, good in passed.items():
        print(f"bpy {version}: {'passed' if good else 'FAILED'}")
    return int(not all(passed.values()))


if __name__ == "__main__":
    sys.exit(main())
