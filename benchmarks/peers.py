"""Run a convex decomposition over mesh files, to compare with.

    python benchmarks/peers.py vhacd|coacd FILE... --out DIR [--jobs N]

It writes DIR/NAME.glb with one node a hull, where Blender's importers would put the source. Each
peer has its defaults, but for a cap of 16 hulls. Needs `pip install vhacdx coacd`.
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import trimesh

HULLS = 16
Y_UP = (".obj", ".glb", ".gltf")  # the other formats are read as Z-up
Z_TO_Y = trimesh.transformations.rotation_matrix(-np.pi / 2, (1, 0, 0))
Hulls = list[tuple[np.ndarray, np.ndarray]]  # each one's vertices (V, 3) and triangles (F, 3)


def vhacd(mesh: trimesh.Trimesh) -> Hulls:
    from vhacdx import compute_vhacd

    faces = np.insert(mesh.faces, 0, 3, axis=1).ravel().astype(np.uint32)  # each behind its count
    return list(compute_vhacd(np.asarray(mesh.vertices), faces, maxConvexHulls=HULLS))


def coacd(mesh: trimesh.Trimesh) -> Hulls:
    import coacd

    coacd.set_log_level("error")
    return list(coacd.run_coacd(coacd.Mesh(mesh.vertices, mesh.faces), max_convex_hull=HULLS))


PEERS = {"vhacd": vhacd, "coacd": coacd}


def decompose(peer: str, out: Path, path: Path) -> None:
    loaded = trimesh.load(path, force="mesh", process=False, skip_materials=True)
    mesh = trimesh.Trimesh(loaded.vertices, loaded.faces)  # welded
    turn = np.eye(4) if path.suffix.lower() in Y_UP else Z_TO_Y
    hulls = [trimesh.Trimesh(*h, process=False).apply_transform(turn) for h in PEERS[peer](mesh)]
    trimesh.Scene(hulls).export(out / f"{path.stem}.glb")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--jobs", type=int, metavar="N", help="default: one a core")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    started = time.monotonic()
    largest_first = sorted(args.files, key=lambda path: -path.stat().st_size)
    with ProcessPoolExecutor(args.jobs) as pool:
        list(pool.map(partial(decompose, args.peer, args.out), largest_first))
    print(f"{len(args.files)} done in {time.monotonic() - started:.1f} s: {args.out}")


if __name__ == "__main__":
    main()
