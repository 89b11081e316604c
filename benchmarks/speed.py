"""Speed and quality beside V-HACD and CoACD, and the other figures of docs/speed.md.

    python benchmarks/speed.py MESHES --scorer score.py [--pytorch3d PYTHON] [--without coacd]

Run it on a quiet machine. The scorer is as in quality.py, and also has `score_folder` and `mean`.
The peers need `pip install vhacdx coacd`. What each program wrote is kept in `--out`.
"""

import argparse
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import blender_speed
import gpu
import trimesh
from quality import Y_TO_Z
from scale import AISSR

import aissr

HERE = Path(__file__).resolve().parent
PEERS = {"vhacd": "V-HACD", "coacd": "CoACD"}
UNKNOWN = "not measured"


def wall(command: list) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def beside(ours: float, theirs: float | None, name: str, unit: str = "s") -> str:
    if theirs is None:
        return f"{ours:.1f} {unit}; {name} {UNKNOWN}"
    return f"{ours:.1f} {unit}; {name} {theirs:.1f} {unit}: {theirs / ours:.1f}x"


def network_seconds(meshes: list[trimesh.Trimesh]) -> float:
    """For all of them, one after another in a warm process."""
    aissr.abstract(meshes[0].vertices, meshes[0].faces, method="network", device="cpu")
    start = time.perf_counter()
    for mesh in meshes:
        aissr.abstract(mesh.vertices, mesh.faces, method="network", device="cpu")
    return time.perf_counter() - start


def loss_milliseconds(python: str, which: str) -> float:
    with tempfile.TemporaryDirectory() as folder:  # another Python has no aissr installed
        Path(folder, "aissr").symlink_to(HERE.parent, target_is_directory=True)
        environment = os.environ | {"PYTHONPATH": folder}
        output = subprocess.check_output([python, HERE / "losses.py", which], env=environment)
    return 1000 * float(output.split()[-1])


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("meshes", type=Path)
    parser.add_argument("--scorer", type=Path, required=True)
    parser.add_argument("--pytorch3d", metavar="PYTHON", help="a Python that has PyTorch3D")
    parser.add_argument("--without", nargs="+", default=[], choices=PEERS)
    parser.add_argument("--out", type=Path, default=Path("out/speed"))
    args = parser.parse_args()
    scorer = runpy.run_path(str(args.scorer))
    files = scorer["scorable"](args.meshes)

    commands = {"aissr": [*AISSR, "convert", "--device=cpu"]}
    commands |= {p: [sys.executable, HERE / "peers.py", p] for p in PEERS if p not in args.without}
    seconds, folders = {}, {name: args.out / f"{name}-results" for name in commands}
    for name, command in commands.items():
        shutil.rmtree(folders[name], ignore_errors=True)  # or its files would be skipped
        seconds[name] = wall([*command, *files, "--out", folders[name]])

    print("| What | Measured |\n|---|---|")
    for peer, title in PEERS.items():
        figure = beside(seconds["aissr"], seconds.get(peer), title)
        row(f"`aissr convert`, {len(files)} meshes", figure)
    meshes = [scorer["read_source"](file).apply_transform(Y_TO_Z) for file in files]
    figure = beside(network_seconds(meshes), seconds.get("vhacd"), "V-HACD")
    row("The network method, warm", figure)
    theirs = args.pytorch3d and loss_milliseconds(args.pytorch3d, "pytorch3d")
    figure = beside(loss_milliseconds(sys.executable, "ours"), theirs, "PyTorch3D", "ms")
    row("Sampling, losses and backward pass, a shape", figure)
    for name, value in blender_speed.measure(slow=True).items():
        row(name.capitalize(), f"{1000 * value:,.1f} ms")
    for cells in gpu.rows():
        row(*cells)

    columns = "error", "f1", "iou", "parts", "kinds", "twins"
    print("\n| | " + " | ".join(columns) + " |\n" + "|---" * (len(columns) + 1) + "|")
    for name in commands:
        mean = scorer["mean"](scorer["score_folder"](args.meshes, folders[name]))
        row(name, *(f"{mean[column]:.3f}" for column in columns))


if __name__ == "__main__":
    main()
