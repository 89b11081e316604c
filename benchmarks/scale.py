"""Time and memory of `aissr convert` on large meshes and on many files.

    python benchmarks/scale.py large [--triangles N...] [--suffixes stl obj ...] [-- FLAG...]
    python benchmarks/scale.py many [--files N] [-- FLAG...]

Flags after `--` go to `aissr convert`. Memory is the sum over its processes. Needs psutil.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import trimesh

AISSR = [sys.executable, "-c", "import sys, aissr.cli; sys.exit(aissr.cli.main())"]
SUFFIXES = ("stl", "ply", "obj", "glb", "off")


@dataclass(frozen=True)
class Run:
    wall: float
    cpu: float
    samples: np.ndarray  # rows of: files written so far, and GB in use


def table(triangles: int, seed: int = 0) -> trimesh.Trimesh:
    """A round top on four legs, with about this many triangles."""
    rng = np.random.default_rng(seed)
    radius, height = rng.uniform(0.4, 0.8, 2)
    rings = max(4, round((triangles / 20) ** 0.5))
    turn = np.linspace(0, np.pi, rings + 2)
    ball = trimesh.creation.revolve(np.c_[np.sin(turn), -np.cos(turn)], sections=2 * rings)
    pieces = [(ball.vertices * (radius, radius, 0.04) + (0, 0, height))]
    for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        place = (0.6 * radius * x, 0.6 * radius * y, height / 2)
        pieces.append(ball.vertices * (0.04, 0.04, height / 2) + place)
    faces = [ball.faces + index * len(ball.vertices) for index in range(len(pieces))]
    return trimesh.Trimesh(np.concatenate(pieces), np.concatenate(faces), process=False)


def measure(source: Path, flags: list[str]) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        out, samples = Path(folder), []
        before, started = psutil.Process().cpu_times(), time.monotonic()
        command = [*AISSR, "convert", str(source), "--out", folder, *flags]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                used = sum(p.memory_info().rss for p in [parent, *parent.children(recursive=True)])
                samples.append((sum(1 for _ in out.glob("*.glb")), used / 1e9))
            time.sleep(0.25 if source.is_dir() else 0.03)
        wall, after = time.monotonic() - started, psutil.Process().cpu_times()
        if process.returncode:
            files = json.loads((out / "report.json").read_text())["files"]
            raise SystemExit([file for file in files if file["status"] == "failed"])
    cpu = sum(getattr(after, t) - getattr(before, t) for t in ("children_user", "children_system"))
    return Run(wall, cpu, np.array(samples))


def large(folder: Path, sizes: list[int], suffixes: list[str], flags: list[str]) -> None:
    print("| Format | Triangles | File, MB | Wall, s | CPU, s | Peak, GB |\n" + "|---" * 6 + "|")
    for suffix in suffixes:
        for size in sizes:
            mesh, path = table(size), folder / f"table.{suffix}"
            mesh.export(path)
            run = measure(path, flags)
            cells = suffix.upper(), f"{len(mesh.faces):,}", f"{path.stat().st_size / 1e6:.0f}"
            figures = f"{run.wall:.1f}", f"{run.cpu:.1f}", f"{run.samples[:, 1].max():.2f}"
            print("| " + " | ".join(cells + figures) + " |", flush=True)
            path.unlink()


def many(folder: Path, files: int, flags: list[str]) -> None:
    for index in range(files):
        table(5000, index).export(folder / f"{index:05}.{SUFFIXES[index % len(SUFFIXES)]}")
    run = measure(folder, flags)
    print(f"{files} files: {run.wall:.0f} s of wall time, {run.cpu:.0f} s of CPU time\n")
    print("| Files done | Peak, GB |\n|---|---|")
    done, used = run.samples.T
    for low in range(0, files, step := max(1, files // 5)):
        print(f"| {low} to {low + step} | {used[(low <= done) & (done <= low + step)].max():.2f} |")


def main() -> None:
    split = [*sys.argv, "--"].index("--")
    own, flags = sys.argv[1:split], sys.argv[split + 1 :]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=("large", "many"))
    parser.add_argument("--triangles", type=int, nargs="+", default=[50_000, 1_250_000, 5_000_000])
    parser.add_argument("--suffixes", nargs="+", choices=SUFFIXES, default=SUFFIXES)
    parser.add_argument("--files", type=int, default=1000)
    args = parser.parse_args(own)
    with tempfile.TemporaryDirectory() as folder:
        if args.what == "large":
            large(Path(folder), args.triangles, args.suffixes, flags)
        else:
            many(Path(folder), args.files, flags)


if __name__ == "__main__":
    main()
