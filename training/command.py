"""`aissr train`"""

import argparse
import csv
from pathlib import Path

import torch
from tqdm import tqdm

from ..engine.errors import AissrError
from ..engine.network.model import Config, Network
from ..engine.network.weights import save_network
from ..engine.settings import DEVICES
from .data import Clouds, read_clouds
from .recipes import RECIPES
from .trainer import Run, train

NETWORKS = {"paper": Config(), "small": Config(points=1024, features=64, width=32, group=12)}
SAVE_EVERY = 200  # steps


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "aissr train",
        description="Train the AISSR network on point clouds, with no labels.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("data", type=Path, help="an npz file whose `points` are (shapes, points, 3) and Z-up")
    add("--out", type=Path, required=True, help="a new folder for aissr.safetensors and log.csv")
    add("--recipe", choices=RECIPES, default="steady", help="the loss weights and their schedule")
    add("--network", choices=NETWORKS, default="paper", help="the network's size")
    add("--steps", type=positive, default=Run.steps, help="the schedule is scaled to this length")
    add("--batch", type=positive, default=Run.batch, help="shapes in a step")
    add("--samples", type=positive, default=Run.samples, help="points on each primitive")
    add("--precision", choices=("no", "bf16"), default=Run.precision, help="mixed precision")
    add("--device", choices=DEVICES, default=Run.device, help="where to train")
    add("--seed", type=int, default=0, help="for the weights and the order of the data")
    return parser


def main(argv: list[str]) -> int:
    args = parser().parse_args(argv)
    weights = args.out / "aissr.safetensors"
    if weights.exists():
        raise AissrError(f"{weights} exists: choose another --out, or remove it")
    torch.manual_seed(args.seed)
    network = Network(NETWORKS[args.network])
    clouds = Clouds(*read_clouds(args.data), network.config.points)
    run = Run(args.steps, args.batch, args.samples, args.precision, args.device)

    args.out.mkdir(parents=True, exist_ok=True)
    steps = tqdm(train(network, clouds, RECIPES[args.recipe], run), total=run.steps, unit="step")
    with (args.out / "log.csv").open("w", buffering=1, newline="") as file:
        log = csv.writer(file)
        for step, figures in enumerate(steps, 1):
            if step == 1:
                log.writerow(["step", *figures])
            log.writerow([step, *(f"{value:.5g}" for value in figures.values())])
            steps.set_postfix(
                reconstruction=figures["reconstruction"], parts=figures["parts"], refresh=False
            )
            if step % SAVE_EVERY == 0 or step == run.steps:
                save_network(network, weights)
    print(f"Wrote {weights}")
    return 0
