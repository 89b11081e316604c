"""Time and peak memory of the Python API and the trainer, on generated inputs of many sizes.

    python benchmarks/sizes.py

Each row runs in a new process. Its time leaves the start out, and its memory does not.
"""

import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import trimesh
from scale import table

import aissr


def room() -> trimesh.Trimesh:
    """Nine pieces of generated furniture, side by side."""
    from aissr.training.data.procedural import build, triangles_of

    rng, pieces = np.random.default_rng(0), []
    for i, family in enumerate(["chair", "table", "shelf"] * 3):
        piece = trimesh.Trimesh(*triangles_of(build(family, rng))[:2])
        pieces.append(piece.apply_scale(1 / piece.scale).apply_translation((i // 3, i % 3, 0)))
    return trimesh.util.concatenate(pieces)


def solve(make, **settings) -> tuple[str, float]:
    mesh, cube = make(), trimesh.creation.box()
    aissr.abstract(cube.vertices, cube.faces, method="network")
    start = time.perf_counter()
    result = aissr.abstract(mesh.vertices, mesh.faces, **settings)
    return f"{len(result.parts)} parts, fit {result.fit:.2f}", time.perf_counter() - start


def train(network: str, batch: int, steps: int) -> tuple[str, float]:
    from aissr.training.command import main

    with tempfile.TemporaryDirectory() as folder:
        flags = f"--network={network}", f"--batch={batch}", f"--steps={steps}", f"--out={folder}"
        start = time.perf_counter()
        main(["procedural:64", "--precision=bf16", *flags])
        seconds = time.perf_counter() - start
    return f"{batch * steps / seconds:.0f} shapes a second", seconds


CASES = {
    "A box of 12 triangles": partial(solve, trimesh.creation.box),
    **{
        f"A table of {count:,} triangles": partial(solve, partial(table, count))
        for count in (10_000, 500_000, 5_000_000)
    },
    **{f"A room, at most {cap} parts": partial(solve, room, max_parts=cap) for cap in (8, 32, 128)},
    "Training `anchored`, 100 steps of 24": partial(train, "anchored", 24, 100),
    "Training `paper`, 10 steps of 8": partial(train, "paper", 8, 10),
}


def measure(name: str) -> str:
    result, seconds = CASES[name]()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts in kB
    return f"| {name} | {seconds:.2f} | {peak:.2f} | {result} |"


if __name__ == "__main__":
    print("| Input | Seconds | Peak, GB | Result |\n|---|---|---|---|")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for line in pool.map(measure, CASES):
            print(line, flush=True)
