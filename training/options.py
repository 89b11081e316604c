"""The options of `aissr train`, and the network and the recipe that they describe."""

import argparse
import json
import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from ..engine.errors import AissrError
from ..engine.methods.network.model import ENCODERS
from ..engine.methods.neural_parts.model import PART_ENCODERS
from ..engine.methods.weights import MODELS, load_network
from ..engine.settings import DEVICES
from .arguments import at_least
from .data import sources
from .methods import METHODS
from .plan import NETWORKS, Plan
from .recipes import RECIPES, Recipe

SIZES = {
    "points": "N, the points in a cloud",
    "parts": "M, the most parts in a shape",
    "semantics": "S, the most semantic classes",
    "features": "D, the length of a part's features",
    "width": "the width of the encoder's first layer",
    "group": "the neighbours that the encoder first pools",
    "hidden": "the width of the cuboid decoder",
    "layers": "the coupling layers of a neural part",
    "image": "the side of resnet18's renders in pixels",
}
# Table VII's switches, and ours for the revival loss.
LOSSES = ("hausdorff", "anti-collapse", "compactness", "alignment", "revival")
MECHANISMS = ("adaptive-temperature", "sparsemax")


def quota(text: str) -> tuple[str, int]:
    category, _, count = text.rpartition("=")
    return category, int(at_least(0)(count))


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "aissr train",
        description="Train a network, with no labels from people. The same command resumes a run.",
    )
    add = parser.add_argument
    add("data", nargs="+", metavar="DATA", help=f"{sources.HELP}. Several are drawn equally often")
    add("--out", type=Path, required=True, help="a folder for the weights, checkpoint and logs")
    add("--method", choices=METHODS, default="network", help="whose network (default: AISSR's)")

    add = parser.add_argument_group("network").add_argument
    add("--init", metavar="FILE", help="fine-tune these weights, or `shipped`")
    add("--network", choices=NETWORKS, help="the sizes to start from (default: paper)")
    add(
        "--encoder",
        choices=(*ENCODERS, *PART_ENCODERS),
        help="default: pointnet++. For neural-parts: pointnet, or resnet18 on renders",
    )
    for name, meaning in SIZES.items():
        presets = next(c.networks for c in METHODS.values() if hasattr(c.networks["paper"], name))
        sizes = ", ".join(f"{key} {getattr(config, name)}" for key, config in presets.items())
        add(f"--{name}", type=int, help=f"{meaning} ({sizes})")

    group = parser.add_argument_group("recipe")
    add, length = group.add_argument, group.add_mutually_exclusive_group().add_argument
    add("--recipe", choices=RECIPES, help="default: steady, or taught for an anchored network")
    add(
        "--teach",
        nargs="+",
        type=quota,
        default=[],
        metavar="[CATEGORY=]COUNT",
        help="the most shapes of each category that a taught recipe uses (default: all)",
    )
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="change the recipe")
    add("--without", action="append", default=[], choices=LOSSES + MECHANISMS, help="an ablation")
    length("--steps", type=at_least(1), default=Plan.steps, help="default: %(default)s")
    length("--epochs", type=at_least(1), help="the length in passes over the data")
    batches = ", ".join(f"{method.batch} for {name}" for name, method in METHODS.items())
    add("--batch", type=at_least(2), default=Plan.batch, help=f"shapes a step ({batches})")
    add("--samples", type=at_least(1), default=Plan.samples, help="I, the points on a primitive")
    add("--precision", choices=("no", "bf16"), default=Plan.precision, help="mixed precision")
    add("--seed", type=at_least(0), default=Plan.seed, help="for all that is random")

    add = parser.add_argument_group("running").add_argument
    add("--device", choices=DEVICES, default="auto")
    add("--minutes", type=at_least(0, float), default=math.inf, help="save and stop after so long")
    add("--save-every", type=at_least(1), default=200, metavar="STEPS", help="default: %(default)s")
    add("--validate", metavar="DATA", help="plot the Chamfer distance on some of its test shapes")
    sources.add_arguments(parser)
    return parser


def parse(argv: list[str]) -> argparse.Namespace:
    """With the defaults of the method that is asked for."""
    options = parser()
    method = METHODS[options.parse_args(argv).method]
    options.set_defaults(batch=method.batch, samples=method.samples)
    return options.parse_args(argv)


def first_network(args: argparse.Namespace) -> Any:
    chosen: dict[str, Any] = {
        name: value for name in (*SIZES, "encoder") if (value := getattr(args, name)) is not None
    }
    chosen |= {name.replace("-", "_"): False for name in args.without if name in MECHANISMS}
    model = MODELS[args.method]
    if args.init is None:
        config = _named(METHODS[args.method].networks, args.network or "paper", "--network", args)
        if foreign := chosen.keys() - vars(config):
            raise AissrError(f"--method {args.method} has no {min(foreign)} to set")
        torch.manual_seed(args.seed % 2**63)
        return model.network(replace(config, **chosen))
    if chosen or args.network:
        raise AissrError(f"--init fixes the network: {next(iter(chosen), 'network')} cannot be set")
    return load_network(model.shipped if args.init == "shipped" else Path(args.init), args.method)


def recipe(args: argparse.Namespace, config: Any) -> Recipe:
    method = METHODS[args.method]
    changes, names = {}, method.settable
    for setting in args.set:
        name, _, value = setting.partition("=")
        if name not in names:
            raise AissrError(f"--set takes one of {', '.join(names)}, not {name!r}")
        try:
            changes[name] = json.loads(value)
        except ValueError as error:
            raise AissrError(f"--set {name} needs a number, true or false: {value!r}") from error
    changes |= {name.replace("-", "_"): 0.0 for name in args.without if name in LOSSES}
    if foreign := changes.keys() - names:
        raise AissrError(f"--method {args.method} has no {min(foreign)} loss to do without")
    anchored = getattr(config, "anchored", False)
    first, later = ("taught", "taught-fine-tune") if anchored else ("steady", "fine-tune")
    usual = later if args.init else first
    chosen = replace(_named(method.recipes, args.recipe or usual, "--recipe", args), **changes)
    if args.teach and not chosen.taught:
        raise AissrError("--teach needs a taught recipe")
    if chosen.taught and set(args.without) & set(LOSSES):
        raise AissrError("a taught recipe has none of the losses that --without takes")
    return chosen


def _named(choices: Mapping[str, Any], name: str, flag: str, args: argparse.Namespace) -> Any:
    if name not in choices:
        raise AissrError(f"with --method {args.method}, {flag} is one of {', '.join(choices)}")
    return choices[name]
