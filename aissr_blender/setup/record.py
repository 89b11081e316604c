"""The layout of a private environment, and the record that marks it as complete."""

import json
import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
RECORD = "aissr-engine.json"
VERSION = 1


def python_in(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def site_packages(environment: Path) -> Path:
    library = "Lib" if os.name == "nt" else f"lib/python{python_version()}"
    return environment / library / "site-packages"


def has_gpu_build(environment: Path) -> bool:
    """Whichever version of Python it is for."""
    folders = ("Lib/site-packages", "lib/*/site-packages")
    return any(any(environment.glob(f"{folder}/torch/lib/*torch_cuda.*")) for folder in folders)


@cache
def requirements() -> list[str]:
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return sorted(project["dependencies"])


def python_version() -> str:
    return f"{sys.version_info.major}.{sys.version_info.minor}"


def write_record(environment: Path, requirements: list[str]) -> None:
    """Record that the environment is made from the running Python and has these libraries."""
    record = {
        "version": VERSION,
        "requirements": requirements,
        "base": str(Path(sys.executable).resolve()),
        "python": python_version(),
    }
    (environment / RECORD).write_text(json.dumps(record), encoding="utf-8")


def read_record(environment: Path) -> dict[str, Any] | None:
    try:
        record = json.loads((environment / RECORD).read_bytes())
    except (OSError, ValueError):
        return None
    return record if isinstance(record, dict) and record.get("version") == VERSION else None
