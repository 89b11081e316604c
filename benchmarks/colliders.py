"""The colliders' accuracy, count and vertex total, beside those of convex decompositions.

    aissr convert MESHES --out RESULTS --format json
    python benchmarks/peers.py vhacd MESHES/* --out VHACD
    python benchmarks/colliders.py MESHES RESULTS --scorer score.py --peers V-HACD=VHACD

The scorer is as in quality.py, and also has `read_parts(path)`. Every collider is scored and
counted as its mesh, as if the target had no native shapes.
"""

import argparse
import runpy
import time
from pathlib import Path

import numpy as np
import trimesh
from peers import Z_TO_Y
from sheet import contact_sheet

from aissr.engine.colliders.bodies import Collider, bodies_of
from aissr.engine.result.abstraction import Abstraction

COLUMNS = {
    "f1": ("F-score at 1 %", ".3f"),
    "error": ("Mean error, %", ".3f"),
    "iou": ("Volume IoU", ".3f"),
    "parts": ("Colliders", ".1f"),
    "vertices": ("Vertices", ".0f"),
}


def ours(results: Path, made: list[Collider], name: str) -> list[trimesh.Trimesh]:
    abstraction = Abstraction.from_json((results / f"{name}.json").read_bytes())
    (body,) = bodies_of(abstraction, [name] * len(abstraction.parts))
    made += body.colliders
    meshes = (trimesh.Trimesh(c.vertices, c.convex.triangles) for c in body.colliders)
    return [mesh.apply_transform(Z_TO_Y) for mesh in meshes]


def theirs(scorer: dict, folder: Path, name: str) -> list[trimesh.Trimesh]:
    return scorer["read_parts"](folder / f"{name}.glb")[0]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("meshes", type=Path)
    parser.add_argument("results", type=Path, help="a folder of NAME.json")
    parser.add_argument("--scorer", type=Path, required=True)
    parser.add_argument("--peers", nargs="+", default=[], metavar="NAME=DIR")
    parser.add_argument("--sheet", type=Path, help="draw our colliders into this picture")
    args = parser.parse_args()
    scorer = runpy.run_path(str(args.scorer))
    sources = {path.stem: scorer["read_source"](path) for path in scorer["scorable"](args.meshes)}

    made: list[Collider] = []
    started = time.process_time()
    rows = {"AISSR": [ours(args.results, made, name) for name in sources]}
    seconds = (time.process_time() - started) / len(sources)
    for title, _, folder in (peer.partition("=") for peer in args.peers):
        rows[title] = [theirs(scorer, Path(folder), name) for name in sources]

    titles = [f"Mean of {len(sources)} meshes", *(title for title, _ in COLUMNS.values())]
    print("| " + " | ".join(titles) + " |\n" + "|---" * len(titles) + "|")
    for title, results in rows.items():
        scores = [
            scorer["score"](source, hulls, range(len(hulls)))
            | {"vertices": sum(len(hull.vertices) for hull in hulls)}
            for source, hulls in zip(sources.values(), results, strict=True)
        ]
        cells = (f"{np.nanmean([s[k] for s in scores]):{form}}" for k, (_, form) in COLUMNS.items())
        print("| " + " | ".join([title, *cells]) + " |", flush=True)
    native = np.mean([collider.convex.shape != "hull" for collider in made])
    print(
        f"\n{native:.0%} of ours are native shapes. They took {seconds:.2f} s of CPU time a mesh."
    )
    if args.sheet:
        pairs = zip(sources.items(), rows["AISSR"], strict=True)
        contact_sheet([(*item, hulls, range(len(hulls))) for item, hulls in pairs]).save(args.sheet)


if __name__ == "__main__":
    main()
