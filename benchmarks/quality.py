"""Abstract a folder of meshes, print the figures, and draw a contact sheet.

python benchmarks/quality.py MESHES [--scorer score.py] [--posed SEED] [--max-parts N] [--detail X]

A scorer is a Python file with `scorable(folder)`, `read_source(path)` and
`score(source, parts, kinds)`. Without one, the figures are the engine's own, and those of sight.py.
"""

import argparse
import runpy
import time
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation
from sheet import contact_sheet
from sight import sight_errors

import aissr
from aissr.engine.registry import METHODS

Y_UP, Z_UP = (".obj", ".glb"), (".stl", ".ply", ".off")
Y_TO_Z = trimesh.transformations.rotation_matrix(np.pi / 2, (1, 0, 0))


def read_meshes(folder: Path, scorer: dict) -> dict[str, trimesh.Trimesh]:
    """By name, Y-up."""
    if scorer:
        return {path.stem: scorer["read_source"](path) for path in scorer["scorable"](folder)}
    paths = (path for path in sorted(folder.iterdir()) if path.suffix in Y_UP + Z_UP)
    meshes = {path: trimesh.load_mesh(path) for path in paths}
    return {
        path.stem: mesh if path.suffix in Y_UP else mesh.apply_transform(Y_TO_Z.T)
        for path, mesh in meshes.items()
        if len(mesh.faces)
    }


def random_pose(rng: np.random.Generator) -> np.ndarray:
    """Turned, scaled by 0.01 to 1000, and moved."""
    pose, scale = np.eye(4), 10 ** rng.uniform(-2, 3)
    pose[:3, :3] = scale * Rotation.random(random_state=rng).as_matrix()
    pose[:3, 3] = scale * rng.normal(0, 10, 3)
    return pose


def line(name: str, row: dict[str, float]) -> str:
    return f"{name:20}" + "  ".join(f"{key} {value:.3f}" for key, value in row.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meshes", type=Path)
    parser.add_argument("--scorer", type=Path)
    parser.add_argument("--sheet", type=Path, default=Path("out/sheet.png"))
    parser.add_argument("--posed", type=int, metavar="SEED", help="pose each mesh at random")
    parser.add_argument("--method", choices=METHODS, default=aissr.Settings.method)
    parser.add_argument("--max-parts", type=int, default=aissr.Settings.max_parts)
    parser.add_argument("--detail", type=float, default=aissr.Settings.detail)
    parser.add_argument("--no-proposals", action="store_true", help="leave the network out")
    args = parser.parse_args()
    settings = {"method": args.method, "max_parts": args.max_parts, "detail": args.detail}
    settings["proposals"] = not args.no_proposals
    scorer = runpy.run_path(str(args.scorer)) if args.scorer else {}
    rng = np.random.default_rng(args.posed)

    rows, entries = [], []
    for name, mesh in read_meshes(args.meshes, scorer).items():
        pose = Y_TO_Z if args.posed is None else random_pose(rng)
        vertices, start = trimesh.transform_points(mesh.vertices, pose), time.perf_counter()
        result = aissr.abstract(vertices, mesh.faces, **settings)
        seconds = time.perf_counter() - start
        parts = [trimesh.Trimesh(*m).apply_transform(np.linalg.inv(pose)) for m in result.meshes()]
        kinds = [part.kind for part in result.parts]
        row = {"parts": len(parts), "kinds": len(result.kinds), "fit": result.fit, "s": seconds}
        row |= sight_errors(mesh, parts) | {"flaws": len(result.flaws)}
        rows.append((scorer["score"](mesh, parts, kinds) if scorer else {}) | row)
        entries.append((name, mesh, parts, kinds))
        print(line(name, rows[-1]), flush=True)
    print(line(f"mean of {len(rows)}", {k: np.nanmean([r[k] for r in rows]) for k in rows[0]}))
    args.sheet.parent.mkdir(parents=True, exist_ok=True)
    contact_sheet(entries).save(args.sheet)
    print(f"Wrote {args.sheet}")


if __name__ == "__main__":
    main()
