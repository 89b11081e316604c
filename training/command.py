"""`aissr train`"""

import hashlib
import math

from safetensors.torch import save
from tqdm.contrib.logging import logging_redirect_tqdm

from ..engine.errors import AissrError
from . import options
from .data.procedural import ENDLESS
from .data.sources import Reading, load
from .data.stream import Stream, fingerprint
from .data.teacher import with_known_parts
from .denormals import flushing
from .methods import METHODS
from .plan import Plan
from .run import WEIGHTS, Run
from .trainer import Trainer

VALIDATED = 32  # shapes


@flushing(True)
def main(argv: list[str]) -> int:
    args = options.parse(argv)
    network = options.first_network(args)
    recipe = options.recipe(args, network.config)
    config, reading = network.config, Reading.from_arguments(args)
    sources = [load(data, "train", reading, config.points) for data in args.data]
    if recipe.taught:
        with flushing(False):
            sources = [
                with_known_parts(each, dict(args.teach), config.parts, reading) for each in sources
            ]
    tests = load(args.validate, "test", reading) if args.validate else []
    validation = [tests[i] for i in range(0, len(tests), len(tests) // VALIDATED + 1)]
    if args.epochs:
        if ENDLESS in map(len, sources):
            raise AissrError("endless shapes have no epochs: use --steps, or procedural:COUNT")
        args.steps = math.ceil(args.epochs * sum(map(len, sources)) / args.batch)

    plan = Plan(
        config,
        recipe,
        args.steps,
        args.batch,
        args.samples,
        args.precision,
        args.seed,
        data=fingerprint(sources),
        init=hashlib.sha256(save(network.state_dict())).hexdigest()[:16] if args.init else "",
    )
    stream = Stream(
        sources,
        config.points,
        plan.seed,
        recipe.balance,
        recipe.augment,
        recipe.tumble,
        parts=config.parts if recipe.taught else 0,
        normals=METHODS[plan.method].normals,
        queries=getattr(recipe, "queries", 0),
    )
    trainer = Trainer(network, stream, plan, args.device)
    run = Run(args.out, args.minutes, args.save_every, args.workers, validation)
    with logging_redirect_tqdm():
        signalled = run.carry_out(trainer)
    trainer.accelerator.print(f"Wrote {args.out / WEIGHTS} at step {trainer.step} of {plan.steps}")
    if trainer.step < plan.steps:
        trainer.accelerator.print("The same command goes on from there.")
    trainer.accelerator.end_training()
    if signalled:
        raise KeyboardInterrupt
    return 0
