"""The GPU tests, and then the speed of training and of the default method on the GPU.

    python benchmarks/gpu.py [--device cpu]

It needs no bpy and no data: the shapes are generated. `--device cpu` is a brief trial of this file.
"""

import argparse
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

import numpy as np
import torch

import aissr
from aissr.engine.device import choose_device
from aissr.engine.methods.network.model import Config, Network
from aissr.training.data.families import FAMILIES
from aissr.training.data.procedural import Generated, build, triangles_of
from aissr.training.data.stream import Stream
from aissr.training.plan import Plan
from aissr.training.recipes import RECIPES
from aissr.training.trainer import Trainer

TESTS = Path(__file__).resolve().parents[1] / "tests/engine/test_gpu.py"
ROWS = (
    "Training the paper's model on a GPU",
    "The default method on a GPU, batched",
    "The default method on a GPU, one shape",
)


def training(device: str, batch: int, steps: int) -> str:
    clouds = [*Generated(tuple(FAMILIES), "train", batch)]
    plan = Plan(Config(), RECIPES["paper"], 2 * steps, batch, precision="bf16")
    stream = Stream([clouds], plan.config.points, 0, balance=False, augment=False)
    run = Trainer(Network(plan.config), stream, plan, device).run(workers=batch // 16)
    list(islice(run, steps))  # to warm up
    start = time.perf_counter()
    list(run)
    return f"{steps * batch / (time.perf_counter() - start):,.0f} shapes a second"


def solving(device: str, count: int) -> tuple[str, str]:
    rng, families = np.random.default_rng(0), [*FAMILIES]
    shapes = [triangles_of(build(families[i % len(families)], rng))[:2] for i in range(count)]
    times = []
    for shape in shapes[: len(families) + 1]:
        start = time.perf_counter()
        aissr.abstract(*shape, device=device)
        times.append(time.perf_counter() - start)
    start = time.perf_counter()
    aissr.abstract_many(shapes, device=device)
    rate = count / (time.perf_counter() - start)
    return f"{rate:.1f} shapes a second", f"{np.mean(times[1:]):.2f} s"


def rows(device: str = "auto") -> list[tuple[str, str]]:
    """What was timed, and its figure."""
    if device == "cpu":
        figures = training(device, 2, 2), *solving(device, 2)
    elif choose_device(device).type == "cpu":
        figures = ("not measured",) * 3
    else:
        device = choose_device(device).type  # "auto" would take the CPU if that is quicker
        figures = training(device, Plan.batch, 30), *solving(device, 64)
    return list(zip(ROWS, figures, strict=True))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    device = parser.parse_args().device
    code = subprocess.call([sys.executable, "-m", "pytest", "-rs", TESTS])
    print(f"torch {torch.__version__} on {choose_device(device)}")
    for cells in rows(device):
        print("| " + " | ".join(cells) + " |")
    return code


if __name__ == "__main__":
    sys.exit(main())
